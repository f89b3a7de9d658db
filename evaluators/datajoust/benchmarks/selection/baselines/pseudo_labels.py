import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask

MAX_SAMPLE = 50_000


def pseudo_labels(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Label the pool with a model of the given examples, and take rows that it is fairly sure of."""
    from sklearn.linear_model import LogisticRegression

    rows = np.sort(rng.choice(len(task.pool), min(len(task.pool), max(MAX_SAMPLE, task.cap)), replace=False))
    strength = 30 / max(task.dev_vectors.var(axis=0).sum(), 1e-12)
    teacher = LogisticRegression(C=strength, class_weight="balanced").fit(task.dev_vectors, task.dev_labels)
    probabilities = teacher.predict_proba(task.pool[rows])
    # Each class claims its likeliest rows, as many as its share of the examples suggests that the pool holds.
    expected = np.bincount(task.dev_labels)[teacher.classes_] / len(task.dev_labels) * len(rows)
    labels = np.full(len(rows), -1)
    for column in np.argsort(expected):
        likeliest = np.argsort(-probabilities[:, column], kind="stable")
        free = likeliest[labels[likeliest] < 0]
        labels[free[: max(1, int(0.9 * expected[column]))]] = teacher.classes_[column]
    rows, labels = rows[labels >= 0], labels[labels >= 0]
    shares = enumerate(task.shares(labels, evenness=0.5))
    chosen = np.concatenate([rng.permutation(np.flatnonzero(labels == label))[:count] for label, count in shares])
    return Subset(rows[chosen], labels[chosen])
