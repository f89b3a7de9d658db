import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask


def random(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Random rows, in equal numbers from each class. An unlabelled pool's rows get random labels."""
    if not len(task.labels):
        rows = rng.choice(len(task.pool), min(task.cap, len(task.pool)), replace=False)
        return Subset(rows, np.arange(len(rows)) % task.class_count)
    shares = enumerate(task.shares(task.labels))
    rows = np.concatenate([rng.permutation(np.flatnonzero(task.labels == label))[:count] for label, count in shares])
    return Subset(rows, task.labels[rows])
