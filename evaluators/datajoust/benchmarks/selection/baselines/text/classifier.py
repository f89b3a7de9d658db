from typing import Any

import numpy as np

from datajoust.arrays import blocks
from datajoust.benchmarks.selection.documents import VisibleDocuments
from datajoust.benchmarks.selection.spec import Subset
from datajoust.data.documents.ngrams import word_buckets
from datajoust.data.raw import Documents

BUCKETS = 2**16
SAMPLE = 2000  # documents of the pool, as the negative examples


def classifier(task: VisibleDocuments, rng: np.random.Generator) -> Subset:
    """The documents that a linear classifier of words and word pairs, as in fastText, most takes for dev's."""
    from scipy.sparse import vstack
    from sklearn.linear_model import LogisticRegression

    others = task.sample(SAMPLE, rng)
    features, is_dev = vstack([_features(task.dev), _features(others)]), np.repeat([1, 0], [len(task.dev), len(others)])
    model = LogisticRegression(class_weight="balanced").fit(features, is_dev)
    scores = [model.decision_function(_features(task.pool[block])) for block in blocks(len(task.pool), 1000)]
    return task.first_that_fit(np.argsort(-np.concatenate(scores), kind="stable"))


def _features(documents: Documents) -> Any:
    """Which buckets each document has, scaled to a length of 1."""
    from scipy.sparse import csr_array

    buckets = [np.unique(word_buckets(document, BUCKETS)) for document in documents]
    counts = np.array(list(map(len, buckets)))
    columns = (np.repeat(counts**-0.5, counts), np.concatenate(buckets), np.cumsum([0, *counts]))
    return csr_array(columns, shape=(len(documents), BUCKETS))
