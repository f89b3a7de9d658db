import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.selection.documents import VisibleDocuments
from datajoust.benchmarks.selection.spec import Subset
from datajoust.data.documents.ngrams import word_buckets
from datajoust.data.raw import Documents

BUCKETS = 10_000
SAMPLE = 5000  # documents, on which the pool's frequencies are fitted
# A document is weighed as if it had this many n-grams. With more, the draw is nearer to taking the very best.
SHARPNESS = (2, 4, 8, 16, 32, 64, 128, 256)


def dsir(task: VisibleDocuments, rng: np.random.Generator) -> Subset:
    """Importance resampling: draw by how much likelier a document's n-grams are in dev than in the pool."""
    target = _frequencies(task.dev)
    log_ratios = np.log(target / _frequencies(task.sample(SAMPLE, rng)))
    log_weights = np.array([log_ratios[word_buckets(document, BUCKETS)].mean() for document in task.pool])
    noise = rng.gumbel(size=len(task.pool))  # Sorting with it draws without replacement, in proportion to the weights.
    draws = (task.first_that_fit(np.argsort(-sharpness * log_weights - noise)) for sharpness in SHARPNESS)
    # Too sharp a draw is narrower than dev, so keep the one whose n-grams predict dev's best.
    return max(draws, key=lambda draw: target @ np.log(_frequencies(task.pool[draw.rows[:SAMPLE]])))


def _frequencies(documents: Documents) -> Floats:
    counts = np.ones(BUCKETS)
    for document in documents:
        np.add.at(counts, word_buckets(document, BUCKETS), 1)
    return np.asarray(counts / counts.sum())
