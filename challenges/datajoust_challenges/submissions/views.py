from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.db.models import F, OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from datajoust_challenges import blobs
from datajoust_challenges.hosting.context import challenge_context, find_board, find_challenge
from datajoust_challenges.submissions import intake
from datajoust_challenges.submissions.baselines import sample_submission
from datajoust_challenges.submissions.forms import SubmitForm
from datajoust_challenges.submissions.models import Evaluation, Score, Submission
from datajoust_challenges.submissions.presenting import present
from datajoust_challenges.submissions.visibility import Viewer
from datajoust_challenges.web import page_of, wants_fragment


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def submit(request: HttpRequest, challenge_name: str) -> HttpResponse:
    context = challenge_context(request, find_challenge(challenge_name), "submit")
    board = find_board(context["boards"], request.GET.get("track"))
    form = SubmitForm(request.POST, request.FILES) if request.method == "POST" else SubmitForm()
    if form.is_valid():
        try:
            return redirect(intake.submit(request.user, board, form.cleaned_data["upload"]))
        except intake.NotAccepted as refusal:
            form.add_error(None, str(refusal))
    scorer = board.version.scorer
    context |= {
        "board": board,
        "form": form,
        "instructions": scorer.benchmark.instructions(scorer.spec),
        "sample": sample_submission(board),
    }
    return render(request, "submissions/submit.html", context, status=400 if form.errors else 200)


@login_required
@require_safe
def my_submissions(request: HttpRequest, challenge_name: str) -> HttpResponse:
    challenge = find_challenge(challenge_name)
    viewer = Viewer(request.user, challenge)
    public = Score.objects.filter(evaluation=OuterRef("pk"), split="public")
    evaluations = (
        Evaluation.objects.filter(submission__team=viewer.team, version=F("submission__board__version"))
        .annotate(score=Subquery(public.values("value")))
        .select_related("submission__team", "submission__board__round", "submission__board__track")
        .prefetch_related("version")
        .order_by("-submission__received_at", "-pk")
    )
    page = page_of(request, evaluations)
    for evaluation in page:
        if "public" not in viewer.splits(evaluation.submission.board.round, evaluation.submission):
            evaluation.score = None
    context = challenge_context(request, challenge, "my-submissions")
    context |= {"page": page, "waiting": any(not evaluation.is_finished for evaluation in page)}
    return render(request, f"submissions/{'_list' if wants_fragment(request) else 'list'}.html", context)


def _find(request: HttpRequest, submission_id: int) -> tuple[Submission, Viewer | None]:
    """The submission, and its viewer unless they must sign in first."""
    related = ("team", "submitted_by", "board__round__challenge", "board__track", "board__version")
    submission = get_object_or_404(Submission.objects.select_related(*related), pk=submission_id)
    viewer = Viewer(request.user, submission.board.round.challenge)
    if viewer.may_open(submission):
        return submission, viewer
    if request.user.is_authenticated:
        raise Http404
    return submission, None


@require_safe
def submission_page(request: HttpRequest, submission_id: int) -> HttpResponse:
    submission, viewer = _find(request, submission_id)
    if viewer is None:
        return redirect_to_login(request.get_full_path())
    board, scorer = submission.board, submission.board.version.scorer
    evaluation = get_object_or_404(submission.evaluations, version=board.version)
    if wants_fragment(request) and request.GET.get("shown") == evaluation.state:
        return HttpResponse(status=204)
    results = viewer.results(evaluation)
    context = challenge_context(request, viewer.challenge, "my-submissions", board.round.name)
    context |= {"submission": submission, "evaluation": evaluation, "board": board, "splits": list(results)}
    if results:
        chosen = next((split for split in results if split == request.GET.get("split")), next(iter(results)))
        task_order = [task.name for task in scorer.spec.tasks]
        context |= present(results[chosen], scorer.benchmark.measures(scorer.spec), task_order)
        context["private_is_hidden"] = "private" in scorer.splits and "private" not in results
    return render(request, f"submissions/{'_outcome' if wants_fragment(request) else 'detail'}.html", context)


@require_safe
def submission_file(request: HttpRequest, submission_id: int) -> HttpResponseBase:
    submission, viewer = _find(request, submission_id)
    if viewer is None:
        return redirect_to_login(request.get_full_path())
    return blobs.download(submission.sha256, submission.file_name)
