import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask

NEIGHBOURS = 10


def medoids(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Drop rows whose neighbours dispute their label, then take the rows nearest each class's k-means centres."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import euclidean_distances

    rows = task.candidates(rng)
    rows = rows[_trusted(task, rows)]
    chosen = []
    for stratum, count in enumerate(task.shares(task.strata[rows], evenness=0.5)):
        members = rows[task.strata[rows] == stratum]
        if count:
            centres = KMeans(count, n_init=3, random_state=rng.integers(2**31)).fit(task.pool[members]).cluster_centers_
            distances = euclidean_distances(centres, task.pool[members])
            for to_centre in distances:
                chosen.append(members[nearest := to_centre.argmin()])
                distances[:, nearest] = np.inf
    return Subset(np.array(chosen), task.labels[chosen])


def _trusted(task: VisibleTask, rows: Ints) -> Ints:
    """Those with which a third of their neighbours agree. A stratum that would lose over half keeps all."""
    from sklearn.neighbors import NearestNeighbors

    labels, strata = task.labels[rows], task.strata[rows]
    neighbours = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(rows) - 1)).fit(task.pool[rows]).kneighbors()[1]
    agreed = task.objective.likeness(labels[neighbours], labels[:, None]).mean(axis=1) >= 1 / 3
    too_few = np.bincount(strata, agreed) < np.bincount(strata) / 2
    return np.flatnonzero(agreed | too_few[strata])
