import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.debugging.baselines.knn_shapley import shapley_values
from datajoust.benchmarks.debugging.visible import VisibleTask

NEIGHBOURS = 5


def knn_shapley(task: VisibleTask, rng: np.random.Generator) -> Floats:
    """Each row's exact Shapley value to a nearest-neighbour model on the validation set, after Jia et al. (2019)."""
    return shapley_values(task, NEIGHBOURS)
