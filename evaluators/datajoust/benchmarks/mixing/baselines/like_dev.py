import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.mixing.visible import VisibleSources

SAMPLE = 500  # rows of each source


def like_dev(task: VisibleSources, rng: np.random.Generator) -> Floats:
    """Learn to tell the sources apart, and weigh each by how much of dev it is taken for."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    by_source = (rng.permutation(np.flatnonzero(task.sources == one))[:SAMPLE] for one in range(len(task.names)))
    rows = np.sort(np.concatenate(list(by_source)))
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    model.fit(np.asarray(task.pool[rows], np.float64), task.sources[rows])
    return np.asarray(model.predict_proba(task.dev_vectors).mean(axis=0).round(3))
