import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.mixing.visible import VisibleSources


def random(task: VisibleSources, rng: np.random.Generator) -> Floats:
    """Any mixture, each as likely as another."""
    return rng.dirichlet(np.ones(len(task.names))).round(6)
