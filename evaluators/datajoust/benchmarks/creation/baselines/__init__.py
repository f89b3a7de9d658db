"""Creation baselines. Each file stands alone: it takes a `VisibleTask` and returns (example, label) pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from datajoust.benchmarks.creation.baselines.augmented import augmented
from datajoust.benchmarks.creation.baselines.random import random
from datajoust.benchmarks.creation.baselines.relabelled import relabelled
from datajoust.benchmarks.creation.visible import VisibleTask

BASELINES: dict[str, Callable[[VisibleTask, np.random.Generator], list[tuple[Any, str]]]] = {
    "random": random,
    "augmented": augmented,
    "relabelled": relabelled,
}
