import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.debugging.visible import VisibleTask

PENALTY = 1.0  # on vectors of unit mean square length


def leave_one_out(task: VisibleTask, rng: np.random.Generator) -> Floats:
    """How much a ridge regression's validation error rises without each row.

    Ridge stands in for the fixed model, because one fit then gives every row's answer exactly.
    """
    centre, scale = task.vectors.mean(axis=0), np.sqrt(task.vectors.var(axis=0).sum()) or 1
    train, clean = (
        np.column_stack([(vectors - centre) / scale, np.ones(len(vectors))])
        for vectors in (task.vectors, task.validation_vectors)
    )
    given, true = task.targets(task.labels), task.targets(task.validation_labels)
    pulls = np.linalg.solve(train.T @ train + PENALTY * np.eye(train.shape[1]), train.T)  # of each row on the weights
    weights, leverages = pulls @ given, (train.T * pulls).sum(axis=0)
    # Without row i, the validation errors move by outer(clean @ pulls[:, i], held_out[i]).
    held_out, errors = (given - train @ weights) / (1 - leverages)[:, None], true - clean @ weights
    along = (pulls.T @ (clean.T @ errors) * held_out).sum(axis=1)
    sizes = (pulls * (clean.T @ clean @ pulls)).sum(axis=0) * (held_out**2).sum(axis=1)
    return np.asarray((2 * along + sizes) / len(clean))
