"""Keeps a board's placings equal to its standings, so that a page reads one row for each team, at any past moment."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import product
from operator import attrgetter

from django.db.models import Q
from django.utils import timezone

from datajoust.arrays import blocks
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.leaderboards.models import Change, Placing
from datajoust_challenges.submissions.ranking.entries import Entries
from datajoust_challenges.submissions.sources import entries_of

_COPIED = ("team_id", "is_baseline", "signed_score", "tiebreak", "received_at", "score_id", "resamples_id", "metrics")
_COMPARED = attrgetter(
    "version_id", "split", "by", "team_id", "score_id", "resamples_id", "signed_score", "received_at"
)
_MOST_TEAMS = 500  # Beyond this, one reading of the whole board is quicker.


def place(board: Board, team_ids: Collection[int] | None = None) -> None:
    """For these teams, or for all. The caller has read the board under its lock, or the challenge's."""
    # With every change that is noted, or the board would have a moment that mixes two track versions.
    if changes := dict(board.changes.values_list("pk", "team")):
        board.changes.filter(pk__lte=max(changes)).delete()
        is_for_all = team_ids is None or None in changes.values()
        team_ids = None if is_for_all else {*(team_ids or ()), *filter(None, changes.values())}
    entries = entries_of(board, team_ids=None if len(team_ids or ()) > _MOST_TEAMS else team_ids)
    # Machines' clocks differ, and a board's history must still run one way.
    now = max(timezone.now(), board.placed_at + timedelta(microseconds=1))
    outdated = {_key(one): one.pk for one in _shown(board, entries.team_ids) if one.board_id == board.pk}
    new = [one for one in _wanted(board, entries, now) if outdated.pop(_key(one), None) is None]
    ended = list(outdated.values())
    for part in blocks(len(ended), 900):  # SQLite limits the values in one query.
        Placing.objects.filter(pk__in=ended[part]).update(until=now)
    Placing.objects.bulk_create(new, batch_size=500)
    Board.objects.filter(pk=board.pk).update(placed_at=now)
    board.placed_at = now


def _shown(board: Board, team_ids: Collection[int] | None) -> Iterable[Placing]:
    """A team's are not filtered by board, whose index SQLite would then read whole."""
    return Placing.objects.filter(Q(board=board) if team_ids is None else Q(team__in=team_ids), until=None)


def _key(placing: Placing) -> tuple[object, ...]:
    return _COMPARED(placing), placing.pairs, frozenset(placing.metrics.items())


def _wanted(board: Board, entries: Entries, now: datetime) -> Iterator[Placing]:
    for split, by in product(board.version.ranked_splits, entries.rankings):
        for row in entries.best(split, by):
            fields = {name: getattr(row, name) for name in _COPIED} | {"value": row.score}
            fields |= {"submission_id": row.submission_id} if row.submission_id else {"pairs": row.entries}
            yield Placing(board=board, version=board.version, split=split, by=by, since=now, **fields)


def catch_up(board: Board) -> None:
    """Apply the changes that have been noted. It costs one query where there are none."""
    if not board.changes.exists():
        return
    with locked(board.round.challenge):
        board.refresh_from_db()
        if board.changes.exists():
            place(board, [])


def catch_up_all() -> None:
    for board in Board.objects.filter(pk__in=Change.objects.values("board")):
        catch_up(board)
