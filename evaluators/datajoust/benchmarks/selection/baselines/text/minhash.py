from collections.abc import Iterator

import numpy as np

from datajoust.benchmarks.selection.documents import VisibleDocuments
from datajoust.benchmarks.selection.spec import Subset
from datajoust.data.documents.ngrams import word_ngrams

BANDS, BAND_SIZE = 14, 8  # Documents that share three quarters of their 5-grams mostly share a band.


def minhash(task: VisibleDocuments, rng: np.random.Generator) -> Subset:
    """Random documents, without any whose MinHash shows it to be a near-copy of an earlier one."""
    multipliers = rng.integers(2**64, size=BANDS * BAND_SIZE, dtype=np.uint64) | np.uint64(1)

    def distinct() -> Iterator[int]:
        order, seen = rng.permutation(len(task.pool)), set[bytes]()
        for row, document in zip(order, task.pool[order], strict=True):
            ngrams = word_ngrams(document, 5)
            bands = {np.outer(band, ngrams).min(axis=1).tobytes() for band in multipliers.reshape(BANDS, BAND_SIZE)}
            if seen.isdisjoint(bands):
                yield row
            seen |= bands

    return task.first_that_fit(distinct())
