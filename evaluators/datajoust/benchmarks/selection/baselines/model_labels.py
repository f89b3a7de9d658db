import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask
from datajoust.models import Rows


def model_labels(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Random rows, labelled by the fixed model once it has learnt from the given examples."""
    rows = np.sort(rng.choice(len(task.pool), min(task.cap, len(task.pool)), replace=False))
    [labels] = task.model.predicted(Rows(task.dev_vectors), task.dev_labels, [0], Rows(task.pool[rows]))
    if task.objective.why_monotonous(labels):  # The model learnt nothing, and the selection must still be valid.
        labels[:2] = task.objective.arbitrary(2)
    return Subset(rows, labels)
