"""The resamples of a subgroup's rows, and of the worst subgroup's score."""

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.resampling.draws import FEWEST_GROUPS, Draws

# A subgroup that is within this many standard errors of the worst may truly be level with it.
_LEVEL = 2.5


def draws_within(draws: Draws, groups: Ints | None, rows: Ints) -> Draws:
    """For some of the rows. A group that spans several subgroups is drawn for all of them at once."""
    if groups is None or len(np.unique(groups[rows])) < FEWEST_GROUPS:
        return Draws.of(len(rows), None, draws.noise(rows).randint(2**31))
    units, unit_of_row = np.unique(draws.unit_of_row[rows], return_inverse=True)
    times = draws.times[:, units]
    return Draws(unit_of_row, np.where(times.any(axis=1, keepdims=True), times, 1))


def bias_of_lowest(scores: Floats, resamples: Floats) -> float:
    """The most by which the lowest of the subgroups' resamples is too low on average. Those are subgroups x resamples.

    The lowest of several noisy scores is too low, and most so if all that are close to it are truly level. The lowest
    of their resamples is lower again, so plain resampling would mostly miss the truth.
    """
    worst, errors = scores.argmin(), resamples - resamples.mean(axis=1, keepdims=True)
    gaps = (scores - scores[worst] - _LEVEL * (errors - errors[worst]).std(axis=1)).clip(min=0)
    of_score = -(gaps[:, None] + errors).min(axis=0).mean()
    return float(of_score + resamples[worst].mean() - resamples.min(axis=0).mean())
