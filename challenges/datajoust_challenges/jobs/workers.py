"""Which workers are alive."""

from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import State, Worker, job_types


def report_alive(name: str, pools: dict[str, int]) -> None:
    now = timezone.now()
    if not Worker.objects.filter(name=name).update(seen_at=now, pools=pools):
        Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
        Worker.objects.create(name=name, pools=pools)


def is_stalled(name: str, queues: list[str]) -> bool:
    """Whether someone has long waited on these queues, while this worker has neither held nor started a job."""
    since = timezone.now() - policy.stall_limit()
    kinds = [job_type.objects.filter(queue__in=queues) for job_type in job_types()]
    waiting = Q(state=State.QUEUED, due_at__isnull=False, in_background=False, not_before__lt=since)
    if not any(jobs.filter(waiting).exists() for jobs in kinds):
        return False
    at_work = (Q(state=State.RUNNING, due_at__isnull=False), Q(started_at__gte=since) | Q(finished_at__gte=since))
    return not any(jobs.filter(sign, worker=name).exists() for sign in at_work for jobs in kinds)


def report_stopped(name: str) -> None:
    """A stop on purpose is no fault of the jobs that were running, so it costs them no attempt."""
    Worker.objects.filter(name=name).delete()
    for job_type in job_types():
        held = job_type.objects.filter(state=State.RUNNING, worker=name)
        held.update(state=State.QUEUED, lease=None, attempts=F("attempts") - 1, due_at=timezone.now())
