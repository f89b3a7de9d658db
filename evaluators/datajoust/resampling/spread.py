"""Resamples of a figure that hold its true value even where it rests on few rows, or depends on a seed.

Drawing the rows again cannot bring an error that none of them showed, and treats a handful of errors too kindly. There,
rows get smooth weights instead, and one unseen row joins them, as often right as wrong. For a proportion, that gives
the mid-P interval.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from datajoust.arrays import Floats
from datajoust.resampling.draws import COUNT, Draws

# A figure's variance, in units of what one row can move it: for an accuracy, about the number of errors.
# Up to the first, the method above is used alone, and from the second, plain resampling.
FEW, ENOUGH = 10, 30
_BIAS_NOISE = 0.1  # of a standard deviation: what 1,000 resamples can show by chance
_MARGIN = 1.15  # on the variance. Student's t is for normal errors, and a model's bad seeds make them skewed.


@dataclass(frozen=True)
class Spread:
    """Each is figures x resamples."""

    values: Floats
    unseen: Floats  # the part of them that is the unseen row's


def spread_of(
    draws: Draws,
    under: Callable[[Draws], Floats],
    observed: Floats,
    moves: Floats,
    scored: int,
    rng: np.random.RandomState,
    *,
    bounds: ArrayLike = ((0, 1),),
    takes_weights: bool = True,
    is_biased: bool = False,
) -> Spread:
    """Of figures that are the mean of the first `scored` runs.

    `under` gives runs x figures x resamples, and `observed` is runs x figures. `moves` is figures x 2: how far one more
    row can lower each, and raise it. So are `bounds`. `is_biased` is of the first figure.
    """
    runs, scores = under(draws), observed[:scored].mean(axis=0)[:, None]
    values = scores + draws.stretch * (runs[:scored].mean(axis=0) - scores)
    counts = values.var(axis=1) / np.maximum(moves.max(axis=1) ** 2, np.finfo(np.float32).tiny)
    need = ((ENOUGH - np.minimum(counts, ENOUGH)) / (ENOUGH - FEW)).clip(max=1)[:, None]
    if need.any() and takes_weights and not draws.is_grouped:
        values += need * (under(draws.smooth)[:scored].mean(axis=0) - values)
    if is_biased:  # A score is off from the truth as its resamples are from it, so they are off twice.
        bias, noise = values[0].mean() - scores[0], _BIAS_NOISE * values[0].std()
        values[0] -= 2 * (bias - bias.clip(-noise, noise))
    unseen = need * _unseen_row(values, scores, moves, bounds, rng)
    return Spread(values + unseen + figure_noise(observed, runs, scored, rng), unseen)


def by_seed(by_run: Floats, trials: int) -> Floats:
    """Each seed has this many runs, one after another. Their mean defines a figure, so they are no source of noise."""
    return by_run if trials == 1 else np.asarray(by_run.reshape(-1, trials, *by_run.shape[1:]).mean(axis=1))


def _unseen_row(values: Floats, scores: Floats, moves: Floats, bounds: ArrayLike, rng: np.random.RandomState) -> Floats:
    """It pulls a figure towards a bound, by its share of the weight of itself and the rows that hold it back."""
    order = rng.permutation(COUNT)  # Its weights are evenly spaced quantiles, so they add no noise of their own.
    sides, chances = order % 2, (order + 0.5) / COUNT
    ends = np.asarray(bounds, float).clip(-1e15, 1e15)
    room = np.abs(ends - scores)
    # A figure at one bound is always pulled towards the other, or a true error rate of 3 in n would often be missed.
    sides = np.where(room[:, sides] > 0, sides, 1 - sides)
    inverse_rows = np.take_along_axis(moves / np.maximum(room - moves, 1e-12), sides, axis=1)
    return np.asarray((np.take_along_axis(ends, sides, axis=1) - values) * -np.expm1(np.log(chances) * inverse_rows))


def few_shares_spread(shares: Floats, seed: int, rng: np.random.RandomState) -> Spread:
    """Of the mean of a handful of values from 0 to 1. Those vary less among themselves than about the true mean."""
    count, mean, draws = len(shares), shares.mean(keepdims=True)[None], Draws.of(len(shares), None, seed).smooth
    values = mean + np.sqrt((count + 1) / max(1, count - 1)) * (draws.means(draws.by_unit(shares)[None]) - mean)
    unseen = _unseen_row(values, mean, np.abs([[0, 1]] - mean) / (count + 1), [(0, 1)], rng)
    return Spread(values + unseen, unseen)


def spare_seeds(seeds: Sequence[int], fewest_runs: int) -> list[int]:
    return list(_drawn_seeds(tuple(seeds), max(0, fewest_runs - len(set(seeds)))))


@lru_cache(maxsize=64)  # A benchmark may ask before each of hundreds of small fits.
def _drawn_seeds(seeds: tuple[int, ...], count: int) -> tuple[int, ...]:
    return tuple(np.random.RandomState(list(seeds)).randint(2**31, size=count).tolist())


def _variance_ratios(runs: int, rng: np.random.RandomState) -> Floats:
    """A few runs give only an estimate of the variance. Scaled by these, normal noise follows Student's t."""
    return np.asarray(_MARGIN * runs / rng.chisquare(runs - 1, COUNT))


def figure_noise(observed: Floats, resampled: Floats, scored: int, rng: np.random.RandomState) -> Floats:
    """Figures x resamples, for the mean of the first `scored` runs. Both arrays are by run, and then by figure.

    Runs also differ in which rows they get right. Resampling the rows covers that already, so it is taken off.
    """
    if (runs := len(observed)) == 1:
        return np.zeros(resampled.shape[1:])
    by_rows = (resampled - resampled.mean(axis=0)).var(axis=2).sum(axis=0) / (runs - 1)
    variances = np.outer((observed.var(axis=0, ddof=1) - by_rows).clip(min=0), _variance_ratios(runs, rng))
    return np.asarray(np.sqrt(variances / scored) * rng.standard_normal(COUNT))


def curve_weights(runs: int, scored: int, rng: np.random.RandomState) -> Floats:
    """Runs x resamples. A curve's values by run, times these, are noise that moves its steps together as seeds do."""
    if runs == 1:
        return np.zeros((1, COUNT))
    normal = rng.standard_normal((runs, COUNT))
    return np.asarray((normal - normal.mean(axis=0)) * np.sqrt(_variance_ratios(runs, rng) / (runs - 1) / scored))
