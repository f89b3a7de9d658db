import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask

MAX_CLIENTS = 1000


def facility_location(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """In each class or other stratum, greedily add the row that brings all the others nearest to a chosen one."""
    from sklearn.metrics import euclidean_distances

    rows, chosen = task.candidates(rng), []
    for stratum, count in enumerate(task.shares(task.strata[rows], evenness=0.5)):
        members = rng.permutation(rows[task.strata[rows] == stratum])
        if count:
            distances = euclidean_distances(task.pool[members], task.pool[members[:MAX_CLIENTS]])
            nearest, taken = distances.max(axis=0), np.zeros(len(members), dtype=bool)
            for _ in range(count):
                best = np.where(taken, np.inf, np.minimum(distances, nearest).sum(axis=1)).argmin()
                nearest, taken[best] = np.minimum(nearest, distances[best]), True
            chosen += members[taken].tolist()
    return Subset(np.array(chosen), task.labels[chosen])
