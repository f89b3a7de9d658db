"""Putting jobs in the queue, and taking them out."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from celery import current_app
from django.db import Error, transaction
from django.db.models import QuerySet
from django.utils import timezone

from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import Job, State, TeamJob
from datajoust_challenges.jobs.turns import turn_for

logger = logging.getLogger(__name__)
JobT = TypeVar("JobT", bound=Job)


def enqueue(job: Job) -> None:
    """Save a new job, and wake a worker once the transaction has committed."""
    job.due_at = timezone.now() + policy.resend_delay()
    if isinstance(job, TeamJob) and not job.in_background:
        job.turn = turn_for(job)
    job.save()
    transaction.on_commit(partial(_wake_for, job))


def enqueue_once(kind: type[JobT], fields: dict[str, Any], **key: Any) -> JobT:
    """The job with that unique key. The first to ask has it done."""
    job, is_new = kind.objects.get_or_create(fields | {"due_at": timezone.now() + policy.resend_delay()}, **key)
    if is_new:
        transaction.on_commit(partial(_wake_for, job))
    return job


def _wake_for(job: Job) -> None:
    if not send(type(job), job.pk, job.queue):
        with suppress(Error):  # The next sweep tries again, or else a later one.
            type(job).objects.filter(pk=job.pk, state=State.QUEUED).update(due_at=timezone.now())


def enqueue_in_background(jobs: Sequence[Job]) -> None:
    """Save jobs of one type, for the sweeper to send a few at a time."""
    for job in jobs:
        job.in_background = True
    if jobs:
        type(jobs[0]).objects.bulk_create(jobs, batch_size=500)


def requeue(jobs: QuerySet[Any], states: Sequence[State], *, background: bool = False) -> int:
    """Give jobs that ended in these states a fresh set of attempts. Their logs stay."""
    now = timezone.now()
    fresh = {"attempts": 0, "due_at": now, "not_before": now, "started_at": None, "finished_at": None}
    return jobs.filter(state__in=states).update(
        state=State.QUEUED, **fresh, **({"in_background": True} if background else {})
    )


def retry_now(jobs: QuerySet[Any]) -> int:
    """Those that were given up, and those that wait for their next attempt."""
    now = timezone.now()
    waiting = jobs.filter(state=State.QUEUED, not_before__gt=now)
    return waiting.update(due_at=now, not_before=now) + requeue(jobs, [State.FAILED])


def cancel(jobs: QuerySet[Any], *, forget_start: bool) -> int:
    """A worker that holds one of them loses its lease, and so records nothing."""
    ending = {"state": State.CANCELLED, "lease": None, "due_at": None, "finished_at": timezone.now()}
    count = jobs.filter(state=State.QUEUED).update(started_at=None, **ending)
    return count + jobs.filter(state=State.RUNNING).update(**ending, **({"started_at": None} if forget_start else {}))


def send(job_type: type[Job], job_id: int, queue: str) -> bool:
    try:
        current_app.send_task(job_type.task_name, args=[job_id], queue=queue, retry=False, ignore_result=True)
    except Exception as error:
        # The job is safe in the database, so the request that made it must not fail.
        logger.warning("Could not wake a worker for %s %s, will try again: %s", job_type.__name__, job_id, error)
        return False
    return True
