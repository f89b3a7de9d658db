"""Waking workers."""

import logging
from functools import partial

from celery import current_app
from django.db import transaction
from django.utils import timezone

from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import Job

logger = logging.getLogger(__name__)


def enqueue(job: Job) -> None:
    """Save a new job, and wake a worker once the transaction has committed."""
    job.due_at = timezone.now() + policy.resend_delay()
    job.save()
    transaction.on_commit(partial(send, type(job), job.pk))


def send(job_type: type[Job], job_id: int) -> bool:
    try:
        current_app.send_task(job_type.task_name, args=[job_id], queue=policy.QUEUE, retry=False)
    except Exception as error:
        # The job is safe in the database, so the request that made it must not fail.
        logger.warning("Could not wake a worker for %s %s, will try again: %s", job_type.__name__, job_id, error)
        return False
    return True
