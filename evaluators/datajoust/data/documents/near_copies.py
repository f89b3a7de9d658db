"""Documents that are mostly the same text, found by a sample of their passages."""

from collections.abc import Iterable

import numpy as np

from datajoust.arrays import Floats, Ints, connected_groups
from datajoust.data.documents.ngrams import MOST_HOLDERS, Content, Hashes, letter_ngrams

MOSTLY = 0.5  # of the shorter document's passages
_ONE_IN = np.uint64(8)  # The sample goes by hash, so two documents keep the same passages.


def _sample(document: Content) -> Hashes:
    if len(hashes := letter_ngrams(document)) == 1:  # It is no longer than a passage.
        return hashes[:0]
    return np.unique(hashes[hashes % _ONE_IN == 0])


class Samples:
    """Of several documents, numbered from 0. Boilerplate makes no two of them near-copies."""

    def __init__(self, documents: Iterable[Content]) -> None:
        samples = list(map(_sample, documents))
        self._sizes = np.array(list(map(len, samples)))
        hashes = np.concatenate(samples)
        order = np.argsort(hashes)
        self._hashes, self._holders = hashes[order], np.repeat(np.arange(len(samples)), self._sizes)[order]

    def __len__(self) -> int:
        return len(self._sizes)

    def near_copies_in(self, others: "Samples") -> tuple[Ints, Ints, Floats]:
        """Pairs of one of these documents and one of the others, and the share of the shorter that is in both."""
        starts, ends = (self._hashes.searchsorted(others._hashes, side) for side in ("left", "right"))
        counts, width = np.where(ends - starts > MOST_HOLDERS, 0, ends - starts), len(others)
        pairs = [
            self._holders[starts[counts > turn] + turn] * width + others._holders[counts > turn]
            for turn in range(MOST_HOLDERS)
        ]
        distinct, shared = np.unique(np.concatenate(pairs), return_counts=True)
        own, other = np.divmod(distinct, width)
        shares = shared / np.minimum(self._sizes[own], others._sizes[other])
        return own[shares > MOSTLY], other[shares > MOSTLY], shares[shares > MOSTLY]


def first_near_copies(documents: Iterable[Content]) -> Ints:
    """For each document, the first that it is a near-copy of, also by way of others. Mostly that is itself."""
    samples = Samples(documents)
    own, other, _ = samples.near_copies_in(samples)
    groups = connected_groups(own, other, len(samples))
    return np.asarray(np.unique(groups, return_index=True)[1][groups])
