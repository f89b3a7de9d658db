"""Whose job is next.

Each team has one job in a turn. A new job joins the turn that is being served or, if its team has had a job in that
one, the turn after the team's last. Background jobs wait until nobody else does.
"""

from functools import reduce
from typing import Any

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import Job, State, TeamJob, Worker, job_types


def in_order(job_type: type[Job], queue: str) -> QuerySet[Any]:
    """The jobs that could start now, the next one first."""
    ready = job_type.objects.filter(queue=queue, state=State.QUEUED, not_before__lte=timezone.now())
    if issubclass(job_type, TeamJob):
        return ready.order_by("in_background", "turn", "pk")
    return ready.filter(due_at__isnull=False).order_by("in_background", "pk")  # `due_at` has their only index.


def turn_for(job: TeamJob) -> int:
    jobs: QuerySet[Any] = type(job).objects.all()
    live = jobs.filter(queue=job.queue, in_background=False)
    running = live.filter(state=State.RUNNING).order_by("-turn")
    waiting = in_order(type(job), job.queue).filter(in_background=False)
    served = [turn for part in (running, waiting) for turn in part.values_list("turn", flat=True)[:1]]
    if not served:  # No turn is greater than its job's id, so this one follows them all, and the past is forgotten.
        return int(jobs.aggregate(last=Max("pk", default=0))["last"] + 1)
    team = reduce(getattr, job.team_path.split("__"), job)
    had = live.filter(**{job.team_path: team}).exclude(state=State.CANCELLED, started_at=None)
    last = had.aggregate(last=Max("turn"))["last"]
    return int(min(served) if last is None else max(min(served), last + 1))


def place_of(job: TeamJob) -> int:
    """From 1. Another team's job can still come before it, if it is not in the turn that is being served."""
    before = Q(in_background=job.in_background) & (Q(turn__lt=job.turn) | Q(turn=job.turn, pk__lt=job.pk))
    return 1 + in_order(type(job), job.queue).filter(before | Q(in_background__lt=job.in_background)).count()


def gives_way(job_type: type[Job], job_id: int, worker_name: str) -> bool:
    """Whether this worker should drop the job's message. The sweeper then sends another when there is room."""
    job = job_type.objects.filter(pk=job_id, state=State.QUEUED, in_background=True)
    if (queue := job.values_list("queue", flat=True).first()) is None:
        return False
    worker = Worker.objects.filter(name=worker_name).first()
    return bool(worker and _someone_waits(worker.pool_of(queue)[0]) and job.update(due_at=timezone.now()))


def has_room_for_background(queue: str) -> bool:
    if queue == policy.QUEUE:  # Its jobs are short, and it would stand idle between sweeps.
        return not _someone_waits([queue])
    return any(_is_idle(worker, queue) for worker in Worker.alive())


def _is_idle(worker: Worker, queue: str) -> bool:
    queues, processes = worker.pool_of(queue)
    held = {"state": State.RUNNING, "due_at__isnull": False, "worker": worker.name, "queue__in": queues}
    return sum(kind.objects.filter(**held).count() for kind in job_types()) < processes and not _someone_waits(queues)


def _someone_waits(queues: list[str]) -> bool:
    ready = {"state": State.QUEUED, "due_at__isnull": False, "not_before__lte": timezone.now()}
    return any(kind.objects.filter(queue__in=queues, in_background=False, **ready).exists() for kind in job_types())
