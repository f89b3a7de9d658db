"""Health of the queue, previewing, and the audit log."""

from typing import Any

from django import forms
from django.db.models import Count, F, Min, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from datajoust.core.errors import counted
from datajoust.scoring.matching import parse_needs
from datajoust_challenges.audit.log import Action
from datajoust_challenges.audit.models import Event
from datajoust_challenges.base.forms import Form
from datajoust_challenges.base.web import page_of, wants_fragment
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.hosting.models import Challenge, unclosed
from datajoust_challenges.hosting.reveals import standing_warnings
from datajoust_challenges.jobs.models import State, Worker, chores_of
from datajoust_challenges.submissions.models import LISTED, BaselineRun, Evaluation
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.teams.context import WRITE
from datajoust_challenges.teams.models import Admission


def why_jobs_wait(challenge: Challenge) -> list[str]:
    """A notice for each track whose submissions or baselines no running worker could take."""
    boards = challenge.boards().select_related("version", "pending_version", "track", "round")
    versions = ((board, version) for board in boards for version in (board.version, board.pending_version) if version)
    reasons = {(board.track.name, source_of(version).why_unserved(board)) for board, version in versions}
    # A job can need more than its track does, such as the class of machine that the track is tied to.
    for track, queue, needs in _waiting(Evaluation, challenge):
        reasons.add((track, Worker.why_unserved(queue, parse_needs(needs), challenge.pk)))
    notices = {f"Submissions to {track} wait. {reason}" for track, reason in reasons if reason}
    for track, queue, needs in _waiting(BaselineRun, challenge):
        if reason := Worker.why_none_of(Worker.doing_chores(queue), parse_needs(needs)):
            notices.add(f"A baseline of {track} waits for one of the site's workers. {reason}")
    return sorted(notices, reverse=True)


def rejected_baselines(challenge: Challenge) -> list[str]:
    """A track that rejects its own baseline is likely to reject teams too."""
    of_baselines = {"submission__team__is_baseline": True, "submission__team__challenge": challenge}
    rejected = Evaluation.objects.filter(LISTED, unclosed("submission__board__round__"), **of_baselines)
    rows = rejected.filter(state=State.REJECTED).order_by("-pk").values_list("version__track__name", "rejection")
    reasons = {track: rejection["problems"][0]["message"] for track, rejection in rows if rejection}
    return [
        f"A baseline of {track} is rejected, so check the track's settings: {why}" for track, why in reasons.items()
    ]


def _waiting(kind: type[Evaluation | BaselineRun], challenge: Challenge) -> list[tuple[str, str, str]]:
    queued = kind.objects.filter(state=State.QUEUED, version__track__challenge=challenge)
    return list(queued.values_list("version__track__name", "queue", "needs").distinct())


def health(challenge: Challenge) -> dict[str, Any]:
    """Of its queue and workers."""
    in_use = LISTED | Q(version=F("submission__board__pending_version"))
    evaluations = Evaluation.objects.filter(in_use, submission__board__round__challenge=challenge)
    queue = evaluations.aggregate(
        **{state: Count("pk", filter=Q(state=state)) for state in State.values},
        oldest=Min("not_before", filter=Q(state=State.QUEUED)),
    )
    is_wanted = Q(version=F("board__version")) | Q(version=F("board__pending_version"))
    others = [BaselineRun.objects.filter(is_wanted, board__round__challenge=challenge), *chores_of(challenge)]
    failed_chores = [job for jobs in others for job in jobs.filter(state=State.FAILED)[:10]]
    workers = Worker.alive().filter(Q(challenge=None) | Q(challenge=challenge))
    context: dict[str, Any] = {"queue": queue, "workers": workers, "failed_chores": failed_chores}
    failed = evaluations.filter(state=State.FAILED).order_by("-finished_at")[:10] if queue["failed"] else []
    context["failures"] = sorted({one.last_failure for one in failed} - {""})
    context["failures"] += rejected_baselines(challenge)
    context["unserved"] = why_jobs_wait(challenge)
    return context


def waiting_to_join(challenge: Challenge) -> int:
    return challenge.admissions.filter(state=Admission.State.WAITING).count()


@console_view("console")
def status(console: Console) -> HttpResponse:
    context = health(challenge := console.challenge)
    if wants_fragment(console.request):
        return console.show("_health", **context)
    waiting = waiting_to_join(challenge)
    return console.show("status", warnings=standing_warnings(challenge, console.by), waiting=waiting, **context)


@console_view("console", WRITE)
def retry_failed(console: Console) -> HttpResponse:
    count = decisions.retry_all_failed(console.by, console.challenge)
    return console.done(f"{counted(count, 'job')} queued again.", count, "There is no failed job to retry.")


@console_view("console", WRITE)
def preview(console: Console) -> HttpResponse:
    is_on = console.request.POST.get("preview") == "on"
    console.request.session["previewing"] = console.challenge.pk if is_on else None
    return redirect("overview" if is_on else "console", console.challenge.name)


_ACTIONS = [(one, one.replace("-", " ").capitalize()) for one in sorted(Action.values)]


class AuditFilter(Form):
    action = forms.ChoiceField(choices=[("", "Any"), *_ACTIONS], required=False)
    who = forms.CharField(label="Username or team", required=False)

    def events(self, challenge: Challenge) -> QuerySet[Event]:
        self.is_valid()
        events = challenge.events.select_related("actor", "person", "team")
        if action := self.cleaned_data.get("action"):
            events = events.filter(action=action)
        if who := self.cleaned_data.get("who"):
            named = Q(actor__username__iexact=who) | Q(person__username__iexact=who) | Q(team__name__iexact=who)
            events = events.filter(named)
        return events


@console_view("console-audit")
def audit(console: Console) -> HttpResponse:
    filters = AuditFilter(console.request.GET)
    events = filters.events(console.challenge).order_by("-pk")
    return console.show("audit", page=page_of(console.request, events), filters=filters)
