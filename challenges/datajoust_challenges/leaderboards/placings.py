"""Keeps a board's placings equal to its standings, so that a page reads one row for each team, at any past moment."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from operator import attrgetter
from typing import Self

from django.conf import settings
from django.db import connection
from django.db.models import Q
from django.utils import timezone
from filelock import BaseFileLock, FileLock, Timeout

from datajoust.arrays import blocks
from datajoust_challenges.base.plain_sql import answer_to
from datajoust_challenges.base.rules import hold
from datajoust_challenges.hosting.locks import sharing_lock
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.leaderboards.models import Change, Placing
from datajoust_challenges.submissions.ranking.entries import Entries
from datajoust_challenges.submissions.sources import entries_of

_COPIED = ("team_id", "is_baseline", "signed_score", "tiebreak", "received_at", "score_id", "resamples_id", "metrics")
_COMPARED = attrgetter(
    "version_id", "split", "by", "team_id", "score_id", "resamples_id", "signed_score", "received_at"
)
_MOST_SUBMISSIONS = 1000  # Beyond this, deriving a whole board takes too long to do under a lock.
_MOST_TEAMS = 500  # Beyond this, one reading of the whole board is quicker.


@dataclass
class _Revision:
    """What would make the placings of these teams, or of all, equal to their standings."""

    team_ids: Collection[int] | None
    ended: list[Placing]
    new: list[Placing]

    @classmethod
    def of(cls, board: Board, team_ids: Collection[int] | None) -> Self:
        entries = entries_of(board, team_ids=None if len(team_ids or ()) > _MOST_TEAMS else team_ids)
        outdated = {_key(one): one for one in _shown(board, entries.team_ids) if one.board_id == board.pk}
        new = [one for one in _wanted(board, entries) if outdated.pop(_key(one), None) is None]
        return cls(entries.team_ids, list(outdated.values()), new)

    def after(self, earlier: "_Revision") -> "_Revision":
        """With what that one says of the other teams."""
        if (ours := self.team_ids) is None:
            return self
        ended, new = ([one for one in rows if one.team_id not in ours] for rows in (earlier.ended, earlier.new))
        return _Revision(None, ended + self.ended, new + self.new)

    def store(self, board: Board) -> None:
        # Machines' clocks differ, and a board's history must still run one way.
        now = max(timezone.now(), board.placed_at + timedelta(microseconds=1))
        for part in blocks(len(self.ended), 900):  # SQLite limits the values in one query.
            Placing.objects.filter(pk__in=[one.pk for one in self.ended[part]]).update(until=now)
        for one in self.new:
            one.since = now
        Placing.objects.bulk_create(self.new, batch_size=500)
        Board.objects.filter(pk=board.pk).update(placed_at=now)
        board.placed_at = now


def _changes(board: Board) -> dict[int, int | None]:
    """The team of each."""
    return dict(answer_to("SELECT id, team_id FROM leaderboards_change WHERE board_id = %s", board.pk))


def _takes_long(board: Board, changes: Mapping[int, int | None]) -> bool:
    return None in changes.values() and board.submissions.all()[_MOST_SUBMISSIONS:].exists()


def place(board: Board, team_ids: Collection[int]) -> None:
    """For these teams. The caller has read the board under its lock, or the challenge's."""
    _place(board, team_ids, _changes(board))


def place_score(board: Board, team_id: int) -> None:
    """The same, unless a large board is waiting to be derived again. That then takes the score in."""
    if _takes_long(board, changes := _changes(board)):
        Change.objects.create(board=board, team_id=team_id)
    else:
        _place(board, [team_id], changes)


def _place(board: Board, team_ids: Collection[int], changes: Mapping[int, int | None]) -> None:
    """With every change that is noted, or the board would have a moment that mixes two track versions."""
    if changes:
        board.changes.filter(pk__lte=max(changes)).delete()
    teams = None if None in changes.values() else {*team_ids, *filter(None, changes.values())}
    _Revision.of(board, teams).store(board)


def _shown(board: Board, team_ids: Collection[int] | None) -> Iterable[Placing]:
    """A team's are not filtered by board, whose index SQLite would then read whole."""
    return Placing.objects.filter(Q(board=board) if team_ids is None else Q(team__in=team_ids), until=None)


def _key(placing: Placing) -> tuple[object, ...]:
    return _COMPARED(placing), placing.pairs, frozenset(placing.metrics.items())


def _wanted(board: Board, entries: Entries) -> Iterator[Placing]:
    for split, by in product(board.version.ranked_splits, entries.rankings):
        for row in entries.best(split, by):
            fields = {name: getattr(row, name) for name in _COPIED} | {"value": row.score}
            fields |= {"submission_id": row.submission_id} if row.submission_id else {"pairs": row.entries}
            yield Placing(board=board, version=board.version, split=split, by=by, **fields)


@contextmanager
def _holding(board: Board) -> Iterator[None]:
    """As the recording of a score does, so uploads go on. The board is read again."""
    with sharing_lock(board.round.challenge):
        hold(f"board {board.pk}")
        board.refresh_from_db()
        yield


def catch_up(board: Board, *, waits: bool = True) -> bool:
    """Apply the changes that have been noted. It costs one query where there are none.

    False if it does not wait, and another thread or process of this machine is at it.
    """
    if not (changes := _changes(board)):
        return True
    if _takes_long(board, changes):
        # Within a transaction it may hold a lock that the other one waits for.
        turn = nullcontext() if connection.in_atomic_block else _turn_to_derive(board, waits=waits)
        try:
            with turn:
                _derive_without_lock(board)
        except Timeout:
            return False
    with _holding(board):
        if changes := _changes(board):
            _place(board, [], changes)
    return True


def _turn_to_derive(board: Board, *, waits: bool) -> BaseFileLock:
    return FileLock(settings.CACHE_FOLDER / "locks" / f"board-{board.pk}", timeout=-1 if waits else 0)


def _derive_without_lock(board: Board) -> None:
    """Only storing the outcome takes the lock. Teams that change meanwhile are then read again."""
    known = _changes(board)  # before the board, so that none of them is of a later version
    board.refresh_from_db()
    if None not in known.values():
        return
    basis, revision = (board.version_id, board.placed_at), _Revision.of(board, None)
    with _holding(board):
        changes = _changes(board)
        later = {team for number, team in changes.items() if number not in known}
        if basis == (board.version_id, board.placed_at) and None not in later:
            board.changes.filter(pk__lte=max(changes, default=0)).delete()
            _Revision.of(board, set(filter(None, later))).after(revision).store(board)


def catch_up_all() -> None:
    for board in Board.objects.filter(pk__in=Change.objects.values("board")):
        catch_up(board)
