from typing import Any, Literal

from django.http import HttpRequest, HttpResponseBase
from ninja import Query
from pydantic import Field

from datajoust.client import records
from datajoust_challenges.api.routes import Confirmed, Line, Name, Router
from datajoust_challenges.console import results
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.leaderboards.api import LeaderboardQuery
from datajoust_challenges.leaderboards.standings import RankChange, rank_changes
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.services import rescores
from datajoust_challenges.teams.context import BoardQuery, organizer_for

router = Router("Rescoring and exports")
ExportName = Literal["standings.csv", "standings.json", "submissions.csv", "submissions.json"]


class SwitchRequest(Confirmed):
    version: Line = Field(description="The `pending_version` that you previewed.")


def _state(board: Board) -> records.RescoringInfo:
    progress = rescores.progress(board)
    return records.RescoringInfo(
        version=board.version.sha256,
        pending_version=board.pending_version.sha256 if board.pending_version else None,
        latest_version=(board.track.latest or board.version).sha256,
        can_switch=board.pending_version is not None and progress.can_switch,
        **{name: getattr(progress, name) for name in ("total", "done", "failed", "rejected")},
    )


@router.route("GET", "/challenges/{challenge}/rescoring")
def get_rescoring(request: HttpRequest, challenge: Name, query: Query[BoardQuery]) -> records.RescoringInfo:
    return _state(query.board(organizer_for(request, challenge)))


@router.route("POST", "/challenges/{challenge}/rescoring")
def start_rescoring(request: HttpRequest, challenge: Name, query: Query[BoardQuery]) -> records.RescoringInfo:
    """Score the board's submissions against the track's current version, in the background."""
    board = query.board(viewer := organizer_for(request, challenge))
    if board.pending_version != board.track.latest:
        rescores.start(viewer.person, board)
    return _state(board)


@router.route("DELETE", "/challenges/{challenge}/rescoring")
def abandon_rescoring(request: HttpRequest, challenge: Name, query: Query[BoardQuery]) -> records.RescoringInfo:
    """The version is discarded too, unless another board uses it."""
    board = query.board(viewer := organizer_for(request, challenge))
    rescores.abandon(viewer.person, board)
    return _state(board)


@router.route("GET", "/challenges/{challenge}/rescoring/changes")
def list_rank_changes(
    request: HttpRequest, challenge: Name, query: Query[LeaderboardQuery]
) -> records.Page[records.RankChange]:
    def described(change: RankChange) -> records.RankChange:
        sides: dict[str, Any] = {}
        for side, row in {"old": change.old, "new": change.new}.items():
            sides[f"{side}_rank"] = row.rank if row and not row.is_baseline else None
            sides[f"{side}_score"] = row.score if row else None
        return records.RankChange(team=change.row.team, baseline=change.row.is_baseline, **sides)

    board = query.board(viewer := organizer_for(request, challenge))
    return query.page(rank_changes(board, visibility.board_split(viewer, board, query.split)), described)


@router.route("POST", "/challenges/{challenge}/rescoring/switch")
def switch_version(
    request: HttpRequest, challenge: Name, query: Query[BoardQuery], body: SwitchRequest
) -> records.RescoringInfo:
    board = query.board(viewer := organizer_for(request, challenge))
    if board.version.sha256 != body.version:
        rescores.switch(viewer.person, board, body.version, body.confirmed)
    return _state(board)


@router.route("GET", "/challenges/{challenge}/exports/{name}")
def export(request: HttpRequest, challenge: Name, name: ExportName) -> HttpResponseBase:
    """With private scores. The `ETag` is the file's SHA-256. Each download is in the audit log."""
    viewer = organizer_for(request, challenge)
    what, kind = name.split(".")
    if what == "standings":
        return results.standings_file(viewer, kind)
    return results.submissions_file(viewer, kind, results.all_evaluations(viewer))
