import numpy as np

from datajoust.benchmarks.selection.documents import VisibleDocuments
from datajoust.benchmarks.selection.spec import Subset


def random(task: VisibleDocuments, rng: np.random.Generator) -> Subset:
    """Random documents, up to the cap."""
    return task.first_that_fit(rng.permutation(len(task.pool)))
