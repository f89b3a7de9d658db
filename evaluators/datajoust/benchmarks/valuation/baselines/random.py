import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.debugging.visible import VisibleTask


def random(task: VisibleTask, rng: np.random.Generator) -> Floats:
    """A random value for each row."""
    return rng.random(len(task.labels))
