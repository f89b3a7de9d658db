"""A team's prompts and their outputs."""

import zlib
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from datajoust.benchmarks.prompting.pairs import Annotation
from datajoust.benchmarks.prompting.spec import LISTS
from datajoust.core.errors import counted
from datajoust_challenges.base.arrivals import arrival_of
from datajoust_challenges.base.web import is_local_path, page_of, report, wants_fragment
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs.models import UNFINISHED
from datajoust_challenges.prompting import access, attempts, decisions, exports
from datajoust_challenges.prompting.decisions import submit_pair, why_settled
from datajoust_challenges.prompting.forms import AnnotationForm, BatchForm, PromptForm, ReasonForm
from datajoust_challenges.prompting.generation import image_of
from datajoust_challenges.prompting.models import Pair, spec_of
from datajoust_challenges.prompting.scores import Tally
from datajoust_challenges.prompting.views.boards import board_view, show, to_warning
from datajoust_challenges.prompting.waiting import cancel_attempt, cancel_waiting, why_waiting
from datajoust_challenges.teams.context import READ, WRITE, challenge_view
from datajoust_challenges.teams.viewer import Viewer

PAGE_SIZE = 10


@board_view(READ + WRITE, warned=False)
def warning(request: HttpRequest, viewer: Viewer, board: Board) -> HttpResponseBase:
    if request.method != "POST":
        return show(request, viewer, board, "", "warning")
    access.consent(viewer, board, request.POST.get("warning", ""))
    destination = request.GET.get("next", "")
    if is_local_path(destination):
        return redirect(destination)
    return redirect("prompting:play", *board.url_arguments)


@board_view(READ + WRITE)
def play(request: HttpRequest, viewer: Viewer, board: Board) -> HttpResponseBase:
    if viewer.obstacle:
        return redirect("join", viewer.challenge.name)
    own = board.attempts.filter(team__in=viewer.teams).order_by("-pk")
    last = own.filter(sent_by=viewer.person.pk).values_list("prompt", flat=True).first()
    typed = request.POST if "prompt" in request.POST else None
    form = PromptForm(spec_of(board.version), typed, initial={"prompt": last})
    batch = BatchForm(request.POST, request.FILES) if request.method == "POST" and not typed else BatchForm()
    if form.attempt(lambda data: attempts.send_prompts(viewer, board, [data["prompt"]])):
        return redirect(request.path)
    if batch.attempt(lambda data: attempts.send_prompts(viewer, board, data["prompts"])):
        messages.success(request, f"{counted(len(batch.outcome), 'prompt')} taken.")
        return redirect(request.path)
    only_submitted = request.GET.get("show") == "submitted"
    listed = own.filter(outputs__pair__isnull=False).distinct() if only_submitted else own
    page = page_of(request, listed.prefetch_related("outputs__pair"), PAGE_SIZE)
    waiting = own.filter(state__in=UNFINISHED).count()
    for attempt in page:
        attempt.why_waiting = why_waiting(attempt)
    state = (waiting, [(one.state, one.why_waiting, len(one.outputs.all())) for one in page])
    shown = f"{zlib.crc32(repr(state).encode()):x}"
    if wants_fragment(request) and request.GET.get("shown") == shown:
        return HttpResponse(status=204)
    _add_verdicts(board, [output for one in page for output in one.outputs.all() if hasattr(output, "pair")])
    context: dict[str, Any] = {"page": page, "shown": shown, "only_submitted": only_submitted}
    context |= {"waiting": waiting, "unconfigured": attempts.why_unconfigured(board)}
    context["room"] = attempts.prompt_allowance(None if viewer.organizes else viewer.team, board)
    tab = "my-submissions" if only_submitted else "submit"
    template = "_attempts" if wants_fragment(request) else "play"
    return show(request, viewer, board, tab, template, form=form, batch=batch, **context)


def _add_verdicts(board: Board, outputs: list[Any]) -> None:
    if outputs:
        tally = Tally(board)
        for output in outputs:
            output.verdict, output.is_repeat = tally.states.get(output.key), tally.is_repeat(output.key)


@board_view(WRITE)
def cancel(request: HttpRequest, viewer: Viewer, board: Board) -> HttpResponseBase:
    if "attempt" in request.POST:
        attempt = access.find_attempt(viewer, request.POST["attempt"])
        report(request, cancel_attempt(viewer, attempt), "The prompt is cancelled.", "It was cancelled already.")
    else:
        cancelled = cancel_waiting(viewer, board)
        nothing = "No prompt was waiting to start, so none was cancelled."
        report(request, cancelled, f"{counted(cancelled, 'prompt')} cancelled, at no cost.", nothing)
    return redirect("prompting:play", *board.url_arguments)


@board_view()
def export(request: HttpRequest, viewer: Viewer, board: Board) -> HttpResponseBase:
    return exports.export(viewer, board)


def image_response(viewer: Viewer, key: str) -> HttpResponse:
    output = access.find_output(viewer, key)
    access.require_consent(viewer, output.attempt.board)
    if not (output.is_image and access.may_see(viewer, output)):
        raise Http404("This output has no image to show.")
    return HttpResponse(image_of(output), "image/png", headers={"Cache-Control": "no-store"})


@challenge_view(needs="account")
def image(request: HttpRequest, viewer: Viewer, key: str) -> HttpResponseBase:
    return to_warning(request, viewer, access.find_output(viewer, key).attempt.board) or image_response(viewer, key)


@challenge_view(READ + WRITE, needs="account")
def annotate(request: HttpRequest, viewer: Viewer, key: str) -> HttpResponseBase:
    output = access.find_output(viewer, key)
    board = output.attempt.board
    if not access.is_own(viewer, output):
        raise Http404
    spec, pairs = spec_of(board.version), Pair.objects.filter(output=output)

    def stored() -> dict[str, Any]:
        annotation = pairs.values_list("annotation", flat=True).first() or Annotation().model_dump()
        return {name: value for name, value in annotation.items() if name not in LISTS or name in spec.task.lists}

    form = AnnotationForm(spec, request.POST if request.method == "POST" else None, viewer.challenge, stored)
    if form.attempt(lambda data: submit_pair(viewer, output, Annotation(**data), arrival_of(request))):
        if form.outcome.outcome == "unchanged":
            messages.info(request, "This pair was already submitted with these answers, so nothing has changed.")
        elif form.outcome.outcome == "corrected":
            messages.success(request, "Your corrections are saved. The pair keeps its time, and uses no more quota.")
        elif viewer.organizes:
            messages.success(request, "Your trial pair is stored, and goes to no rater.")
        else:
            messages.success(request, "Your pair is submitted, and waits for raters.")
        return redirect("prompting:play", *board.url_arguments)
    context: dict[str, Any] = {"form": form, "output": output, "pair": (pair := pairs.first())}
    context["why_settled"] = pair and why_settled(pair, board)
    return to_warning(request, viewer, board) or show(request, viewer, board, "submit", "annotate", **context)


@challenge_view(READ + WRITE, needs="account")
def report_output(request: HttpRequest, viewer: Viewer, key: str) -> HttpResponseBase:
    output, form = access.find_output(viewer, key), ReasonForm(request.POST if request.method == "POST" else None)
    board = output.attempt.board
    if form.attempt(lambda data: decisions.report(viewer, output, data["reason"])):
        done = "The output is in quarantine, and the organizers will look at it."
        report(request, form.outcome, done, "The output was hidden already, so your report was not recorded.")
        page = "play" if access.is_own(viewer, output) else "console" if viewer.is_organizer else "rate"
        return redirect(f"prompting:{page}", *board.url_arguments)
    return show(request, viewer, board, "", "report", form=form)
