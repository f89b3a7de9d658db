"""Giving an own worker its next job, or having it wait for one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Min, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from datajoust.client.worker_records import ClaimRequest, Job, Offer
from datajoust.core.errors import listed
from datajoust.sandbox.spec import HostFault
from datajoust.scoring.matching import Capabilities
from datajoust.scoring.work import LeaseLost, Report
from datajoust_challenges.base import blobs
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.waiting import WaitingRoom
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.capacity import can_start
from datajoust_challenges.jobs.claims import claim_next
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State, Worker
from datajoust_challenges.jobs.workers import report_alive, report_stopped
from datajoust_challenges.own_workers import tokens
from datajoust_challenges.own_workers.models import WorkerToken
from datajoust_challenges.submissions import scoring, trainings
from datajoust_challenges.submissions.models import Evaluation

MAX_RUNNING = 250  # workers of one challenge
_LONGEST_WAIT = 25  # seconds. Proxies commonly give up after 30 or 60.
_FETCHED_WHOLE_BELOW = 2**20


class _Waiting(NamedTuple):
    """Jobs that could start now, and that are alike."""

    in_background: bool
    first_id: int
    challenge_id: int
    queue: str
    needs: str
    total: int


@dataclass(frozen=True)
class _Wanted:
    challenge_id: int | None
    queues: list[str]
    has: Capabilities

    def fits(self, jobs: _Waiting, within: timedelta = timedelta()) -> bool:
        is_allowed = self.challenge_id in (None, jobs.challenge_id) and jobs.queue in self.queues
        return is_allowed and can_start(jobs.needs, self.has, within)


def _waiting_jobs() -> list[_Waiting]:
    """Those that have waited longest come first."""
    alike = ("version__track__challenge", "queue", "needs")
    ready = Evaluation.objects.filter(state=State.QUEUED, not_before__lte=timezone.now())
    counted: QuerySet[Evaluation, Any] = ready.values("in_background", *alike).annotate(
        first=Min("pk"), total=Count("pk")
    )
    return sorted(_Waiting(*row) for row in counted.values_list("in_background", "first", *alike, "total"))


def _with_a_job(idle: Mapping[str, _Wanted]) -> Iterator[str]:
    """One worker for each job. If that one does not take it, the next look wakes another."""
    left = dict(idle)
    for jobs in _waiting_jobs():
        fitting = (name for name, wanted in list(left.items()) if wanted.fits(jobs))
        for _, name in zip(range(jobs.total), fitting, strict=False):
            del left[name]
            yield name


_idle_workers = WaitingRoom(_with_a_job)


def claim(request: HttpRequest, token: WorkerToken, asked: ClaimRequest) -> Offer:
    name, queues = token.worker_name(asked.instance), _served(token, asked)
    _note_contact(token, name, queues, asked.capabilities)
    queues = [queue for queue in queues if queue == policy.QUEUE or not asked.short_only]
    wanted = _Wanted(token.challenge_id, queues, asked.capabilities)
    if lease := _claimed_before(token, asked.lease) or _claim(name, wanted, asked.lease):
        if WorkerToken.objects.filter(pk=token.pk, revoked_at=None).exists():
            return Offer(job=_begin(lease))
        tokens.dismiss_workers(token)  # It was revoked while this request was under way.
        return Offer()
    # A worker that is silent for a whole lease counts as lost.
    seconds = min(_LONGEST_WAIT, policy.lease_length().total_seconds() * 5 / 6)
    if asked.wait:
        _idle_workers.hold(request, f"{name} {asked.short_only}", wanted, seconds)
    elif wanted.has.gpus and any(wanted.fits(jobs, policy.GPU_PAUSE) for jobs in _waiting_jobs()):
        return Offer(retry_seconds=1, has_job_soon=True)
    return Offer(retry_seconds=seconds)


def sign_off(token: WorkerToken, instance: str) -> None:
    if Worker.objects.filter(name=(name := token.worker_name(instance))).exists():
        WorkerToken.objects.filter(pk=token.pk).update(stopped_at=timezone.now())
    report_stopped(name)


def _served(token: WorkerToken, asked: ClaimRequest) -> list[str]:
    if token.queues and (others := sorted(set(asked.queues).difference(token.queues))):
        raise NotAccepted(f"This token is for {listed(token.queues)}, and not for {listed(others)}. Change --queues.")
    queues = [*asked.queues, *([policy.LONG_QUEUE] if policy.QUEUE in asked.queues else [])]
    for_files = (policy.QUEUE, policy.LONG_QUEUE)
    return sorted({one for one in queues if one in for_files or (asked.capabilities.engine and "." not in one)})


def _note_contact(token: WorkerToken, name: str, queues: list[str], has: Capabilities) -> None:
    if not Worker.objects.filter(name=name).exists():
        others = Worker.objects.filter(is_own=True, challenge=token.challenge_id)
        if others.count() >= MAX_RUNNING:
            others.exclude(pk__in=Worker.alive()).delete()
        if others.count() >= MAX_RUNNING:
            raise NotAccepted(f"{MAX_RUNNING} workers are running already, and no more may.")
    report_alive(name, {",".join(queues): 1} if queues else {}, has, is_own=True, challenge_id=token.challenge_id)


def held_with(token: WorkerToken, lease: UUID) -> Evaluation | None:
    running = Evaluation.objects.filter(state=State.RUNNING, lease=lease).select_related("submission__team", "version")
    return next((one for one in running if one.worker.endswith(token.suffix)), None)


def _claimed_before(token: WorkerToken, key: UUID) -> Lease | None:
    """By this same request, whose answer was lost."""
    evaluation = held_with(token, key)
    return Lease(Evaluation, evaluation.pk, key) if evaluation else None


def _claim(name: str, wanted: _Wanted, key: UUID) -> Lease | None:
    among = Q(version__track__challenge=wanted.challenge_id) if wanted.challenge_id else None
    for queue in dict.fromkeys(jobs.queue for jobs in _waiting_jobs() if wanted.fits(jobs)):
        if found := claim_next(Evaluation, queue, lambda _: wanted.has, worker=name, token=key, among=among):
            return found.lease
    return None


def _begin(lease: Lease) -> Job | None:
    try:
        order, _ = scoring.begin(lease)
    except LeaseLost:
        return None
    except HostFault as fault:
        scoring.record_ending(lease, Report.of_fault(fault))
        return None
    evaluation = Evaluation.objects.select_related("submission", "version").get(pk=lease.job_id)
    sizes = {blob["sha256"]: blob["size"] for blob in evaluation.version.files.values()}
    if order.sha256 == evaluation.submission.sha256 and evaluation.submission.size >= _FETCHED_WHOLE_BELOW:
        sizes[order.sha256] = evaluation.submission.size
    for sha256 in order.checkpoints.values():
        sizes[sha256] = blobs.size_of(sha256, trainings.checkpoint_folder(evaluation.pk))
    return Job(
        id=evaluation.pk,
        order=order,
        sizes=sizes,
        has_room_beside=evaluation.queue != policy.QUEUE and not evaluation.version.measure.is_timed,
        renewal_seconds=policy.renewal_interval().total_seconds(),
        time_limit=time_limit(evaluation),
    )


def time_limit(evaluation: Evaluation) -> int:
    return int(evaluation.time_limit or settings.CELERY_TASK_TIME_LIMIT)
