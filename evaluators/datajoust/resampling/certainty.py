"""What resampled scores say of one score, and of a leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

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


@dataclass(frozen=True)
class Field:
    """The resamples of all of a board's teams, kept so that a page of rows is quickly ranked among them."""

    ordered: Floats  # resamples x teams, ascending
    joined: Floats  # teams x resamples: those that came since it was sorted
    left: Floats

    @classmethod
    def of(cls, resamples: Floats) -> Self:
        return cls(np.sort(resamples.T.copy()), resamples[:0].copy(), resamples[:0].copy())

    @property
    def revisions(self) -> int:
        return len(self.joined) + len(self.left)

    def revised(self, joined: Floats, left: Floats) -> Self:
        return replace(self, joined=np.vstack([self.joined, joined]), left=np.vstack([self.left, left]))

    def ranks(self, resamples: Floats, *, higher_is_better: bool) -> Ints:
        """Rows x resamples. Equal scores share the best rank."""
        draws, is_better = (
            zip(self.ordered, resamples.T.copy(), strict=True),
            np.greater if higher_is_better else np.less,
        )
        if higher_is_better:
            ahead = self.ordered.shape[1] - np.array([teams.searchsorted(rows, "right") for teams, rows in draws]).T
        else:
            ahead = np.array([teams.searchsorted(rows) for teams, rows in draws]).T
        for sign, teams in ((1, self.joined), (-1, self.left)):
            ahead = ahead + sign * is_better(teams[:, None], resamples).sum(axis=0, dtype=np.int32)
        return np.asarray(ahead + 1)


def of_rows(
    scores: Floats,
    resamples: Floats,
    ranks: Sequence[int | None],
    field: Field,
    measure: Measure,
    *,
    leader: Floats | None,
    baseline: Floats | None,
) -> list[Certainty]:
    """For some rows of a board. A baseline's rank is None. `leader` and `baseline` are the resamples of the best."""
    sign = 1 if measure.higher_is_better else -1
    drawn = field.ranks(resamples, higher_is_better=measure.higher_is_better)
    best, worst = np.quantile(drawn, ENDS, axis=1, method="inverted_cdf").tolist()
    trails = [] if leader is None else _is_clearly_above(sign * (leader - resamples))
    beats = [] if baseline is None else _is_clearly_above(sign * (resamples - baseline))
    return [
        Certainty((low, high), None, False, None)
        if rank is None
        else Certainty(
            (low, high), (min(rank, best[row]), max(rank, worst[row])), not trails[row], beats[row] if beats else None
        )
        for row, (rank, (low, high)) in enumerate(zip(ranks, _intervals(resamples, scores, measure), strict=True))
    ]


def of_board(scores: Floats, resamples: Floats, is_baseline: Sequence[bool], measure: Measure) -> list[Certainty]:
    """For all rows, listed best first. `resamples` is rows x resamples."""
    is_team, is_better = np.logical_not(is_baseline), np.greater if measure.higher_is_better else np.less
    ranks = [
        int(is_better(scores[is_team], one).sum()) + 1 if team else None
        for one, team in zip(scores, is_team, strict=True)
    ]
    leader, baseline = (next(iter(resamples[wanted]), None) for wanted in (is_team, ~is_team))
    return of_rows(scores, resamples, ranks, Field.of(resamples[is_team]), measure, leader=leader, baseline=baseline)
