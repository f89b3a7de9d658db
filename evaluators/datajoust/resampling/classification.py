"""A classification metric under every resample at once."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from datajoust import metrics
from datajoust.arrays import Floats, blocks
from datajoust.metrics import POSITIVE, Metric, Outcome, f1_of, matthews_of, share
from datajoust.resampling.any_metric import moves_of, takes_weights, under_draws
from datajoust.resampling.draws import Draws
from datajoust.resampling.ranking import average_precisions, moves_of_ranking
from datajoust.resampling.spread import Spread, by_seed, spread_of

# What one more row adds to a class's rows that are right, that are its own and that are claimed for it.
_HIT, _MISS, _CLAIM = np.array([[1, 1, 1], [0, 1, 0], [0, 0, 1]])[:, :, None]


def _mean_where(values: Floats, present: Floats) -> Floats:
    return np.asarray(np.mean(values, axis=1, where=present > 0))


# From the rows that are right, that are of each class and that are claimed for it: each resamples x classes.
_FROM_COUNTS: dict[Metric, Callable[[Floats, Floats, Floats], Floats]] = {
    metrics.accuracy: lambda right, support, _: right.sum(axis=1) / support.sum(axis=1),
    metrics.balanced_accuracy: lambda right, support, _: _mean_where(share(right, support), support),
    metrics.macro_f1: lambda right, support, claimed: _mean_where(f1_of(right, support, claimed), support + claimed),
    metrics.f1: lambda right, support, claimed: f1_of(right, support, claimed)[:, POSITIVE],
    metrics.precision: lambda right, _, claimed: share(right, claimed)[:, POSITIVE],
    metrics.recall: lambda right, support, _: share(right, support)[:, POSITIVE],
    metrics.matthews: matthews_of,
}


def by_run(metric: Metric, outcomes: Sequence[Outcome], draws: Draws, classes_kept: int = 0) -> Floats:
    """Runs x figures x resamples: the metric, and then the F1 of the first classes. The runs are of one test set."""
    truth, classes = outcomes[0].truth, outcomes[0].class_count
    support = draws.drawn(draws.cells(truth, classes))

    def counted(runs: Sequence[Outcome]) -> Floats:
        """Runs x the rows that are right and those that are claimed x resamples x classes."""
        right = (draws.cells(truth, classes, np.flatnonzero(truth == one.predicted)) for one in runs)
        cells = np.hstack([*right, *(draws.cells(one.predicted, classes) for one in runs)])
        return draws.drawn(cells).reshape(-1, 2, len(runs), classes).transpose(2, 1, 0, 3)

    def of(outcome: Outcome, right: Floats, claimed: Floats) -> Floats:
        counts = (right, support, claimed)
        if metric in _FROM_COUNTS:
            own = _FROM_COUNTS[metric](*counts)
        elif metric is not metrics.average_precision:
            own = under_draws([metric], [outcome], draws)[0, 0]
        elif classes == 2:
            own = _average_precision(outcome, POSITIVE, draws)
        else:
            own = _mean_where(np.transpose([_average_precision(outcome, n, draws) for n in range(classes)]), support)
        return np.vstack([own, f1_of(*(one[:, :classes_kept] for one in counts)).T])

    batches = (outcomes[block] for block in blocks(len(outcomes), max(1, 128 // classes)))
    return np.array([of(one, *counts) for runs in batches for one, counts in zip(runs, counted(runs), strict=True)])


def resampled(metric: Metric, outcomes: Sequence[Outcome], draws: Draws) -> Floats:
    """The mean over the outcomes, on the rows of each resample."""
    return np.asarray(by_run(metric, outcomes, draws)[:, 0].mean(axis=0))


def metric_spread(
    metric: Metric,
    outcomes: Sequence[Outcome],
    spare: Sequence[Outcome],
    draws: Draws,
    rng: np.random.RandomState,
    classes_kept: int = 0,
    trials: int = 1,
) -> Spread:
    """Of the metric's mean over the outcomes, and then of the first classes' F1. `spare` are of further seeds."""
    runs = [*outcomes, *spare]
    observed = np.array([[metric.compute(one), *one.f1[:classes_kept]] for one in runs])
    counts = np.mean([[one.confusion.diagonal(), one.support, one.claimed] for one in outcomes], axis=0)
    f1 = f1_of(*counts)
    by_class = np.transpose([f1 - f1_of(*(counts + _MISS)), f1_of(*(counts + _HIT)) - f1])[:classes_kept]
    if metric in _FROM_COUNTS:
        moves = _moves_of_counts(_FROM_COUNTS[metric], counts)
    elif metric is metrics.average_precision:
        support = outcomes[0].support
        wanted = support[[POSITIVE]] if len(support) == 2 else support[support > 0]
        moves = moves_of_ranking(observed[: len(outcomes), 0].mean(), wanted)
    elif metric.sums or metric.moves:
        moves = moves_of(metric, outcomes)
    else:
        moves = _moves_by_trial(metric, outcomes[0])
    return spread_of(
        draws,
        lambda drawn: by_seed(by_run(metric, runs if drawn is draws else outcomes, drawn, classes_kept), trials),
        by_seed(observed, trials),
        np.vstack([moves, by_class]).clip(min=0),
        len(outcomes) // trials,
        rng,
        bounds=np.array([metric.bounds, *[(0, 1)] * classes_kept]),
        takes_weights=metric in _FROM_COUNTS or metric is metrics.average_precision or takes_weights(metric),
        is_biased=metric in (metrics.macro_f1, metrics.average_precision),
    )


def _moves_of_counts(figure: Callable[[Floats, Floats, Floats], Floats], counts: Floats) -> tuple[float, float]:
    """How far the worst row that could be added lowers the figure, and how far the best raises it."""
    known, score = np.flatnonzero(counts[1:].any(axis=0)), figure(*counts[:, None])
    added = np.eye(counts.shape[1])[known]
    missed, claimed, hit = (figure(*(counts[:, None] + row[:, None] * added)) - score for row in (_MISS, _CLAIM, _HIT))
    wrong = np.add.outer(missed, claimed)  # A wrong row is missed by one class, and claimed by another.
    np.fill_diagonal(wrong, missed)
    return -wrong.min(), hit.max()


def _moves_by_trial(metric: Metric, outcome: Outcome) -> tuple[float, float]:
    """For a plug-in's metric: rows of the two rarest classes, each answered as either."""
    present = np.flatnonzero(outcome.support)
    rarest = present[np.argsort(outcome.support[present], kind="stable")[:2]]

    def with_row(truth: int, answer: int) -> float:
        scores = outcome.scores
        scores = None if scores is None else np.vstack([scores, scores[scores[:, answer].argmax()]])
        rows = {"truth": np.append(outcome.truth, truth), "predicted": np.append(outcome.predicted, answer)}
        return metric.compute(Outcome(**rows, class_count=outcome.class_count, scores=scores))

    changes = np.array([with_row(*pair) for pair in product(rarest, repeat=2)]) - metric.compute(outcome)
    return -changes.min(), changes.max()


def _average_precision(outcome: Outcome, wanted: int, draws: Draws) -> Floats:
    assert outcome.scores is not None
    return average_precisions(outcome.truth == wanted, outcome.scores[:, wanted], draws)
