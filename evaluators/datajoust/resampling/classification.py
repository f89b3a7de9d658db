"""A classification metric under every resample at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from datajoust import metrics
from datajoust.arrays import Floats, blocks
from datajoust.metrics import POSITIVE, Metric, Outcome
from datajoust.resampling.draws import COUNT, Draws


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.maximum(whole, 1))


def _mean_where(values: Floats, present: Floats) -> Floats:
    return np.asarray(np.mean(values, axis=1, where=present > 0))


# From the rows that are right, that are of each class and that are claimed for it: each resamples x classes.
_FROM_COUNTS: dict[Metric, Callable[[Floats, Floats, Floats], Floats]] = {
    metrics.accuracy: lambda right, support, _: right.sum(axis=1) / support.sum(axis=1),
    metrics.balanced_accuracy: lambda right, support, _: _mean_where(_share(right, support), support),
    metrics.macro_f1: lambda right, support, claimed: _mean_where(
        _share(2 * right, support + claimed), support + claimed
    ),
    metrics.f1: lambda right, support, claimed: _share(2 * right, support + claimed)[:, POSITIVE],
    metrics.precision: lambda right, _, claimed: _share(right, claimed)[:, POSITIVE],
    metrics.recall: lambda right, support, _: _share(right, support)[:, POSITIVE],
}


def resampled(metric: Metric, outcomes: Sequence[Outcome], draws: Draws) -> Floats:
    """The mean over the outcomes, which are of one test set."""
    truth, classes = outcomes[0].truth, outcomes[0].class_count
    support = draws.counts(truth, classes)

    def of(outcome: Outcome) -> Floats:
        if metric in _FROM_COUNTS:
            right = draws.counts(truth, classes, np.flatnonzero(truth == outcome.predicted))
            return _FROM_COUNTS[metric](right, support, draws.counts(outcome.predicted, classes))
        if metric is not metrics.average_precision:
            return one_by_one(metric, outcome, draws)
        if classes == 2:
            return _average_precision(outcome, POSITIVE, draws)
        return _mean_where(np.transpose([_average_precision(outcome, one, draws) for one in range(classes)]), support)

    return np.asarray(np.mean([of(outcome) for outcome in outcomes], axis=0))


def f1_by_class(outcomes: Sequence[Outcome], draws: Draws) -> Floats:
    """Classes x resamples, as the mean over the outcomes."""
    truth, classes = outcomes[0].truth, outcomes[0].class_count
    support = draws.counts(truth, classes)

    def of(outcome: Outcome) -> Floats:
        right = draws.counts(truth, classes, np.flatnonzero(truth == outcome.predicted))
        return _share(2 * right, support + draws.counts(outcome.predicted, classes))

    return np.asarray(np.mean([of(outcome) for outcome in outcomes], axis=0).T)


def one_by_one(metric: Metric, outcome: Outcome, draws: Draws) -> Floats:
    """The plain form, which a plug-in's metric gets."""
    values = []
    for rows in map(draws.rows_of, range(COUNT)):
        scores = None if outcome.scores is None else outcome.scores[rows]
        values.append(
            metric.compute(
                replace(outcome, truth=outcome.truth[rows], predicted=outcome.predicted[rows], scores=scores)
            )
        )
    return np.array(values)


def _average_precision(outcome: Outcome, wanted: int, draws: Draws) -> Floats:
    """Precision matters only at the scores of the class's own rows, so all rows are counted between those."""
    from scipy.sparse import csr_array

    assert outcome.scores is not None
    doubts, is_wanted = -outcome.scores[:, wanted], outcome.truth == wanted
    thresholds = np.unique(doubts[is_wanted])
    places, shape = (np.searchsorted(thresholds, doubts), draws.unit_of_row), (len(thresholds) + 1, draws.unit_count)
    own, every = (csr_array((one.astype(np.float32), places), shape)[:-1] for one in (is_wanted, np.ones_like(doubts)))
    own.eliminate_zeros()
    parts = []
    for block in blocks(COUNT, max(1, 2**18 // shape[0])):
        times = draws.times[block].T.astype(np.float32, order="C")
        found = own @ times
        precision = _share(found.cumsum(axis=0), (every @ times).cumsum(axis=0))
        parts.append(_share((found * precision).sum(axis=0, dtype=np.float64), found.sum(axis=0)))
    return np.concatenate(parts)
