from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from datajoust_challenges.hosting.context import challenge_context, challenge_view, find_board
from datajoust_challenges.jobs.models import UNFINISHED
from datajoust_challenges.leaderboards.certainty import with_certainty
from datajoust_challenges.leaderboards.standings import as_seen_by, rated_standings, standings
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.submissions.visibility import Viewer
from datajoust_challenges.web import page_of, wants_fragment


@challenge_view()
def leaderboard(request: HttpRequest, viewer: Viewer, round_name: str = "", track_name: str = "") -> HttpResponse:
    context = challenge_context(request, viewer, "leaderboard", round_name)
    board = find_board(context["boards"], track_name or request.GET.get("track"))
    splits, split = viewer.board_splits(board), viewer.board_split(board, request.GET.get("split"))
    if not board.version.scorer.benchmark.takes_files:
        return _rated(request, viewer, context | {"board": board})
    rows = with_certainty(standings(board, split) if viewer.may_see_round(board.round) else [], board.version.measure)
    page = page_of(request, rows)
    ends = [end for row in page if row.certainty for end in row.certainty.interval]
    context |= {
        "scale": (min(ends), max(ends)) if ends else None,
        "leaders": sum(bool(row.certainty and row.certainty.may_lead) for row in rows),
        "board": board,
        "measure": board.version.measure,
        "is_closed": board.version.scorer.spec.is_closed,
        "split": split,
        "splits": splits,
        "page": page,
        "own_teams": {team.pk for team in viewer.teams},
        "unscored": Evaluation.objects.filter(submission__board=board, is_current=True, state__in=UNFINISHED).count()
        if board.round.has_closed
        else 0,
    }
    return render(request, f"leaderboards/{'_table' if wants_fragment(request) else 'board'}.html", context)


def _rated(request: HttpRequest, viewer: Viewer, context: dict[str, Any]) -> HttpResponse:
    board, by = context["board"], "creativity" if request.GET.get("by") == "creativity" else "fooling"
    rows = as_seen_by(viewer, rated_standings(board, board.version, by)) if viewer.may_see_round(board.round) else []
    context |= {"by": by, "page": page_of(request, rows), "own_teams": {team.pk for team in viewer.teams}}
    context["has_judge"] = board.version.scorer.spec.judge is not None
    return render(request, f"leaderboards/{'_rated_table' if wants_fragment(request) else 'rated'}.html", context)
