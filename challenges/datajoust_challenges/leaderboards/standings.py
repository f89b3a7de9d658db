"""A board's ranking: each team's best submission on the public split."""

from dataclasses import dataclass, replace
from datetime import datetime

from datajoust.results import Split
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.models import Score


@dataclass(frozen=True)
class Standing:
    team_id: int
    team: str
    is_baseline: bool
    submission_id: int
    received_at: datetime
    score: float
    entries: int = 1
    rank: int = 0


def standings(board: Board, split: Split = "public") -> list[Standing]:
    """Equal scores share the best rank, and the earlier submission is listed first.

    The private board ranks the same submissions, so that sending more buys no extra private tries.
    """
    sign = -1 if board.version.measure.higher_is_better else 1
    best: dict[int, Standing] = {}
    for entry in _ordered(_scored(board, "public"), sign):
        first = best.get(entry.team_id)
        best[entry.team_id] = replace(first, entries=first.entries + 1) if first else entry
    rows = list(best.values())
    if split != "public":
        scores = {entry.submission_id: entry.score for entry in _scored(board, split)}
        rows = [replace(row, score=scores[row.submission_id]) for row in rows if row.submission_id in scores]
    ranks: dict[float, int] = {}
    return [replace(row, rank=ranks.setdefault(row.score, n)) for n, row in enumerate(_ordered(rows, sign), 1)]


def _ordered(entries: list[Standing], sign: int) -> list[Standing]:
    return sorted(entries, key=lambda entry: (sign * entry.score, entry.received_at, entry.submission_id))


def _scored(board: Board, split: Split) -> list[Standing]:
    scores = Score.objects.filter(
        split=split,
        evaluation__state=State.SCORED,
        evaluation__version=board.version_id,
        evaluation__submission__board=board,
    )
    columns = ("team_id", "team__name", "team__is_baseline", "pk", "received_at")
    rows = scores.values_list(*(f"evaluation__submission__{column}" for column in columns), "value")
    return [Standing(*row) for row in rows]
