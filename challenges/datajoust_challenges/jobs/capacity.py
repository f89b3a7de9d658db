"""What a worker could start now. The database says who has each GPU, so no two jobs get the same one."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from datajoust.scoring.matching import Capabilities, lacks, parse_needs
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import State, Worker, job_types


def free_gpus(has: Capabilities, within: timedelta = timedelta()) -> list[str]:
    """Their ids. A job that has ended keeps its own a little longer, until its process is gone."""
    stopping = Q(finished_at__gt=timezone.now() + within - policy.GPU_PAUSE)
    free = Counter(gpu.id for gpu in has.gpus)
    for kind in job_types():
        for ids in (
            kind.objects.filter(Q(state=State.RUNNING) | stopping).exclude(gpus="").values_list("gpus", flat=True)
        ):
            free.subtract(ids.split(","))
    return [name for name, places in free.most_common() if places > 0]


def can_start(needs_text: str, has: Capabilities, within: timedelta = timedelta()) -> bool:
    needs = parse_needs(needs_text)
    return not lacks(needs, has) and (not needs.gpus or needs.gpus <= len(free_gpus(has, within)))


def has_free_process(worker: Worker, queue: str) -> bool:
    queues, processes = worker.pool_of(queue)
    held = {"state": State.RUNNING, "due_at__isnull": False, "worker": worker.name, "queue__in": queues}
    return sum(kind.objects.filter(**held).count() for kind in job_types()) < processes


def someone_waits(queues: Iterable[str], has: Capabilities, since: timedelta = timedelta()) -> bool:
    """For that long at least, and for a job that such a worker could start."""
    ready = {"state": State.QUEUED, "due_at__isnull": False, "not_before__lte": timezone.now() - since}
    waiting = (kind.objects.filter(queue__in=queues, in_background=False, **ready) for kind in job_types())
    return any(can_start(needs, has) for jobs in waiting for needs in jobs.values_list("needs", flat=True).distinct())
