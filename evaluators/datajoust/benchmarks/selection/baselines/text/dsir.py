import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.selection.documents import VisibleDocuments
from datajoust.benchmarks.selection.spec import Subset
from datajoust.data.documents.ngrams import word_buckets
from datajoust.data.raw import Documents

BUCKETS = 10_000
SAMPLE = 5000  # documents, on which the pool's frequencies are fitted
FEATURES = 256  # Each document is weighed as if it had this many, so that length decides nothing.


def dsir(task: VisibleDocuments, rng: np.random.Generator) -> Subset:
    """Importance resampling: draw by how much likelier a document's n-grams are in dev than in the pool."""
    log_ratios = np.log(_frequencies(task.dev) / _frequencies(task.sample(SAMPLE, rng)))
    log_weights = FEATURES * np.array([log_ratios[word_buckets(document, BUCKETS)].mean() for document in task.pool])
    # Sorting with Gumbel noise draws without replacement, in proportion to the weights.
    return task.first_that_fit(np.argsort(-log_weights - rng.gumbel(size=len(task.pool))))


def _frequencies(documents: Documents) -> Floats:
    counts = np.ones(BUCKETS)
    for document in documents:
        np.add.at(counts, word_buckets(document, BUCKETS), 1)
    return np.asarray(counts / counts.sum())
