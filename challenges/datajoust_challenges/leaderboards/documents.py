"""One page of a board's rows: a document that is the same for all its viewers, and is made once for each version.

It is drawn for nobody in particular, and the browser marks the reader's own row. Whoever asks for one has a
`Leaderboard`, and so has passed the checks on who may see it.
"""

import hashlib
import time
from dataclasses import dataclass
from threading import Lock
from typing import Self, cast

from django.core.cache import caches
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from datajoust_challenges.base.web import PAGE_SIZE
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs.models import UNFINISHED
from datajoust_challenges.leaderboards import exports
from datajoust_challenges.leaderboards.services import BoardView, Leaderboard
from datajoust_challenges.leaderboards.tables import Table
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.submissions.ranking import reviews
from datajoust_challenges.submissions.ranking.entries import Standing

# On a busy night a board changes more often than this. A page may lag that far, and its news brings the rest.
LAG_SECONDS = 1.0
_making = [Lock() for _ in range(64)]  # Of all who want one document, one makes it.


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Version:
    """Of all that a board shows."""

    phase: str  # It changes with who may see the board, and with what is around its rows.
    placed_at: float
    unscored: int  # counted once the round has closed

    @classmethod
    def of(cls, board: Board) -> Self:
        round_, challenge = board.round, board.round.challenge
        times = (round_.has_opened, round_.is_open, round_.has_closed, round_.is_revealed)
        cited = round_.has_closed and (challenge.cited_authors(), challenge.has_public_results)
        names = (board.pk, board.version_id, board.url_arguments, challenge.created_at)
        phase = _digest(names, challenge.state, times, cited)
        return cls(phase, board.placed_at.timestamp(), _unscored(board) if round_.has_closed else 0)

    def __str__(self) -> str:
        return f"{self.phase}-{self.placed_at}-{self.unscored}"


def _unscored(board: Board) -> int:
    waiting = Evaluation.objects.filter(submission__board=board, is_current=True, state__in=UNFINISHED)
    return waiting.filter(submission__team__is_trial=False).exclude(submission__in=reviews.outcomes.entered()).count()


@dataclass(frozen=True)
class Wanted:
    """Which of a board's documents."""

    view: BoardView
    page: str
    site: str  # as the viewer reached it, for the permanent link


@dataclass(frozen=True)
class Document:
    version: Version
    html: SafeString
    page: int
    teams: list[int]  # of the rows of every page
    made_at: float


def document_of(rows: Leaderboard, wanted: Wanted, version: Version, *, may_lag: bool = False) -> Document:
    if not rows.is_same_for_all:
        return _drawn(rows, wanted, version)
    key, recent = _digest(version.phase, rows.split, wanted), time.monotonic() - LAG_SECONDS * may_lag
    with _making[hash(key) % len(_making)]:
        found: Document | None = caches["boards"].get(key)
        if found is None or (found.version != version and found.made_at < recent):
            caches["boards"].set(key, found := _drawn(rows, wanted, version))
        return found


def _drawn(rows: Leaderboard, wanted: Wanted, version: Version) -> Document:
    board, view = rows.board, rows.view
    page = Paginator(cast(list[Standing], rows), PAGE_SIZE).get_page(wanted.page)
    nobody = HttpRequest()  # Its links are made from this, and not from anyone's own request.
    nobody.path = board.get_absolute_url()
    nobody.GET.update({name: str(value) for name, value in vars(view).items() if value})
    address = wanted.site + exports.permanent_path(rows)
    context = {
        "challenge": board.round.challenge,
        "round": board.round,
        "board": board,
        "rows": rows,
        "measure": rows.version.measure,
        "page": page,
        "table": Table(rows, list(page)),
        "version": version,
        "unscored": 0 if view.at else version.unscored,
        "address": address,
        "citation": exports.citation(rows, address),
    }
    html = SafeString(render_to_string("leaderboards/_live.html", context, nobody))
    return Document(version, html, page.number, rows.teams(), time.monotonic())
