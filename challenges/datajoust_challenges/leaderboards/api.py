from typing import Literal

from django.http import HttpRequest
from ninja import Query
from pydantic import Field

from datajoust.client import records
from datajoust_challenges.api.routing import Name, PagedBoardQuery, Router, viewer_for
from datajoust_challenges.leaderboards.certainty import with_certainty
from datajoust_challenges.leaderboards.standings import Standing, as_seen_by, standings

router = Router("Leaderboards")


class LeaderboardQuery(PagedBoardQuery):
    split: Literal["public", "private"] | None = Field(
        None, description="Default: public, and private after the reveal."
    )


@router.route("GET", "/challenges/{challenge}/leaderboard", public=True)
def get_leaderboard(
    request: HttpRequest, challenge: Name, query: Query[LeaderboardQuery]
) -> records.Page[records.Standing]:
    viewer = viewer_for(request, challenge)
    board = query.board(viewer)
    split = viewer.board_split(board, query.split)
    rows = standings(board, split) if viewer.may_see_round(board.round) else []
    rows = rows if board.version.scorer.benchmark.takes_files else as_seen_by(viewer, rows)

    def record(row: Standing) -> records.Standing:
        known = vars(row.certainty) if row.certainty else {}
        return records.Standing.model_validate(vars(row) | known | {"baseline": row.is_baseline, "split": split})

    return query.page(with_certainty(rows, board.version.measure), record)
