from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from datajoust_challenges.base.forms import Form
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import PAGE_SIZE, wants_fragment
from datajoust_challenges.hosting.lookups import find_board
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs.models import UNFINISHED
from datajoust_challenges.leaderboards import exports
from datajoust_challenges.leaderboards.pages import shared_page
from datajoust_challenges.leaderboards.pictures import pictures
from datajoust_challenges.leaderboards.services import BoardView, Leaderboard
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.display import drawn
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.submissions.ranking import reviews
from datajoust_challenges.teams.context import challenge_context, challenge_view
from datajoust_challenges.teams.viewer import Viewer


class ViewForm(Form):
    split = forms.CharField(required=False)
    by = forms.CharField(required=False)
    at = forms.DateTimeField(required=False, error_messages={"invalid": "Give the moment as 2030-01-31 18:00, in UTC."})
    search = forms.CharField(required=False, max_length=150)
    sort = forms.CharField(required=False)


def _unscored(board: Board) -> QuerySet[Evaluation]:
    waiting = Evaluation.objects.filter(submission__board=board, is_current=True, state__in=UNFINISHED)
    return waiting.filter(submission__team__is_trial=False).exclude(submission__in=reviews.outcomes.entered())


def _opened(request: HttpRequest, viewer: Viewer, round_name: str, track_name: str) -> dict[str, Any]:
    context = challenge_context(request, viewer, "leaderboard", round_name)
    board = find_board(context["boards"], track_name or request.GET.get("track"))
    if not (form := ViewForm(request.GET)).is_valid():
        raise NotAccepted(" ".join(str(error) for errors in form.errors.values() for error in errors))
    return context | {"board": board, "rows": Leaderboard(viewer, board, BoardView(**form.cleaned_data))}


@challenge_view()
def leaderboard(request: HttpRequest, viewer: Viewer, round_name: str = "", track_name: str = "") -> HttpResponse:
    context = _opened(request, viewer, round_name, track_name)
    rows: Leaderboard = context["rows"]
    board, is_live = rows.board, rows.view.at is None
    unscored = _unscored(board).count() if board.round.has_closed and is_live else 0
    phase = f"{board.round.has_opened:d}{board.round.has_closed:d}{board.round.is_revealed:d}{board.version_id}"

    def mark_of(rows: Leaderboard) -> str:
        return f"{phase}-{rows.board.placed_at.timestamp()}-{unscored}"

    if wants_fragment(request) and (seen := request.GET.get("shown")):
        if seen == mark_of(rows):
            return HttpResponse(status=204)
        if not seen.startswith(f"{phase}-"):  # What is around the table changes too.
            return HttpResponse(headers={"HX-Refresh": "true"})
    shared = shared_page(request, rows, phase)
    address = request.build_absolute_uri(exports.permanent_path(shared.rows))
    context |= {"measure": rows.version.measure, "shown": mark_of(shared.rows), "unscored": unscored}
    context |= {"address": address, "citation": exports.citation(shared.rows, address)}
    live = shared.drawn(request, viewer, context)
    if wants_fragment(request):
        return HttpResponse(live)
    own = shared.rows.position_of(viewer.team_among(shared.rows.ranking.rank_of))
    context |= {"live": live, "page": shared.page, "own_page": None if own is None else own // PAGE_SIZE + 1}
    return render(request, "leaderboards/board.html", context)


@challenge_view()
def board_pictures(request: HttpRequest, viewer: Viewer, round_name: str, track_name: str) -> HttpResponse:
    context = _opened(request, viewer, round_name, track_name)
    rows = context["rows"] = Leaderboard(viewer, context["board"], BoardView(split=context["rows"].split))
    is_sealed = not visibility.sees_sealed(viewer, rows.board, rows.version)
    context |= {"details": drawn(pictures(rows)), "is_sealed": is_sealed}
    return render(request, "leaderboards/pictures.html", context)


@challenge_view()
def download(request: HttpRequest, viewer: Viewer, round_name: str, track_name: str, kind: str) -> HttpResponse:
    return exports.download(_opened(request, viewer, round_name, track_name)["rows"], kind)
