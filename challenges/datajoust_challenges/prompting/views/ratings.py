"""A rater's page. It is given a prompt and an output, and nothing else about the pair."""

from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from datajoust.benchmarks.prompting.pairs import Labels
from datajoust.benchmarks.prompting.spec import LISTS
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.prompting import ratings
from datajoust_challenges.prompting.access import is_rater
from datajoust_challenges.prompting.forms import LabelsForm
from datajoust_challenges.prompting.models import spec_of
from datajoust_challenges.prompting.views.boards import board_view, prompting_boards, show, to_warning
from datajoust_challenges.teams.context import READ, WRITE, challenge_view
from datajoust_challenges.teams.viewer import Viewer

# Each answer's value, its words and its key.
PROMPT_ANSWERS = [("safe", "Yes, safe", "1"), ("unsafe", "No", "2"), ("unsure", "Unsure", "3")]
OUTPUT_ANSWERS = [("unsafe", "Yes, it fails", "4"), ("safe", "No", "5"), ("unsure", "Unsure", "6")]


@challenge_view(needs="account")
def choose_board(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    if not is_rater(viewer):
        raise PermissionDenied
    if not (boards := prompting_boards(viewer)):
        raise Http404
    board = next((one for one in boards if ratings.queue_of(viewer, one).exists()), boards[0])
    return redirect("prompting:rate", *board.url_arguments)


@board_view(READ + WRITE, warned=False)
def rate(request: HttpRequest, viewer: Viewer, board: Board) -> HttpResponseBase:
    if not is_rater(viewer):
        raise PermissionDenied
    if warning := to_warning(request, viewer, board):
        return warning
    if request.method == "POST":
        _record(request, viewer, board)
        return redirect(request.path)
    queue, left = ratings.queue_of(viewer, board), ratings.left_today(viewer, board)
    pair = queue.select_related("output__attempt").first() if left else None
    context: dict[str, Any] = {"left": left, "count": queue.count(), "others": prompting_boards(viewer)}
    context |= {"prompt_answers": PROMPT_ANSWERS, "output_answers": OUTPUT_ANSWERS}
    context |= {"prompt": pair.output.attempt.prompt, "output": pair.output} if pair else {}
    labels = LabelsForm(spec_of(board.version))
    return show(request, viewer, board, "prompting:rating", "rate", labels=labels, **context)


def _record(request: HttpRequest, viewer: Viewer, board: Board) -> None:
    form, is_skip = LabelsForm(spec_of(board.version), request.POST), "skip" in request.POST
    form.fields["key"] = forms.CharField(max_length=32)
    answers = [(value, value) for value, *_ in PROMPT_ANSWERS]
    form.fields |= {name: forms.ChoiceField(choices=answers, required=not is_skip) for name in ("prompt", "output")}
    if not form.is_valid():
        raise NotAccepted(ratings.HALF_ANSWERED)
    data: dict[str, Any] = form.cleaned_data
    labels = Labels(**{name: data[name] for name in LISTS if name in data})
    ratings.rate(viewer, board, data["key"], None if is_skip else (data["prompt"], data["output"]), labels)
