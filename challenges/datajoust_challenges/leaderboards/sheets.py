"""One page of a board, which a process makes once for all who ask within half a second.

On a busy night the board changes more often than that, and making its pages would take more than scoring does.
"""

import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock

from django.http import HttpRequest

from datajoust_challenges.leaderboards.tabling import Table
from datajoust_challenges.leaderboards.viewing import Leaderboard
from datajoust_challenges.web import page_of

SHARED_SECONDS = 0.5


class Sheet:
    def __init__(self, request: HttpRequest, rows: Leaderboard) -> None:
        self.rows, self.page = rows, page_of(request, rows)
        self.table = Table(rows, list(self.page))
        self.made_at = time.monotonic()  # Last, or one that was slow to make would be made again by all who waited.


@dataclass
class _Slot:
    sheet: Sheet | None = None
    lock: Lock = field(default_factory=Lock)


@lru_cache(maxsize=32)
def _slot(key: Hashable) -> _Slot:
    return _Slot()


def sheet_for(request: HttpRequest, rows: Leaderboard, phase: str) -> Sheet:
    """`rows` has settled what this viewer may see. `phase` changes whenever that does for everyone."""
    if rows.viewer.is_organizer or rows.is_rated or rows.wish.at:
        return Sheet(request, rows)
    board = rows.board
    slot = _slot((board.pk, board.round.challenge.created_at, phase, rows.split, rows.wish, request.GET.get("page")))
    with slot.lock:
        if slot.sheet is None or time.monotonic() - slot.sheet.made_at >= SHARED_SECONDS:
            slot.sheet = Sheet(request, rows)
        return slot.sheet
