import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask


def random(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Random rows in a random order, as a data loader would give them."""
    rows = rng.permutation(len(task.labels))
    others = task.labels[rows] != task.labels[rows[0]]
    rows[[1, others.argmax()]] = rows[[others.argmax(), 1]]  # However rare all other classes are, two are needed.
    return Subset(rows[: task.cap], task.labels[rows[: task.cap]])
