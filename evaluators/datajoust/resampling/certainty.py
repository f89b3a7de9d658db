"""What resampled scores say of one score, and of a leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints
from datajoust.results import Measure

ENDS = (0.025, 0.975)
ROUNDING = 1e-6  # Resamples are stored in single precision.
LADDER_RULE = (
    "A public score is shown only if it beats your team's best by more than the standard error of their difference, "
    "and then without figures for tasks or classes. Any submission can still be a final pick."
)


@dataclass(frozen=True)
class Certainty:
    interval: tuple[float, float] | None  # None for a missed target
    rank_range: tuple[int, int] | None  # None for a baseline, and for a missed target
    may_lead: bool  # It is the leader, or cannot be told from the leader.
    beats_baselines: bool | None  # None for a baseline, and where there is none


def rounding(score: float, measure: Measure) -> float:
    """A difference from this score that storage alone could make."""
    return ROUNDING * abs(score) if measure.has_unit else ROUNDING


def settled(resamples: Sequence[float] | Floats, scores: float | Floats, measure: Measure) -> Floats:
    """As they are compared: none lies beyond the measure's bounds, and what missed its target misses it in all."""
    values, centres = np.asarray(resamples), np.asarray(scores)[..., None]
    is_missed = np.reshape([measure.is_missed(one) for one in centres.ravel().tolist()], centres.shape)
    return np.where(is_missed, centres.astype(values.dtype), values.clip(*measure.bounds))


def interval(resamples: Sequence[float] | Floats, score: float, measure: Measure) -> tuple[float, float] | None:
    """None for a missed target."""
    [[low, high]] = _intervals(np.array([resamples]), np.array([score]), measure)
    return None if measure.is_missed(score) else (low, high)


def _intervals(resamples: Floats, scores: Floats, measure: Measure) -> list[list[float]]:
    """Each holds its score, which a skewed spread might leave outside."""
    low, high = np.quantile(resamples, ENDS, axis=1).clip(*measure.bounds)
    return list(np.transpose([np.minimum(low, scores), np.maximum(high, scores)]).tolist())


def _is_clearly_above(gaps: Floats, gains: Floats, comparisons: int, least: float) -> NDArray[np.bool]:
    """From each row's margin, as scored and in each resample. The comparisons share one chance of error (Bonferroni).

    That chance can be finer than 1,000 resamples show, so their lower end is also drawn out as a normal tail would be.
    """
    chance, normal = ENDS[0] / max(1, comparisons), NormalDist()
    low, lowest = np.quantile(gains, [ENDS[0], chance], axis=1)
    drawn_out = gaps - (gaps - low) * normal.inv_cdf(chance) / normal.inv_cdf(ENDS[0])
    return np.asarray(np.min([gaps, lowest, drawn_out], axis=0) > least)


@dataclass(frozen=True)
class RankIndex:
    """The resamples of all of a board's teams, kept so that a page of rows is quickly ranked among them."""

    ordered: Floats  # resamples x teams, ascending
    joined: Floats  # teams x resamples: those that came since it was sorted
    left: Floats

    @classmethod
    def of(cls, resamples: Floats) -> Self:
        return cls(np.sort(resamples.T.copy()), resamples[:0].copy(), resamples[:0].copy())

    def __len__(self) -> int:
        return int(self.ordered.shape[1]) + len(self.joined) - len(self.left)

    def ranks(self, resamples: Floats, *, higher_is_better: bool) -> Ints:
        """Rows x resamples. Equal scores share the best rank."""
        draws = zip(self.ordered, resamples.T.copy(), strict=True)
        is_better = np.greater if higher_is_better else np.less
        if higher_is_better:
            ahead = self.ordered.shape[1] - np.array([teams.searchsorted(rows, "right") for teams, rows in draws]).T
        else:
            ahead = np.array([teams.searchsorted(rows) for teams, rows in draws]).T
        for sign, teams in ((1, self.joined), (-1, self.left)):
            ahead = ahead + sign * is_better(teams[:, None], resamples).sum(axis=0, dtype=np.int32)
        return np.asarray(ahead + 1)


Rival = tuple[float, Floats]  # a score and its resamples


def of_rows(
    scores: Floats,
    resamples: Floats,
    ranks: Sequence[int | None],
    index: RankIndex,
    measure: Measure,
    *,
    leader: Rival | None,
    baselines: Sequence[Rival],
) -> list[Certainty]:
    """For some rows of a board, whose resamples are all `settled`. A baseline's rank is None."""
    sign = 1 if measure.higher_is_better else -1

    def is_clear(rival: Rival, side: int, comparisons: int) -> NDArray[np.bool]:
        gaps, gains = side * (scores - rival[0]), side * (resamples - rival[1])
        return _is_clearly_above(gaps, gains, comparisons, rounding(rival[0], measure))

    drawn = index.ranks(resamples, higher_is_better=measure.higher_is_better)
    best, worst = np.quantile(drawn, ENDS, axis=1, method="inverted_cdf").tolist()
    # Any other team might have come out ahead of the truly best one, and any baseline may be the truly best.
    trails = is_clear(leader, -sign, len(index) - 1).tolist() if leader else []
    beats = np.all([is_clear(one, sign, len(index)) for one in baselines], axis=0).tolist() if baselines else []
    found = []
    for row, (rank, (low, high)) in enumerate(zip(ranks, _intervals(resamples, scores, measure), strict=True)):
        is_above = beats[row] if beats and rank is not None else None
        if measure.is_missed(scores[row]):
            found.append(Certainty(None, None, False, is_above))
        elif rank is None:
            found.append(Certainty((low, high), None, False, None))
        else:
            span = (min(rank, best[row]), max(rank, worst[row]))
            found.append(Certainty((low, high), span, not trails[row], is_above))
    return found


def climbs(
    score: float, resamples: Sequence[float] | Floats, best: float, its_resamples: Floats, measure: Measure
) -> bool:
    """The Ladder of Blum and Hardt (2015), with the standard error of the paired difference as its step."""
    gain = score - best if measure.higher_is_better else best - score
    return gain > float(np.std(np.subtract(resamples, its_resamples))) + rounding(best, measure)
