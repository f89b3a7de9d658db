"""The final results, for whoever may see the challenge and, once they are public, for anyone."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from datajoust_challenges.archives import publicity
from datajoust_challenges.archives.bundles import site_of
from datajoust_challenges.archives.forms import ReleaseForm
from datajoust_challenges.archives.models import Release
from datajoust_challenges.archives.reporting.boards import ResultTable, file_name_of, final_boards, tables_of
from datajoust_challenges.archives.reporting.pages import board_context, open_releases
from datajoust_challenges.base import blobs
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import page_of, report
from datajoust_challenges.hosting.lookups import challenge_named
from datajoust_challenges.teams.context import WRITE, challenge_context, challenge_view, turn_away, viewer_of
from datajoust_challenges.teams.viewer import Viewer

View = Callable[..., HttpResponseBase]

_LICENCE_RULE = "A licence's name is one line of at most 100 characters."


def _results_view(view: View) -> View:
    @require_safe
    @wraps(view)
    def guarded(request: HttpRequest, challenge_name: str, **arguments: Any) -> HttpResponseBase:
        if (challenge := challenge_named(challenge_name)) is None:
            raise Http404
        viewer = viewer_of(request, challenge)
        if not (challenge.shows_results_to_strangers or viewer.may_see_challenge):
            return turn_away(request)
        return view(request, viewer, **arguments)

    return guarded


def _link_to(table: ResultTable) -> str:
    query = {"split": table.view.split, **({"by": table.view.by} if table.view.by else {})}
    return f"{reverse('board-results', args=table.board.url_arguments)}?{urlencode(query)}"


@_results_view
def results(request: HttpRequest, viewer: Viewer, round_name: str = "", track_name: str = "") -> HttpResponse:
    challenge, boards = viewer.challenge, final_boards(viewer.challenge)
    context: dict[str, Any] = {"challenge": challenge, "frame": "archives/frame.html"}
    if viewer.may_see_challenge:  # Only then do its tabs lead anywhere.
        context = challenge_context(request, viewer, "results") | {"frame": "hosting/challenge.html"}
    if not boards and not round_name:
        return render(request, "archives/results.html", context)
    wanted = round_name or boards[-1].round.name
    board = next((one for one in boards if one.round.name == wanted and track_name in ("", one.track.name)), None)
    split, by = request.GET.get("split"), request.GET.get("by", "")
    tables = tables_of(board) if board else []
    if not (table := next((one for one in tables if split in (None, one.view.split) and one.view.by == by), None)):
        raise Http404

    def link_to_entry(release: Release) -> str:
        return reverse("released-entry", args=[challenge.name, release.submission_id])

    page = page_of(request, table.leaderboard)
    context |= board_context(table, list(page), site_of(request), _link_to, link_to_entry)
    context |= {"page": page, "final_boards": boards}
    if not viewer.organizes and (entries := publicity.final_entries(viewer)):
        released = Release.objects.filter(submission__team__in=viewer.teams)
        context |= {"own": entries, "released": released, "form": ReleaseForm(None, viewer)}
        context["has_unreleased"] = released.filter(submission__in=entries).count() < len(entries)
    return render(request, "archives/results.html", context)


@_results_view
def released_entry(request: HttpRequest, viewer: Viewer, submission_id: int) -> HttpResponseBase:
    sent = get_object_or_404(open_releases(viewer.challenge), submission=submission_id).submission
    # An object store's Last-Modified header tells when the file was handed in.
    return blobs.download(request, sent.sha256, file_name_of(sent), sent.stored_in, may_link=viewer.may_see_challenge)


@challenge_view(WRITE, needs="account")
def release(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if "withdraw" in request.POST:
        report(request, publicity.withdraw_entries(viewer), "Your entries are no longer released.")
    elif (form := ReleaseForm(request.POST, viewer)).attempt(
        lambda data: publicity.release_entries(viewer, data["licence"])
    ):
        report(request, form.outcome, "Your entries are released.")
    else:
        raise NotAccepted(" ".join(map(str, form.non_field_errors())) or _LICENCE_RULE)
    return redirect("results", viewer.challenge.name)
