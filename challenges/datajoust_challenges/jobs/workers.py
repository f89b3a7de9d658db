"""Which workers are alive."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from datajoust_challenges.jobs.models import State, Worker, job_types


def report_alive(name: str, pools: dict[str, int]) -> None:
    now = timezone.now()
    if not Worker.objects.filter(name=name).update(seen_at=now, pools=pools):
        Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
        Worker.objects.create(name=name, pools=pools)


def report_stopped(name: str) -> None:
    """A stop on purpose is no fault of the jobs that were running, so it costs them no attempt."""
    Worker.objects.filter(name=name).delete()
    for job_type in job_types():
        held = job_type.objects.filter(state=State.RUNNING, worker=name)
        held.update(state=State.QUEUED, lease=None, attempts=F("attempts") - 1, due_at=timezone.now())
