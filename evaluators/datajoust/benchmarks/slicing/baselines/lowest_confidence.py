import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.slicing.visible import VisibleTask


def lowest_confidence(task: VisibleTask, rng: np.random.Generator) -> list[Ints]:
    """The fifty rows whose true label the model finds least likely, ten to a ranking."""
    order = np.argsort(task.confidence, kind="stable")
    return [np.roll(order, -start)[:10] for start in range(0, 50, 10)]
