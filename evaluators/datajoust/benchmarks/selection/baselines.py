"""Selection baselines. Each takes what a participant sees of one task, and returns rows and labels."""

from dataclasses import dataclass

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.selection.spec import Subset


@dataclass(frozen=True)
class VisibleTask:
    cap: int
    class_count: int
    pool: Floats
    labels: Ints | None  # None where the participant supplies them


def shares(available: Ints, cap: int) -> Ints:
    """Rows for each class: equal shares, with what a small class cannot use going to the others."""
    counts = np.zeros_like(available)
    for waiting, label in zip(range(len(available), 0, -1), np.argsort(available, kind="stable"), strict=True):
        counts[label] = min(available[label], (cap - counts.sum()) // waiting)
    return counts


def random(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Random rows, in equal numbers from each class. An unlabelled pool's rows get random labels."""
    if task.labels is None:
        rows = rng.choice(len(task.pool), min(task.cap, len(task.pool)), replace=False)
        return Subset(rows, np.arange(len(rows)) % task.class_count)
    counts = shares(np.bincount(task.labels), task.cap)
    chosen = [rng.choice(np.flatnonzero(task.labels == label), n, replace=False) for label, n in enumerate(counts)]
    rows = np.concatenate(chosen)
    return Subset(rows, task.labels[rows])
