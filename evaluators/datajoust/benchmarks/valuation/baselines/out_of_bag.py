import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.debugging.visible import VisibleTask

TREES = 60


def out_of_bag(task: VisibleTask, rng: np.random.Generator) -> Floats:
    """How well each row's label is predicted by the trees of a forest that never saw it, after Kwon and Zou (2023)."""
    from sklearn.tree import DecisionTreeRegressor

    targets, vectors = task.targets(task.labels), task.vectors.astype(np.float32)
    errors, trials = np.zeros(len(targets)), np.zeros(len(targets))
    for _ in range(TREES):
        times = np.bincount(rng.integers(len(targets), size=len(targets)), minlength=len(targets))
        tree = DecisionTreeRegressor(max_features="sqrt", random_state=rng.integers(2**31))
        predicted = tree.fit(vectors, targets, sample_weight=times).predict(vectors).reshape(targets.shape)
        errors += (times == 0) * ((predicted - targets) ** 2).sum(axis=1)
        trials += times == 0
    return -errors / np.maximum(trials, 1)
