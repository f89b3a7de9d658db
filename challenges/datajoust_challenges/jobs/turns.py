"""Background jobs give way on the slow queues, where a broker's order would keep someone waiting for hours."""

from django.utils import timezone

from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import Job, State, Worker, job_types


def gives_way(job_type: type[Job], job_id: int, worker_name: str) -> bool:
    """Whether this worker should drop the job's message. The sweeper then sends another when there is room."""
    job = job_type.objects.filter(pk=job_id, state=State.QUEUED, in_background=True).exclude(queue=policy.QUEUE)
    if (queue := job.values_list("queue", flat=True).first()) is None:
        return False
    worker = Worker.objects.filter(name=worker_name).first()
    return bool(worker and _someone_waits(worker.pool_of(queue)[0]) and job.update(due_at=timezone.now()))


def has_room_for_background(queue: str) -> bool:
    return queue == policy.QUEUE or any(_is_idle(worker, queue) for worker in Worker.alive())


def _is_idle(worker: Worker, queue: str) -> bool:
    queues, processes = worker.pool_of(queue)
    held = {"state": State.RUNNING, "due_at__isnull": False, "worker": worker.name, "queue__in": queues}
    return sum(kind.objects.filter(**held).count() for kind in job_types()) < processes and not _someone_waits(queues)


def _someone_waits(queues: list[str]) -> bool:
    ready = {"state": State.QUEUED, "due_at__isnull": False, "not_before__lte": timezone.now()}
    return any(kind.objects.filter(queue__in=queues, in_background=False, **ready).exists() for kind in job_types())
