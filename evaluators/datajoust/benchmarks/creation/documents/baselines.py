"""The baseline of an upload of documents. Selection's baselines for documents can choose better ones from the pool."""

import numpy as np

from datajoust.benchmarks.selection.documents import VisibleDocuments


def random(task: VisibleDocuments, rng: np.random.Generator) -> list[str]:
    """Random documents of the pool, up to the cap."""
    return list(task.pool[task.first_that_fit(rng.permutation(len(task.pool))).rows].texts())
