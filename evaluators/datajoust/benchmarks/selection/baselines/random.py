import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask


def random(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Random rows, in equal numbers from each class or other stratum. An unlabelled pool's rows get random labels."""
    if not len(task.labels):
        rows = rng.choice(len(task.pool), min(task.cap, len(task.pool)), replace=False)
        return Subset(rows, task.objective.arbitrary(len(rows)))
    shares = enumerate(task.shares(task.strata))
    rows = np.concatenate([rng.permutation(np.flatnonzero(task.strata == one))[:count] for one, count in shares])
    return Subset(rows, task.labels[rows])
