import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.test_creation.visible import VisibleTask


def disagreement(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """The rows on which the fixed models disagree most, each with the label that most of them give it."""
    rows = task.candidates(rng)
    votes = task.votes(task.pool[rows])
    votes += rng.uniform(0, 1e-6, votes.shape)  # which settles ties
    chosen = np.argsort(votes.max(axis=1))[: task.cap]
    return Subset(rows[chosen], votes[chosen].argmax(axis=1))
