"""Giving a worker the next job that it can do. Every kind of worker comes through here."""

from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from datajoust.scoring.matching import Capabilities, JobNeeds, lacks, parse_needs
from datajoust_challenges.base.rules import hold
from datajoust_challenges.jobs.capacity import free_gpus
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import Job, State, TeamJob
from datajoust_challenges.jobs.turns import in_order


class Claim(NamedTuple):
    lease: Lease
    time_limit: int  # in seconds


def claim_next(
    job_type: type[Job],
    queue: str,
    has: Callable[[JobNeeds], Capabilities],
    *,
    named: int = 0,
    worker: str = "",
    token: UUID | None = None,
    among: Q | None = None,
) -> Claim | None:
    """Where teams take turns, the next in the queue that the worker can do. Otherwise, the `named` job if it can.

    `has` is asked only about a job that needs anything. A job that is passed over stays queued, and loses no attempt.
    """
    in_turn, refused, unmet = bool(queue) and issubclass(job_type, TeamJob), None, list[str]()

    def find_head() -> Any:
        jobs = (
            in_order(job_type, queue, timezone.now())
            if in_turn
            else job_type.objects.filter(pk=named, state=State.QUEUED)
        )
        jobs = jobs.exclude(needs__in=unmet) if unmet else jobs
        return jobs.filter(among or Q()).values_list("pk", "time_limit", "needs").first()

    # When another worker is quicker the head changes, and this one takes the next.
    while (head := find_head()) and head != refused:
        job_id, seconds, text = head
        needs = parse_needs(text)
        if text and lacks(needs, machine := has(needs)):
            unmet.append(text)
            continue
        if not needs.gpus:
            lease = Lease.claim(job_type, job_id, worker, token)
        else:
            with transaction.atomic():
                hold("gpus")
                if len(gpus := free_gpus(machine)) < needs.gpus:
                    unmet.append(text)
                    continue
                lease = Lease.claim(job_type, job_id, worker, token, gpus[: needs.gpus])
        if lease:
            return Claim(lease, seconds or settings.CELERY_TASK_TIME_LIMIT)
        refused = head
    if unmet and named:  # Its message came to the wrong worker, so the next sweep sends another.
        job_type.objects.filter(pk=named, state=State.QUEUED, not_before__lte=timezone.now()).update(
            due_at=timezone.now()
        )
    return None
