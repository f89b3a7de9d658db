from pathlib import PurePosixPath
from typing import Any

from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from datajoust_challenges.base import blobs
from datajoust_challenges.hosting.lookups import boards_of, find_board, find_round
from datajoust_challenges.hosting.models import Board, Challenge
from datajoust_challenges.mail.notices import show_notices
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.teams.context import challenge_context, challenge_view
from datajoust_challenges.teams.models import Invitation
from datajoust_challenges.teams.viewer import Viewer, listed_challenges


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    show_notices(request)
    listed, invitations = listed_challenges(request.user), Invitation.objects.none()
    if request.user.is_authenticated:
        visible = Q(team__challenge__in=listed) | Q(team__challenge__state=Challenge.State.UNLISTED)
        invitations = request.user.invitations.filter(visible)
    teams = Count("teams", filter=Q(teams__is_baseline=False, teams__is_trial=False, teams__merged_into=None))
    context: dict[str, Any] = {"invitations": invitations.select_related("team__challenge"), "open": [], "others": []}
    context["archived"] = []
    for challenge in listed.annotate(team_count=teams).prefetch_related("rounds__boards__version"):
        round_ = challenge.current_round()
        titles = [board.version.scorer.benchmark.title for board in round_.boards.all()]
        card = {"challenge": challenge, "round": round_, "benchmarks": sorted(set(titles)), "tracks": len(titles)}
        context["archived" if challenge.is_archived else "open" if round_.is_open else "others"].append(card)
    return render(request, "catalog/home.html", context)


def _download_name(path: str) -> str:
    """Tasks often keep files of one name in different folders, which must not collide once downloaded."""
    return path.removeprefix("data/").replace("/", "-")


def _described(board: Board) -> dict[str, Any]:
    scorer, source = board.version.scorer, source_of(board.version)
    files = [
        {"path": path, "name": _download_name(path), "size": board.version.files[path]["size"]}
        for path in scorer.files.visible
    ]
    return {"board": board, "scorer": scorer, "files": files, "sample": source.sample(board), "source": source}


@challenge_view()
def challenge_page(request: HttpRequest, viewer: Viewer, tab: str) -> HttpResponse:
    show_notices(request)
    context = challenge_context(request, viewer, tab)
    first, site = context["boards"][0], f"{request.scheme}://{request.get_host()}"
    options = f"--track {first.track.name}" + (f" --round {first.round.name}" if context["round_query"] else "")
    context |= {
        "text": viewer.challenge.page(tab),
        "tracks": (tracks := [_described(board) for board in context["boards"]]),
        "sources": [track["source"] for track in tracks],
        "announcements": viewer.challenge.announcements.all(),
        "commands": source_of(first.version).first_commands(viewer.challenge.name, options, site),
        "may_see_round": viewer.may_see_round(context["round"]),
    }
    return render(request, f"catalog/{tab}.html", context)


def _opened_board(viewer: Viewer, round_name: str, track_name: str) -> Board:
    round_ = find_round(viewer.challenge, round_name)
    if not viewer.may_see_round(round_):
        raise Http404
    return find_board(boards_of(round_), track_name)


@challenge_view()
def data_file(request: HttpRequest, viewer: Viewer, round_name: str, track_name: str, path: str) -> HttpResponseBase:
    version = _opened_board(viewer, round_name, track_name).version
    if not viewer.may_take_data:
        return redirect("join", viewer.challenge.name)
    if path not in version.scorer.files.visible:
        raise Http404
    return blobs.download(request, version.files[path]["sha256"], _download_name(path))


@challenge_view()
def sample(request: HttpRequest, viewer: Viewer, round_name: str, track_name: str) -> HttpResponseBase:
    board = _opened_board(viewer, round_name, track_name)
    submission = source_of(board.version).sample(board)
    if not viewer.may_take_data:
        return redirect("join", viewer.challenge.name)
    if submission is None:
        raise Http404
    ending = PurePosixPath(submission.file_name).suffix
    return blobs.download(request, submission.sha256, f"sample-{track_name}{ending}")
