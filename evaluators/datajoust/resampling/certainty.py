"""What resampled scores say of one score, and of a leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.results import Measure

ENDS = (0.025, 0.975)
ROUNDING = 1e-6  # Resamples are stored in single precision.


@dataclass(frozen=True)
class Certainty:
    interval: tuple[float, float]
    rank_range: tuple[int, int] | None  # None for a baseline
    may_lead: bool  # It is the leader, or cannot be told from the leader.
    beats_baselines: bool | None  # None for a baseline, and where there is none


def interval(resamples: Sequence[float] | Floats, score: float, measure: Measure) -> tuple[float, float]:
    [[low, high]] = _intervals(np.array([resamples]), np.array([score]), measure)
    return low, high


def _intervals(resamples: Floats, scores: Floats, measure: Measure) -> list[list[float]]:
    """Each holds its score, which a skewed spread might leave outside."""
    low, high = np.quantile(resamples, ENDS, axis=1).clip(*measure.bounds)
    return list(np.transpose([np.minimum(low, scores), np.maximum(high, scores)]).tolist())


def _is_clearly_above(gains: Floats) -> list[bool]:
    return list((np.quantile(gains, ENDS[0], axis=1) > ROUNDING).tolist())


def _ranks(merits: Floats) -> Ints:
    """Equal scores share the best rank."""
    return np.searchsorted(np.sort(-merits), -merits) + 1


def of_board(scores: Floats, resamples: Floats, is_baseline: Sequence[bool], measure: Measure) -> list[Certainty]:
    """For rows that are listed best first. `resamples` is rows x resamples."""
    sign = 1 if measure.higher_is_better else -1
    teams, baselines = np.flatnonzero(np.logical_not(is_baseline)), np.flatnonzero(is_baseline)
    merits, ranges, trails = sign * resamples, {}, []
    beats = _is_clearly_above(merits - merits[baselines[0]]) if len(baselines) else None
    if len(teams):
        ranks, actual = np.apply_along_axis(_ranks, 0, merits[teams]), _ranks(sign * scores[teams])
        best, worst = np.quantile(ranks, ENDS, axis=1, method="inverted_cdf")
        ranges = {
            int(row): (int(min(a, b)), int(max(a, c))) for row, a, b, c in zip(teams, actual, best, worst, strict=True)
        }
        trails = _is_clearly_above(merits[teams[0]] - merits)
    return [
        Certainty(
            (low, high),
            ranges.get(row),
            row in ranges and not trails[row],
            beats[row] if beats and row in ranges else None,
        )
        for row, (low, high) in enumerate(_intervals(resamples, scores, measure))
    ]
