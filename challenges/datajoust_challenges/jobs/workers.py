"""Which workers are alive."""

from datetime import timedelta
from typing import Any

from django.db.models import F, Q
from django.utils import timezone

from datajoust.scoring.matching import Capabilities
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.capacity import someone_waits
from datajoust_challenges.jobs.models import State, Worker, job_types


def report_alive(name: str, pools: dict[str, int], has: Capabilities | None = None, **fields: Any) -> None:
    """`fields` are others of a `Worker`."""
    now = timezone.now()
    fields |= {"seen_at": now, "pools": pools, "capabilities": (has or Capabilities()).model_dump(mode="json")}
    if not Worker.objects.filter(name=name).update(**fields):
        Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
        Worker.objects.update_or_create(name=name, defaults=fields)


def has_waiting(queue: str) -> bool:
    waiting = Q(queue=queue, state=State.QUEUED, due_at__isnull=False)
    return any(job_type.objects.filter(waiting).exists() for job_type in job_types())


def is_stalled(name: str, queues: list[str]) -> bool:
    """Whether someone has long waited on these queues, while this worker has neither held nor started a job."""
    worker = Worker.objects.filter(name=name).first()
    if not someone_waits(queues, worker.has if worker else Capabilities(), policy.stall_limit()):
        return False
    since = timezone.now() - policy.stall_limit()
    kinds = [job_type.objects.filter(queue__in=queues) for job_type in job_types()]
    at_work = (Q(state=State.RUNNING, due_at__isnull=False), Q(started_at__gte=since) | Q(finished_at__gte=since))
    return not any(jobs.filter(sign, worker=name).exists() for sign in at_work for jobs in kinds)


def report_stopped(name: str) -> None:
    """A stop on purpose is no fault of the jobs that were running, so it costs them no attempt."""
    Worker.objects.filter(name=name).delete()
    for job_type in job_types():
        held = job_type.objects.filter(state=State.RUNNING, worker=name)
        held.update(state=State.QUEUED, lease=None, attempts=F("attempts") - 1, due_at=timezone.now())
