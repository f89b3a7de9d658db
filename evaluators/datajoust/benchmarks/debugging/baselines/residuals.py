import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.debugging.visible import VisibleTask

STRENGTHS = np.logspace(-1, 3, 9)  # of the penalty, on vectors of unit mean square length


def residuals(task: VisibleTask, rng: np.random.Generator) -> Ints:
    """First the rows whose label a ridge regression, fitted on all other rows, misses most."""
    from sklearn.linear_model import RidgeCV

    vectors = np.vstack([task.vectors, task.validation_vectors])
    targets = task.targets(np.concatenate([task.labels, task.validation_labels]))
    penalties = STRENGTHS * max(vectors.var(axis=0).sum(), 1e-12)
    errors = RidgeCV(penalties, store_cv_results=True).fit(vectors, targets).cv_results_
    by_row = errors.reshape(len(vectors), -1, len(penalties)).sum(axis=1)
    return np.argsort(-by_row[: len(task.labels), by_row.sum(axis=0).argmin()], kind="stable")
