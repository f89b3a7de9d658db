import re
import zlib
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from datajoust.resampling.comparison import tables as comparison_tables
from datajoust.resampling.comparison import verdict
from datajoust.results import SPLITS, Split
from datajoust.results.overlays import overlaid
from datajoust.scoring.roles import overlap_title
from datajoust_challenges.base import blobs
from datajoust_challenges.base.arrivals import arrival_of
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import page_of, report, wants_fragment
from datajoust_challenges.hosting.lookups import find_board
from datajoust_challenges.hosting.models import TrackVersion
from datajoust_challenges.jobs.models import State
from datajoust_challenges.repeats.middleware import knows_repeats
from datajoust_challenges.submissions import display, visibility
from datajoust_challenges.submissions.display import drawn, present, present_training
from datajoust_challenges.submissions.forms import AboutForm, DescriptionForm, SubmitForm
from datajoust_challenges.submissions.models import Evaluation, Submission, submission_to_show
from datajoust_challenges.submissions.ranking.entries import final_picks
from datajoust_challenges.submissions.services import decisions, intake
from datajoust_challenges.submissions.services.baselines import stand_in_for
from datajoust_challenges.submissions.side_by_side import split_scores, why_they_differ
from datajoust_challenges.submissions.sources import allowance, source_of
from datajoust_challenges.submissions.uploads import GONE
from datajoust_challenges.teams.context import (
    READ,
    WRITE,
    View,
    back,
    challenge_context,
    challenge_view,
    or_refusal,
    turn_away,
    viewer_of,
)
from datajoust_challenges.teams.viewer import Viewer

MOST_OFFERED = 200  # submissions to compare with


@knows_repeats
@challenge_view(READ + WRITE, needs="account")
def submit(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    received_at = arrival_of(request)  # Reading the files, above, waited for the last byte.
    if viewer.obstacle:
        if sent:
            messages.error(request, "Your upload was not taken.")
        return redirect("join", viewer.challenge.name)
    context = challenge_context(request, viewer, "submit")
    board = find_board(context["boards"], request.GET.get("track"))
    if page := (source := source_of(board.version)).own_page(board, "submit"):
        return redirect(page)
    form = SubmitForm(source, *sent)
    if form.attempt(lambda _: intake.receive(viewer.person, board, form.incoming(viewer), form.about, received_at)):
        if form.outcome.is_repeat:
            messages.info(request, "Your team has already sent exactly this, so here it is. It cost nothing.")
            typed = {name: text for name in AboutForm.base_fields if (text := form.cleaned_data[name])}
            earlier = DescriptionForm(None, form.outcome.submission).initial
            if (corrected := {**earlier, **typed}) != earlier:
                messages.warning(request, "It keeps its earlier description. To replace that, save the one below.")
                return _description_page(request, viewer, DescriptionForm(corrected, form.outcome.submission))
        return redirect(form.outcome.submission)
    left = allowance(None if viewer.organizes else viewer.team, board, received_at)
    context |= {"board": board, "form": form, "source": source, "sample": source.sample(board), "left": left}
    context["unserved"] = source.why_unserved(board)
    return render(request, "submissions/submit.html", context, status=400 if form.errors else 200)


@challenge_view(needs="account")
def my_submissions(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    context = challenge_context(request, viewer, "my-submissions")
    if all(pages := [source_of(board.version).own_page(board, "my-submissions") for board in context["boards"]]):
        return redirect(pages[0])
    evaluations = visibility.listed(viewer, Q(submission__team__in=viewer.teams))
    newest_first = evaluations.order_by("-submission__received_at", "-pk")
    page = page_of(request, newest_first.prefetch_related("version", "submission__board__version"))
    entries = {(evaluation.submission.board, evaluation.submission.team) for evaluation in page}
    picks = {pick.submission_id for entry in entries for pick in final_picks(*entry)}
    context |= {"page": page, "picks": picks, "waiting": any(not evaluation.is_finished for evaluation in page)}
    scores = visibility.scores(viewer, page)
    rows = [(evaluation, split_scores(viewer, evaluation, scores[evaluation.pk])) for evaluation in page]
    columns = [split for split in SPLITS if any(split in found for _, found in rows)]
    context["rows"] = [(evaluation, [found.get(split) for split in columns]) for evaluation, found in rows]
    versions = {evaluation.submission.board.track.title: evaluation.version for evaluation in reversed(page)}
    context |= {"columns": columns, "explanations": _explanations(versions)}
    return render(request, f"submissions/{'_list' if wants_fragment(request) else 'list'}.html", context)


def _explanations(versions: dict[str, TrackVersion]) -> list[str]:
    """One line or, where the tracks on the page need different ones, a line for each track."""
    lines = {title: line for title, version in versions.items() if (line := why_they_differ(version))}
    is_shared = len(lines) == len(versions) and len(set(lines.values())) == 1
    return [*lines.values()][:1] if is_shared else [f"{title}: {line}" for title, line in lines.items()]


def submission_view(methods: tuple[str, ...] = READ) -> Callable[[View], View]:
    """As `challenge_view`, for those who may open the submission."""

    def decorate(view: View) -> View:
        @require_http_methods(methods)
        @wraps(view)
        def guarded(request: HttpRequest, submission_id: int) -> HttpResponseBase:
            if (submission := submission_to_show(submission_id).first()) is None:
                raise Http404
            viewer = viewer_of(request, submission.challenge)
            if not visibility.may_open(viewer, submission):
                is_listed = submission.team.is_baseline and viewer.may_see_round(submission.board.round)
                if is_listed and request.user.is_authenticated and viewer.obstacle:
                    messages.info(request, "A baseline quotes the data, so only those who take part can open it.")
                    return redirect(reverse("join", args=[viewer.challenge.name], query={"next": request.path}))
                return turn_away(request)
            return or_refusal(request, submission, lambda: view(request, viewer, submission))

        return guarded

    return decorate


@submission_view()
def submission_page(request: HttpRequest, viewer: Viewer, submission: Submission) -> HttpResponse:
    try:
        evaluation = submission.current_evaluation()
    except Evaluation.DoesNotExist:
        raise Http404 from None
    board, place, pause = submission.board, evaluation.place_in_queue(), _pause(evaluation)
    runs, unserved = visibility.runs(viewer, evaluation), evaluation.why_unserved()
    training = visibility.training(viewer, evaluation)
    live = (evaluation.state, evaluation.stage, place, unserved, pause, training, [run.log for run in runs])
    shown = f"{zlib.crc32(repr(live).encode()):x}"
    if wants_fragment(request) and request.GET.get("shown") == shown:
        return HttpResponse(status=204)
    results, is_own = visibility.results(viewer, evaluation), submission.team == viewer.team
    context = challenge_context(request, viewer, "my-submissions" if is_own else "leaderboard", board.round.name)
    context |= {"submission": submission, "evaluation": evaluation, "board": board, "splits": list(results)}
    context |= {"place": place, "shown": shown, "is_own": is_own, "runs": runs, "unserved": unserved}
    context |= {"pause": pause, "source": source_of(board.version), **present_training(training)}
    context["may_download"] = visibility.may_download(viewer, submission)
    context["is_withheld"] = evaluation.state == State.SCORED and "public" not in results
    if evaluation.state == State.SCORED:
        context["picks"] = {pick.submission_id for pick in final_picks(board, submission.team)} if is_own else set()
    if results:
        chosen = next((split for split in results if split == request.GET.get("split")), next(iter(results)))
        context |= present(evaluation, results[chosen]) | {"worker": visibility.worker_name(viewer, evaluation)}
        context["private_is_hidden"] = "private" in evaluation.version.ranked_splits and "private" not in results
        context |= {"stand_in": stand_in_for(submission), **_comparable(viewer, evaluation, chosen)}
        scores = split_scores(viewer, evaluation, {split: result.score for split, result in results.items()})
        context |= {"split_scores": list(scores.values()), "why_they_differ": why_they_differ(evaluation.version)}
    return render(request, f"submissions/{'_outcome' if wants_fragment(request) else 'detail'}.html", context)


def _pause(evaluation: Evaluation) -> int:
    """Milliseconds between a page's questions. Most scores come at once, and a long queue must not swamp the site."""
    waited = (timezone.now() - evaluation.created_at).total_seconds()
    if waited < 1.5:
        return 100
    has_live_log = evaluation.stage and evaluation.state == State.RUNNING
    return 500 if waited < 10 or has_live_log else 2000


def _comparable(viewer: Viewer, evaluation: Evaluation, split: Split) -> dict[str, Any]:
    """For `submissions/_compare.html`: the team's other submissions, newest first, and then the baselines."""
    sent = evaluation.submission
    team = Q(submission__team=sent.team) if viewer.is_organizer else Q(submission__team__in=viewer.teams)
    baselines = Q(submission__team__is_baseline=True, submission__board=sent.board)
    found = Evaluation.objects.filter(team | baselines, version=evaluation.version, is_current=True, state=State.SCORED)
    found = found.exclude(pk=evaluation.pk).select_related("submission__team", "submission__board__round")
    others = list(found.order_by("submission__team__is_baseline", "-submission")[:MOST_OFFERED])
    scores = visibility.scores(viewer, others)
    # One whose public score the Ladder withholds is still offered, and is then compared on another split.
    offered = [one for one in others if split == "public" or split in scores[one.pk]]
    return {"rivals": [(one.submission, scores[one.pk].get(split)) for one in offered], "rivals_split": split}


@submission_view()
def compare(request: HttpRequest, viewer: Viewer, submission: Submission) -> HttpResponse:
    """The other is the first of the two, so that a gain by this one is positive."""
    number = request.GET.get("with", "")
    other = Submission.objects.filter(pk=number).first() if re.fullmatch(r"[0-9]{1,18}", number) else None
    if other is None or other.challenge != viewer.challenge or not visibility.may_open(viewer, other):
        raise NotAccepted("Choose one of your team's submissions, or a baseline, to compare this with.")
    found = display.compare(viewer, other, submission, request.GET.get("split"))
    evaluation = submission.current_evaluation()
    scorer, names = evaluation.version.scorer, [f"#{one.pk} {one.method}".strip() for one in (other, submission)]
    tables = comparison_tables(found.comparison, scorer.measure, overlap_title(scorer))
    context = challenge_context(request, viewer, "my-submissions", submission.board.round.name)
    context |= {"submission": submission, "other": other, "found": found, "measure": scorer.measure}
    context |= {"verdict": verdict(found.comparison.score, scorer.measure)}
    context |= _comparable(viewer, evaluation, found.comparison.split)
    context["details"] = drawn([*tables, *overlaid(dict(zip(names, found.results, strict=True)))])
    return render(request, "submissions/compare.html", context)


@submission_view()
def submission_file(request: HttpRequest, viewer: Viewer, submission: Submission) -> HttpResponseBase:
    if not visibility.may_download(viewer, submission):
        raise Http404
    if not submission.stored_in:
        raise NotAccepted(GONE)
    return blobs.download(request, submission.sha256, submission.file_name, submission.stored_in)


@submission_view(READ + WRITE)
def describe(request: HttpRequest, viewer: Viewer, submission: Submission) -> HttpResponse:
    decisions.require_member(viewer.person, submission)
    form = DescriptionForm(request.POST if request.method == "POST" else None, submission)
    if form.attempt(lambda data: decisions.describe(viewer.person, submission, **data)):
        report(request, form.has_changed_anything, "The description is saved.")
        return redirect(submission)
    return _description_page(request, viewer, form)


def _description_page(request: HttpRequest, viewer: Viewer, form: DescriptionForm) -> HttpResponse:
    context = challenge_context(request, viewer, "my-submissions", form.submission.board.round.name)
    context |= {"form": form, "submission": form.submission}
    return render(request, "submissions/describe.html", context, status=400 if form.errors else 200)


@submission_view(WRITE)
def cancel(request: HttpRequest, viewer: Viewer, submission: Submission) -> HttpResponseBase:
    decisions.cancel(viewer.person, submission)
    return back(request, submission)


@knows_repeats
@submission_view(WRITE)
def pick(request: HttpRequest, viewer: Viewer, submission: Submission) -> HttpResponseBase:
    decisions.set_pick(viewer.person, submission, picked=request.POST.get("picked") == "yes")
    return back(request, submission)
