import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.slicing.visible import VisibleTask

ERRORS_PER_CLUSTER = 15


def error_clusters(task: VisibleTask, rng: np.random.Generator) -> list[Ints]:
    """Cluster each class's errors by k-means, and rank the class's rows by their distance from the largest clusters."""
    from sklearn.cluster import KMeans

    found, is_wrong = list[tuple[int, int, np.ndarray]](), task.is_wrong
    for label in np.unique(task.labels[is_wrong]):
        errors = np.asarray(task.vectors[is_wrong & (task.labels == label)], np.float64)
        count = min(5, max(1, len(np.unique(errors, axis=0)) // ERRORS_PER_CLUSTER))
        clusters = KMeans(count, n_init=3, random_state=rng.integers(2**31)).fit(errors)
        found += zip(np.bincount(clusters.labels_), [label] * count, clusters.cluster_centers_, strict=True)
    rankings: list[Ints] = []
    for _, label, centre in sorted(found, key=lambda cluster: -cluster[0])[:5]:
        distances = np.linalg.norm(task.vectors - centre, axis=1)
        rankings.append(np.lexsort((distances, ~is_wrong, task.labels != label))[:10])
    return rankings or [np.argsort(task.confidence, kind="stable")[:10]]
