from typing import Any

import numpy as np

from datajoust.benchmarks.creation.visible import VisibleTask

NEIGHBOURS = 7
KEPT = 0.8  # of the pool


def filtered(task: VisibleTask, rng: np.random.Generator) -> list[tuple[Any, str]]:
    """The pool, without the rows whose label is least like those of their neighbours in pool and dev."""
    from sklearn.neighbors import NearestNeighbors

    known, labels = np.vstack([task.pool, task.dev_vectors]), np.concatenate([task.labels, task.dev_labels])
    neighbours = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(labels) - 1)).fit(known).kneighbors()[1]
    likeness = task.objective.likeness(labels[neighbours[: len(task.pool)]], task.labels[:, None]).mean(axis=1)
    rows = np.argsort(-likeness, kind="stable")[: round(KEPT * len(likeness))]
    rows = np.arange(len(likeness)) if task.objective.why_monotonous(task.labels[rows]) else rows
    return [(task.example(row), task.label_texts[row]) for row in task.within_cap(rows, rng)]
