"""Whose job is next.

Each team has one job in a turn. A new job joins the turn that is being served or, if its team has had a job in that
one, the turn after the team's last. Background jobs wait until nobody else does.
"""

from datetime import datetime
from functools import reduce
from typing import Any

from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from datajoust.scoring.matching import parse_needs
from datajoust_challenges.jobs.capacity import someone_waits
from datajoust_challenges.jobs.models import Job, State, TeamJob, Worker


def in_order(job_type: type[Job], queue: str, now: datetime) -> QuerySet[Any]:
    """The jobs that could start now, the next one first."""
    ready = job_type.objects.filter(queue=queue, state=State.QUEUED, not_before__lte=now)
    if issubclass(job_type, TeamJob):
        return ready.order_by("in_background", "turn", "pk")
    return ready.filter(due_at__isnull=False).order_by("in_background", "pk")  # `due_at` has their only index.


def turn_for(job: TeamJob) -> int:
    kind, queue = type(job), job.queue
    turns = kind.objects.filter(queue=queue, in_background=False).values_list("turn", flat=True)
    running = turns.filter(state=State.RUNNING).order_by("-turn")
    waiting = turns.filter(state=State.QUEUED, not_before__lte=timezone.now()).order_by("turn")
    if not (served := [turn for turn in (running.first(), waiting.first()) if turn is not None]):
        # No turn is greater than its job's id, so this one follows them all, and the past is forgotten.
        return (kind.objects.aggregate(newest=Max("pk"))["newest"] or 0) + 1
    team = reduce(getattr, job.team_path.split("__"), job)
    had = turns.filter(**{job.team_path: team}).exclude(state=State.CANCELLED, started_at=None)
    last = had.order_by("-turn").first()
    return min(served) if last is None else max(min(served), last + 1)


def place_of(job: TeamJob) -> int:
    """From 1. Another team's job can still come before it, if it is not in the turn that is being served."""
    before = Q(in_background=job.in_background) & (Q(turn__lt=job.turn) | Q(turn=job.turn, pk__lt=job.pk))
    ready = in_order(type(job), job.queue, timezone.now())
    ahead = ready.filter(before | Q(in_background__lt=job.in_background)).order_by().values_list("needs")
    counts = ahead.annotate(Count("pk"))
    return 1 + sum(count for needs, count in counts if needs == job.needs or _is_served(job.queue, needs))


def _is_served(queue: str, needs: str) -> bool:
    return not Worker.why_none_of([one for one in Worker.alive() if one.pool_of(queue)[1]], parse_needs(needs))


def gives_way(job_type: type[Job], job_id: int, worker_name: str) -> bool:
    """Whether this worker should drop the job's message. The sweeper then sends another when there is room."""
    job = job_type.objects.filter(pk=job_id, state=State.QUEUED, in_background=True)
    if (queue := job.values_list("queue", flat=True).first()) is None:
        return False
    worker = Worker.objects.filter(name=worker_name, is_own=False).first()  # An own one takes only what is next.
    return bool(worker and someone_waits(worker.pool_of(queue)[0], worker.has) and job.update(due_at=timezone.now()))
