import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.test_creation.visible import VisibleTask


def random(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Random rows, with random labels."""
    rows = task.candidates(rng)[: task.cap]
    return Subset(rows, rng.integers(task.class_count, size=len(rows)))
