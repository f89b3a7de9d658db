import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.mixing.visible import VisibleSources


def proportional(task: VisibleSources, rng: np.random.Generator) -> Floats:
    """Each source by its size, as a random sample of the pool has it."""
    return task.sizes
