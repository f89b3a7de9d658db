"""Any metric of any objective under every resample."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from datajoust.arrays import Floats, blocks
from datajoust.metrics import Answers, Metric
from datajoust.resampling.draws import COUNT, Draws
from datajoust.resampling.spread import Spread, by_seed, spread_of

_BEYOND = 2.6  # Errors have no bound, so the next extreme row is often worse than the worst that was seen.
_AT_ONCE = 32  # figures whose sums are drawn in one product


def takes_weights(metric: Metric) -> bool:
    return bool(metric.sums or metric.resampled)


def under_draws(metrics: Sequence[Metric], runs: Sequence[Answers], draws: Draws) -> Floats:
    """Runs x metrics x resamples. Where a resample leaves a metric undefined, it has its value on all rows."""
    pairs, found = list(product(runs, metrics)), []
    for block in blocks(len(pairs), _AT_ONCE):
        cells = [[*map(draws.by_unit, metric.sums.terms(run).T)] if metric.sums else [] for run, metric in pairs[block]]
        sums = draws.drawn(np.reshape([cell for own in cells for cell in own], (-1, draws.unit_count)).T)
        for (run, metric), own in zip(pairs[block], np.hsplit(sums, np.cumsum([*map(len, cells)])), strict=False):
            if metric.sums:
                values = metric.sums.figure(own)
            else:
                values = metric.resampled(run, draws) if metric.resampled else one_by_one(metric, run, draws)
            is_defined = np.isfinite(values)
            found.append(values if is_defined.all() else np.where(is_defined, values, metric.compute(run)))
    return np.reshape(found, (len(runs), len(metrics), -1))


def one_by_one(metric: Metric, answers: Answers, draws: Draws) -> Floats:
    """The plain form, which a plug-in's metric gets."""
    return np.array([metric.compute(answers.take(rows)) for rows in map(draws.rows_of, range(COUNT))])


def moves_of(metric: Metric, runs: Sequence[Answers]) -> tuple[float, float]:
    """How far one more row can lower the metric's mean over the runs, and raise it."""

    def of(run: Answers) -> tuple[float, float]:
        if metric.moves or not metric.sums:
            return metric.moves(run) if metric.moves else (0, 0)
        terms = metric.sums.terms(run)
        changes = metric.sums.figure(terms.sum(axis=0) + terms) - metric.compute(run)
        return -_BEYOND * changes.min(), _BEYOND * changes.max()

    down, up = np.mean([*map(of, runs)], axis=0).clip(min=0)
    return down, up


def any_spread(
    metrics: Sequence[Metric],
    scored: Sequence[Answers],
    spare: Sequence[Answers],
    draws: Draws,
    rng: np.random.RandomState,
    trials: int = 1,
) -> Spread:
    """Of each metric's mean over the scored runs. `spare` are of further seeds, and each seed has `trials` runs."""
    runs = [*scored, *spare]
    return spread_of(
        draws,
        lambda drawn: by_seed(under_draws(metrics, runs if drawn is draws else scored, drawn), trials),
        by_seed(np.array([[metric.compute(run) for metric in metrics] for run in runs]), trials),
        np.array([moves_of(metric, scored) for metric in metrics]),
        len(scored) // trials,
        rng,
        bounds=[metric.bounds for metric in metrics],
        takes_weights=takes_weights(metrics[0]),
        is_biased=metrics[0].is_biased,
    )
