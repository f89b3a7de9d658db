import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.test_creation.visible import VisibleTask


def error_neighbours(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Rows whose nearest validation row is one that the fixed models get wrong, each with that row's true label."""
    from sklearn.neighbors import NearestNeighbors

    rows, known = task.candidates(rng), task.validation_labels
    candidates = task.pool[rows]
    distances, nearest = NearestNeighbors(n_neighbors=1).fit(task.validation.vectors).kneighbors(candidates.vectors)
    labels = known[nearest[:, 0]]
    # The share of the models that miss the neighbour, and the share that would miss this row if it is of that class.
    known_errors = 1 - task.votes(task.validation)[np.arange(len(known)), known]
    claims = 1 - task.votes(candidates)[np.arange(len(rows)), labels]
    chosen = np.lexsort((distances[:, 0], -claims * known_errors[nearest[:, 0]], claims == 0))[: task.cap]
    return Subset(rows[chosen], labels[chosen])
