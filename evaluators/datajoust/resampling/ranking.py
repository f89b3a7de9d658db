"""Metrics of an order of the test rows, under every resample at once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints, blocks
from datajoust.metrics import share
from datajoust.resampling.draws import COUNT, Draws


def _counter(places: Ints, weights: Floats | NDArray[np.bool], place_count: int, draws: Draws) -> Any:
    """Times units x resamples, it gives the weight drawn at each place. Rows beyond the last place are left out."""
    from scipy.sparse import csr_array

    shape = (place_count + 1, draws.unit_count)
    counter = csr_array((weights.astype(np.float32), (places, draws.unit_of_row)), shape)[:-1]
    counter.eliminate_zeros()
    return counter


def _times(draws: Draws, place_count: int) -> Iterator[Floats]:
    """Units x resamples, so few at a time that the counts by place stay in the processor's cache."""
    for block in blocks(COUNT, max(1, 2**18 // (place_count + 1))):
        yield draws.times[block].T.astype(np.float32, order="C")


def average_precisions(is_wanted: NDArray[np.bool], scores: Floats, draws: Draws) -> Floats:
    """Precision matters only at the scores of the wanted rows, so all rows are counted between those."""
    thresholds = np.unique(-scores[is_wanted])
    places = np.searchsorted(thresholds, -scores)
    own, every = (_counter(places, one, len(thresholds), draws) for one in (is_wanted, np.ones_like(scores)))
    parts = []
    for times in _times(draws, len(thresholds)):
        found = own @ times
        precision = share(found.cumsum(axis=0), (every @ times).cumsum(axis=0))
        parts.append(share((found * precision).sum(axis=0, dtype=np.float64), found.sum(axis=0)))
    return np.concatenate(parts)


def roc_areas(is_wanted: NDArray[np.bool], scores: Floats, draws: Draws) -> Floats:
    """NaN where a resample lacks the wanted rows or the others. A tie counts as half ahead."""
    thresholds = np.unique(-scores[is_wanted])
    first, past = np.searchsorted(thresholds, -scores, "left"), np.searchsorted(thresholds, -scores, "right")
    own = _counter(first, is_wanted, len(thresholds), draws)
    others = sum(_counter(places, ~is_wanted / 2, len(thresholds), draws) for places in (first, past))
    misordered = [
        ((own @ times) * (others @ times).cumsum(axis=0)).sum(axis=0, dtype=np.float64)
        for times in _times(draws, len(thresholds))
    ]
    pairs = draws.drawn(np.transpose([draws.by_unit(is_wanted), draws.by_unit(~is_wanted)])).prod(axis=1)
    return np.where(pairs > 0, 1 - share(np.concatenate(misordered), pairs), np.nan)


def rank_correlations(first: Floats, second: Floats, draws: Draws) -> Floats:
    """Spearman's, with the rows ranked anew in each resample. It is 0 where either does not vary."""
    places = [np.unique(one, return_inverse=True)[1] for one in (first, second)]
    counters = [_counter(one, np.ones(len(one)), one.max() + 1, draws) for one in places]
    parts = []
    for times in _times(draws, len(first)):
        weights = [(counter @ times).astype(np.float64) for counter in counters]
        ranks = [one.cumsum(axis=0) - (one + one.sum(axis=0)) / 2 for one in weights]  # less their mean
        variances = [np.einsum("pr,pr,pr->r", one, rank, rank) for one, rank in zip(weights, ranks, strict=True)]
        covariance = np.einsum("nr,nr,nr->r", times[draws.unit_of_row], ranks[0][places[0]], ranks[1][places[1]])
        parts.append(share(covariance, np.sqrt(variances[0] * variances[1])))
    return np.concatenate(parts)


def moves_of_ranking(score: float, support: Ints) -> tuple[float, float]:
    """For a mean over classes of these sizes: a row of the rarest, ranked last or first."""
    weight = 1 / (len(support) * (support.min() + 1))
    return score * weight, (1 - score) * weight
