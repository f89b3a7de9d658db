import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.debugging.visible import VisibleTask

NEIGHBOURS = 5


def knn_shapley(task: VisibleTask, rng: np.random.Generator) -> Ints:
    """First the rows with the lowest Shapley value to a nearest-neighbour model on the validation set."""
    return np.argsort(shapley_values(task, NEIGHBOURS), kind="stable")


def shapley_values(task: VisibleTask, neighbours: int) -> Floats:
    """Exact, by the recursion of Jia et al. (2019) from the farthest row to the nearest."""
    values = np.zeros(len(task.labels))
    ranks = np.arange(1, len(task.labels) + 1)
    weights = 1 / np.maximum(ranks, neighbours)
    for vector, label in zip(task.validation_vectors, task.validation_labels, strict=True):
        nearest_first = np.argsort(np.linalg.norm(task.vectors - vector, axis=1), kind="stable")
        agrees = task.objective.likeness(task.labels[nearest_first], label)
        steps = (agrees - np.append(agrees[1:], 0)) * weights
        values[nearest_first] += np.cumsum(steps[::-1])[::-1]
    return values / len(task.validation_labels)
