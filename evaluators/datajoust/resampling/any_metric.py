"""Any metric of any objective under every resample."""

from collections.abc import Sequence

import numpy as np

from datajoust.arrays import Floats
from datajoust.metrics import Answers, Metric
from datajoust.resampling.draws import COUNT, Draws
from datajoust.resampling.spread import Spread, spread_of


def under_draws(metric: Metric, answers: Answers, draws: Draws) -> Floats:
    if not metric.sums:
        return one_by_one(metric, answers, draws)
    return metric.sums.figure(draws.drawn(np.transpose([*map(draws.by_unit, metric.sums.terms(answers).T)])))


def one_by_one(metric: Metric, answers: Answers, draws: Draws) -> Floats:
    """The plain form, which a plug-in's metric gets."""
    return np.array([metric.compute(answers.take(rows)) for rows in map(draws.rows_of, range(COUNT))])


def moves_of(metric: Metric, answers: Answers) -> Floats:
    """How far one more row like the most extreme ones lowers the metric, and how far it raises it."""
    if not metric.sums:
        return np.zeros(2)
    terms = metric.sums.terms(answers)
    changes = metric.sums.figure(terms.sum(axis=0) + terms) - metric.compute(answers)
    return np.array([-changes.min(), changes.max()]).clip(min=0)


def any_spread(
    metric: Metric, scored: Sequence[Answers], spare: Sequence[Answers], draws: Draws, rng: np.random.RandomState
) -> Spread:
    """Of the metric's mean over the scored runs. `spare` are of further seeds."""
    runs = [*scored, *spare]
    return spread_of(
        draws,
        lambda drawn: np.array([[under_draws(metric, one, drawn)] for one in (runs if drawn is draws else scored)]),
        np.array([[metric.compute(one)] for one in runs]),
        moves_of(metric, scored[0])[None],
        len(scored),
        rng,
        bounds=[metric.bounds],
        takes_weights=metric.sums is not None,
    )
