from typing import Any

import numpy as np

from datajoust.benchmarks.creation.visible import VisibleTask

NEIGHBOURS = 7
MAJORITY = 4


def relabelled(task: VisibleTask, rng: np.random.Generator) -> list[tuple[Any, str]]:
    """The pool, with each label replaced where most of the row's neighbours in pool and dev agree on another."""
    from sklearn.neighbors import NearestNeighbors

    known, labels = np.vstack([task.pool, task.dev_vectors]), np.concatenate([task.labels, task.dev_labels])
    neighbours = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(labels) - 1)).fit(known).kneighbors()[1]
    rows = task.within_cap(np.arange(len(task.labels)), rng)
    votes = np.array([np.bincount(labels[neighbours[row]], minlength=len(task.classes)) for row in rows])
    chosen = np.where(votes.max(axis=1) >= MAJORITY, votes.argmax(axis=1), task.labels[rows])
    # A class that its neighbours would outvote altogether is rare, and not wrong.
    chosen = np.where(np.isin(task.labels[rows], chosen), chosen, task.labels[rows])
    chosen = chosen if len(set(chosen)) > 1 else task.labels[rows]
    return [(task.example(row), task.classes[label]) for row, label in zip(rows, chosen, strict=True)]
