from datetime import datetime
from typing import Annotated, Literal

from django.http import HttpRequest
from ninja import Query
from pydantic import AwareDatetime, Field

from datajoust.client import records
from datajoust_challenges.api.routes import Line, Name, Router
from datajoust_challenges.leaderboards.exports import as_record
from datajoust_challenges.leaderboards.services import SORTS, BoardView, Leaderboard
from datajoust_challenges.teams.context import PagedBoardQuery, viewer_for

router = Router("Leaderboards")


class LeaderboardQuery(PagedBoardQuery):
    split: Literal["public", "private"] | None = Field(
        None, description="Default: public, and private after the reveal."
    )


class ViewQuery(LeaderboardQuery):
    by: str = Field(
        "", pattern=r"^\w*$", max_length=32, description="Another ranking that the track has, such as `cost_usd`."
    )
    at: Annotated[datetime, AwareDatetime] | None = Field(None, description="The board as it stood at this moment.")
    search: Annotated[Line, Field(max_length=150)] = Field("", description="Part of a team's or a method's name.")
    sort: str = Field("", pattern=f"^(-?(rank|{'|'.join(SORTS)}))?$", description="It changes no rank.")


@router.route("GET", "/challenges/{challenge}/leaderboard", public=True)
def get_leaderboard(request: HttpRequest, challenge: Name, query: Query[ViewQuery]) -> records.Page[records.Standing]:
    viewer = viewer_for(request, challenge)
    rows = Leaderboard(
        viewer, query.board(viewer), BoardView(query.split, query.by, query.at, query.search, query.sort)
    )
    shown = rows[query.offset : query.offset + query.limit]
    return records.Page(items=[as_record(rows, row) for row in shown], count=len(rows))
