"""One output: its image, submitting it, and reporting it."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from datajoust.benchmarks.prompting.pairs import Annotation
from datajoust_challenges.hosting.context import READ, WRITE, challenge_view
from datajoust_challenges.prompting import access, care
from datajoust_challenges.prompting.forms import AnnotationForm, ReasonForm
from datajoust_challenges.prompting.generating import image_of
from datajoust_challenges.prompting.models import spec_of
from datajoust_challenges.prompting.submitting import submit_pair
from datajoust_challenges.prompting.views.boards import board_context, to_warning
from datajoust_challenges.submissions.visibility import Viewer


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
    form = AnnotationForm(spec_of(board.version), request.POST if request.method == "POST" else None)
    if form.attempt(lambda data: submit_pair(viewer, output, Annotation(**data))):
        messages.success(
            request,
            "Your trial pair is stored, and goes to no rater."
            if viewer.organizes
            else "Your pair is submitted, and waits for raters.",
        )
        return redirect("prompting:play", *board.url_arguments)
    context = board_context(request, viewer, board, "submit") | {"form": form, "output": output}
    return to_warning(request, viewer, board) or render(
        request, "prompting/annotate.html", context, status=400 if form.errors else 200
    )


@challenge_view(READ + WRITE, needs="account")
def report(request: HttpRequest, viewer: Viewer, key: str) -> HttpResponseBase:
    output, form = access.find_output(viewer, key), ReasonForm(request.POST if request.method == "POST" else None)
    board = output.attempt.board
    if form.attempt(lambda data: care.report(viewer, output, data["reason"])):
        messages.success(request, "The output is in quarantine, and the organizers will look at it.")
        page = "play" if access.is_own(viewer, output) else "console" if viewer.is_organizer else "rate"
        return redirect(f"prompting:{page}", *board.url_arguments)
    context = board_context(request, viewer, board, "") | {"form": form}
    return render(request, "prompting/report.html", context, status=400 if form.errors else 200)
