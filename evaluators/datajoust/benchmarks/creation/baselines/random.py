from typing import Any

import numpy as np

from datajoust.benchmarks.creation.visible import VisibleTask


def random(task: VisibleTask, rng: np.random.Generator) -> list[tuple[Any, str]]:
    """The pool as it is, or as many random rows of it as the cap allows."""
    rows = task.within_cap(np.arange(len(task.labels)), rng)
    return [(task.example(row), task.label_texts[row]) for row in rows]
