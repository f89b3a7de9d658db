from itertools import groupby

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.cache import get_conditional_response

from datajoust.scoring.roles import Picker
from datajoust_challenges.base.web import wants_fragment
from datajoust_challenges.browsing import media
from datajoust_challenges.browsing.galleries import Gallery, galleries_of, galleries_picked_from, picks_of
from datajoust_challenges.browsing.tiles import Shown, browser, tiles
from datajoust_challenges.hosting.lookups import boards_of, find_board, find_round
from datajoust_challenges.submissions.models import Submission
from datajoust_challenges.teams.context import challenge_context, challenge_view, turn_away
from datajoust_challenges.teams.viewer import Viewer

TILES_IN_PREVIEW = 16


def _gallery(viewer: Viewer, round_name: str, track_name: str, task_name: str, set_name: str) -> Gallery:
    if viewer.may_see_round(round_ := find_round(viewer.challenge, round_name)):
        for gallery in galleries_of(find_board(boards_of(round_), track_name)):
            if (gallery.task, gallery.name) == (task_name, set_name):
                return gallery
    raise Http404


@challenge_view()
def browse(request: HttpRequest, viewer: Viewer, **names: str) -> HttpResponse:
    gallery = _gallery(viewer, **names)
    if not viewer.may_take_data:
        return redirect("join", viewer.challenge.name)
    galleries = galleries_of(gallery.board)
    context = challenge_context(request, viewer, "data", gallery.board.round.name) | {
        "tasks": [next(sets) for _, sets in groupby(galleries, lambda one: one.task)],
        "sets": [one for one in galleries if one.task == gallery.task],
    }
    everything = Shown.of(gallery, np.arange(len(gallery.rows)))
    return render(request, "browsing/browse.html", context | browser(request, gallery, everything))


@challenge_view()
def row_media(request: HttpRequest, viewer: Viewer, row: int, **names: str) -> HttpResponse:
    gallery = _gallery(viewer, **names)
    if not viewer.may_take_data or row >= len(gallery.rows):
        raise Http404
    tag = '"' + "-".join(gallery.sha256(name)[:16] for name in gallery.files.names) + '"'
    if unchanged := get_conditional_response(request, etag=tag):
        return unchanged
    if (found := gallery.preview(row)) is None:
        raise Http404
    return media.serve(request, found, tag)


@challenge_view()
def picked(request: HttpRequest, viewer: Viewer, submission_id: int) -> HttpResponseBase:
    """A page, or with `preview` the first few, for the submission's own page."""
    submission = get_object_or_404(Submission, pk=submission_id, board__round__challenge=viewer.challenge)
    if not (galleries := galleries_picked_from(viewer, submission, request.GET.get("split", ""))):
        return turn_away(request)
    picks, picker = picks_of(submission), submission.board.version.scorer.benchmark.role(Picker)
    assert picker
    tasks = [one for one in galleries if one.task in picks]
    context = challenge_context(request, viewer, "data", submission.board.round.name)
    context |= {"submission": submission, "title": picker.title, "tasks": tasks}
    is_preview = wants_fragment(request) and "preview" in request.GET
    if tasks:
        gallery = next((one for one in tasks if one.task == request.GET.get("task")), tasks[0])
        shown = Shown.of(gallery, picks[gallery.task].rows, picks[gallery.task].labels)
        context |= {"gallery": gallery, "count": len(shown), "is_ranking": picks[gallery.task].is_ranking}
        context |= (
            {"tiles": tiles(gallery, shown[:TILES_IN_PREVIEW])} if is_preview else browser(request, gallery, shown)
        )
    return render(request, f"browsing/{'_preview' if is_preview else 'picked'}.html", context)
