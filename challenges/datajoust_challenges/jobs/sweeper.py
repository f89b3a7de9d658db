"""Finds jobs whose worker or message was lost. Any number of sweepers may run at once."""

import logging

from django.utils import timezone

from datajoust.scoring.matching import Capabilities
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.capacity import can_start, has_free_process, someone_waits
from datajoust_challenges.jobs.dispatch import send
from datajoust_challenges.jobs.leases import end_attempt
from datajoust_challenges.jobs.models import Job, State, TeamJob, Worker, job_types
from datajoust_challenges.jobs.turns import in_order

logger = logging.getLogger(__name__)
# Only the head of a long queue is sent, so that neither waiting nor a rescoring floods the broker.
BATCH = 50
_LOST = "The worker stopped, or ran out of time or memory."


def sweep() -> None:
    for job_type in job_types():
        due = set(
            job_type.objects.filter(due_at__lte=timezone.now()).order_by().values_list("state", "queue").distinct()
        )
        if any(state == State.RUNNING for state, _ in due):
            _release_expired(job_type)
        for queue in sorted({queue for _, queue in due}):
            _resend_overdue(job_type, queue)


def _release_expired(job_type: type[Job]) -> None:
    expired = job_type.objects.filter(state=State.RUNNING, due_at__lte=timezone.now())
    for job_id, lease in expired.values_list("pk", "lease"):
        logger.warning("The lease of %s %s ran out", job_type.__name__, job_id)
        end_attempt(expired.filter(pk=job_id, lease=lease), _LOST, wait=False)


def _resend_overdue(job_type: type[Job], queue: str) -> None:
    """Only what a worker could start. Other messages would pile up for as long as none can."""
    now, is_short = timezone.now(), queue == policy.QUEUE  # Its workers would stand idle between sweeps.
    workers = [one for one in Worker.serving(queue) if not one.is_own and (is_short or has_free_process(one, queue))]
    pools = [(one.pool_of(queue)[0], one.has) for one in workers] + [([queue], Capabilities())] * is_short
    if queue == policy.LONG_QUEUE and not issubclass(job_type, TeamJob):
        pools += [([queue], one.has) for one in Worker.serving(policy.CHORES)]
    if not pools:
        return
    ready = in_order(job_type, queue, now)
    wanted = ready.order_by().values_list("needs", flat=True).distinct()
    ready = ready.filter(needs__in=[needs for needs in wanted if any(can_start(needs, has) for _, has in pools)])
    if all(someone_waits(*pool) for pool in pools):
        ready = ready.filter(in_background=False)
    for job_id, due_at in ready.values_list("pk", "due_at")[:BATCH]:
        if due_at and due_at <= now:
            if not send(job_type, job_id, queue):
                return
            ready.filter(pk=job_id, due_at=due_at).update(due_at=now + policy.resend_delay())
