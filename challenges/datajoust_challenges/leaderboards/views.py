from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from datajoust_challenges.base.forms import Form
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import PAGE_SIZE
from datajoust_challenges.hosting.lookups import find_board
from datajoust_challenges.leaderboards import exports, news
from datajoust_challenges.leaderboards.documents import Version, Wanted, document_of
from datajoust_challenges.leaderboards.pictures import pictures
from datajoust_challenges.leaderboards.services import BoardView, Leaderboard
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.display import drawn
from datajoust_challenges.teams.context import challenge_context, challenge_view
from datajoust_challenges.teams.viewer import Viewer


class ViewForm(Form):
    split = forms.CharField(required=False)
    by = forms.CharField(required=False)
    at = forms.DateTimeField(required=False, error_messages={"invalid": "Give the moment as 2030-01-31 18:00, in UTC."})
    search = forms.CharField(required=False, max_length=150)
    sort = forms.CharField(required=False)


def _view(request: HttpRequest) -> BoardView:
    if not request.GET.keys() & ViewForm.base_fields.keys():
        return BoardView()
    if not (form := ViewForm(request.GET)).is_valid():
        raise NotAccepted(" ".join(str(error) for errors in form.errors.values() for error in errors))
    form.cleaned_data["split"] = form.cleaned_data["split"] or None  # so that equal views share a document
    return BoardView(**form.cleaned_data)


def _opened(
    request: HttpRequest, viewer: Viewer, round_name: str, track_name: str, *, waits: bool = True
) -> dict[str, Any]:
    context = challenge_context(request, viewer, "leaderboard", round_name)
    board = find_board(context["boards"], track_name or request.GET.get("track"))
    return context | {"board": board, "rows": Leaderboard(viewer, board, _view(request), waits=waits)}


def _wanted(request: HttpRequest, rows: Leaderboard) -> Wanted:
    return Wanted(rows.view, request.GET.get("page", "1")[:20], f"{request.scheme}://{request.get_host()}")


@challenge_view()
def leaderboard(request: HttpRequest, viewer: Viewer, round_name: str = "", track_name: str = "") -> HttpResponse:
    context = _opened(request, viewer, round_name, track_name, waits=viewer.is_organizer)
    rows: Leaderboard = context["rows"]
    document = document_of(rows, _wanted(request, rows), Version.of(rows.board), may_lag=not viewer.is_organizer)
    own_team = viewer.team_among(document.teams)
    context |= {"measure": rows.version.measure, "document": document}
    context["own_team"] = own_team or (viewer.team and viewer.team.pk)
    context["own_page"] = own_team and document.teams.index(own_team) // PAGE_SIZE + 1
    return render(request, "leaderboards/board.html", context)


@challenge_view()
def board_news(request: HttpRequest, viewer: Viewer, round_name: str, track_name: str) -> HttpResponse:
    rows = _opened(request, viewer, round_name, track_name, waits=False)["rows"]
    return news.stream(request, rows, _wanted(request, rows))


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
