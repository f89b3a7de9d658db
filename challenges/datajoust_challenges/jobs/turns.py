"""Whose job is next.

Each team has one job in a turn. A new job joins the turn that is being served or, if its team has had a job in that
one, the turn after the team's last. Background jobs wait until nobody else does.
"""

from datetime import datetime
from functools import reduce
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from datajoust_challenges.base.queries import compiled
from datajoust_challenges.jobs.capacity import someone_waits
from datajoust_challenges.jobs.models import Job, State, TeamJob, Worker


def in_order(job_type: type[Job], queue: str, now: datetime) -> QuerySet[Any]:
    """The jobs that could start now, the next one first."""
    ready = job_type.objects.filter(queue=queue, state=State.QUEUED, not_before__lte=now)
    if issubclass(job_type, TeamJob):
        return ready.order_by("in_background", "turn", "pk")
    return ready.filter(due_at__isnull=False).order_by("in_background", "pk")  # `due_at` has their only index.


def _live(job_type: type[TeamJob], queue: str) -> QuerySet[Any]:
    return job_type.objects.filter(queue=queue, in_background=False)


@compiled
def _running_turns(job_type: type[TeamJob], queue: str) -> QuerySet[Any, tuple[int]]:
    return _live(job_type, queue).filter(state=State.RUNNING).order_by("-turn").values_list("turn")


@compiled
def _waiting_turns(job_type: type[TeamJob], queue: str, now: datetime) -> QuerySet[Any, tuple[int]]:
    return in_order(job_type, queue, now).filter(in_background=False).values_list("turn")


@compiled
def _newest_ids(job_type: type[TeamJob]) -> QuerySet[Any, tuple[int]]:
    return job_type.objects.order_by("-pk").values_list("pk")


@compiled
def _turns_had(job_type: type[TeamJob], queue: str, team: Model) -> QuerySet[Any, tuple[int]]:
    had = _live(job_type, queue).filter(**{job_type.team_path: team}).exclude(state=State.CANCELLED, started_at=None)
    return had.order_by("-turn").values_list("turn")


def turn_for(job: TeamJob) -> int:
    kind, queue = type(job), job.queue
    heads = (_running_turns(kind, queue).first(), _waiting_turns(kind, queue, timezone.now()).first())
    if not (served := [head[0] for head in heads if head]):
        # No turn is greater than its job's id, so this one follows them all, and the past is forgotten.
        return (_newest_ids(kind).first() or (0,))[0] + 1
    last = _turns_had(kind, queue, reduce(getattr, job.team_path.split("__"), job)).first()
    return min(served) if last is None else max(min(served), last[0] + 1)


@compiled
def _ahead(
    job_type: type[TeamJob], queue: str, now: datetime, in_background: bool, turn: int, job_id: int
) -> QuerySet[Any]:
    before = Q(in_background=in_background) & (Q(turn__lt=turn) | Q(turn=turn, pk__lt=job_id))
    return in_order(job_type, queue, now).filter(before | Q(in_background__lt=in_background))


def place_of(job: TeamJob) -> int:
    """From 1. Another team's job can still come before it, if it is not in the turn that is being served."""
    return 1 + _ahead(type(job), job.queue, timezone.now(), job.in_background, job.turn, job.pk).count()


def gives_way(job_type: type[Job], job_id: int, worker_name: str) -> bool:
    """Whether this worker should drop the job's message. The sweeper then sends another when there is room."""
    job = job_type.objects.filter(pk=job_id, state=State.QUEUED, in_background=True)
    if (queue := job.values_list("queue", flat=True).first()) is None:
        return False
    worker = Worker.objects.filter(name=worker_name, is_own=False).first()  # An own one takes only what is next.
    return bool(worker and someone_waits(worker.pool_of(queue)[0], worker.has) and job.update(due_at=timezone.now()))
