"""Keeping open boards up to date. Each holds one request open, as a stream of events, and no thread.

Only what a stranger may see is pushed. Any other stream just ends when there is news. Its browser then asks again, and
so passes the view's checks again.
"""

import base64
import gzip
import json
import random
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponse

from datajoust_challenges.base.waiting import EVENTS, WaitingRoom
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.leaderboards.documents import Document, Version, Wanted, document_of
from datajoust_challenges.leaderboards.services import Leaderboard
from datajoust_challenges.teams.models import Membership
from datajoust_challenges.teams.viewer import Viewer

_LONGEST_STREAM = 600  # seconds
_LONGEST_SILENCE = 20  # Proxies commonly give up after 30 or 60.
_NO_NEWS = b":\n\n"


@dataclass
class _OpenBoard:
    board_id: int
    wanted: Wanted
    version: Version
    is_pushed: bool
    without_team: int | None  # the viewer's account, if their first submission is still to give them a row to mark
    heard_at: float = field(default_factory=time.monotonic)


def _event(document: Document) -> bytes:
    """Packed here, once for all. A proxy would have to do that for each viewer."""
    rows = base64.b64encode(gzip.compress(document.html.encode(), 5)).decode()
    return f"data: {json.dumps({'version': str(document.version), 'rows': rows})}\n\n".encode()


def _stranger(board: Board) -> Viewer:
    return Viewer(AnonymousUser(), board.round.challenge)


def stream(request: HttpRequest, rows: Leaderboard, wanted: Wanted) -> HttpResponse:
    """The request names the version that its page shows, and the team that it marks."""
    viewer, version, shown = rows.viewer, Version.of(rows.board), request.GET.get("version", "")
    if not shown.startswith(version.phase) or request.GET.get("team", "") != str(viewer.team.pk if viewer.team else ""):
        return HttpResponse(status=205)  # The whole page is outdated.
    opening = _NO_NEWS
    if shown != str(version):
        document = document_of(rows, wanted, version, may_lag=True)
        version, opening = document.version, _NO_NEWS if shown == str(document.version) else _event(document)
    if request.method == "GET":
        is_pushed = rows.is_same_for_all and _stranger(rows.board).may_see_challenge
        interest = _OpenBoard(rows.board.pk, wanted, version, is_pushed, None if viewer.team else viewer.visitor.pk)
        _open_boards.hold(request, uuid.uuid4().hex, interest, _LONGEST_STREAM * random.uniform(0.5, 1), opening)
    return HttpResponse(opening, content_type=EVENTS)


def _pass_on_news(open_boards: Mapping[str, _OpenBoard]) -> Iterator[str]:
    """Gives the streams that are to end."""
    by_board = defaultdict[int, dict[str, _OpenBoard]](dict)
    for name, one in open_boards.items():
        by_board[one.board_id][name] = one
    for board in Board.objects.filter(pk__in=list(by_board)).select_related("round__challenge", "track"):
        version = Version.of(board)
        if behind := {name: one for name, one in by_board.pop(board.pk).items() if one.version != version}:
            yield from _bring_up_to_date(board, version, behind)
    yield from (name for of_deleted_board in by_board.values() for name in of_deleted_board)
    long_ago = time.monotonic() - _LONGEST_SILENCE
    _send({name: one for name, one in open_boards.items() if one.heard_at < long_ago}, _NO_NEWS)


def _bring_up_to_date(board: Board, version: Version, behind: Mapping[str, _OpenBoard]) -> Iterator[str]:
    without_team = {one.without_team for one in behind.values()} - {None}
    members = Membership.objects.filter(challenge=board.round.challenge_id, user__in=without_team)
    newcomers, audiences = set(members.values_list("user", flat=True)), defaultdict[Wanted, dict[str, _OpenBoard]](dict)
    for name, one in behind.items():
        if one.is_pushed and one.version.phase == version.phase and one.without_team not in newcomers:
            audiences[one.wanted][name] = one
        else:
            yield name
    views: dict[object, Leaderboard] = {}  # The pages of one view share its ranking.
    for wanted, audience in sorted(audiences.items(), key=lambda item: -len(item[1])):
        if wanted.view not in views:
            views[wanted.view] = Leaderboard(_stranger(board), board, wanted.view, waits=False)
        if (latest := Version.of(board)).phase != version.phase:  # Catching up may have read the board again.
            return
        _send(audience, _event(document := document_of(views[wanted.view], wanted, latest)))
        for one in audience.values():
            one.version = document.version


def _send(audience: Mapping[str, _OpenBoard], event: bytes) -> None:
    _open_boards.send(audience, event)
    now = time.monotonic()
    for one in audience.values():
        one.heard_at = now


_open_boards = WaitingRoom(_pass_on_news, shortest_pause=0.25)
