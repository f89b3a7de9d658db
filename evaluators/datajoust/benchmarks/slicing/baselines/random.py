import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.slicing.visible import VisibleTask


def random(task: VisibleTask, rng: np.random.Generator) -> list[Ints]:
    """Five rankings of ten random rows."""
    return [rng.choice(len(task.labels), 10, replace=False) for _ in range(5)]
