import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.mixing.visible import VisibleSources


def uniform(task: VisibleSources, rng: np.random.Generator) -> Floats:
    """The same weight for every source, however small."""
    return np.ones(len(task.names))
