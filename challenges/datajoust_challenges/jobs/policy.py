"""The queues, and every waiting time of a job. Most derive from the length of its lease."""

from datetime import timedelta

from django.conf import settings

MAX_ATTEMPTS = 3
GPU_PAUSE = timedelta(seconds=8)  # between two jobs on one GPU
QUEUE = "scoring"
LONG_QUEUE = "scoring.long"  # It has processes of its own, so that a short job never waits for a long one.
CHORES = "scoring.chores"  # For a worker: all of `scoring` but evaluations, which it leaves to own workers.
GENERATION = "generation"
OUTGOING = "site.outgoing"  # No worker takes from it. Each server process has a courier that does.
WORKER_NAME_VARIABLE = "DATAJOUST_WORKER_NAME"  # The command that starts a worker sets it.
CHORES_VARIABLE = "DATAJOUST_WORKER_DOES_CHORES"  # and this, for the processes of CHORES


def lease_length() -> timedelta:
    return timedelta(seconds=settings.LEASE_SECONDS)


def renewal_interval() -> timedelta:
    return lease_length() / 4


def resend_delay() -> timedelta:
    return lease_length() / 2


def sweep_interval() -> timedelta:
    return lease_length() / 15


def patience() -> timedelta:
    """How long a worker keeps a result for a database that is down."""
    return lease_length() * 20


def stall_limit() -> timedelta:
    """How long a worker may take nothing while jobs wait. Never less than it may need to start."""
    return max(lease_length() * 4, timedelta(minutes=1))


def retry_delay(attempts: int) -> timedelta:
    """Long enough over all attempts to outlast a file store that answers, but is still starting."""
    return lease_length() * attempts**3 / 6


def outgoing_delay(attempts: int, longest: timedelta) -> timedelta:
    return min(lease_length() / 6 * 2.0 ** min(attempts - 1, 20), longest)


def checkpoint_interval() -> timedelta:
    return lease_length() * 2


def time_limit(planned_seconds: int, more_seconds: int = 0) -> int | None:
    """Of an attempt; None is the site's own. It allows for a machine that is slower or busier than was planned."""
    extra = 3 * planned_seconds + more_seconds
    return int(min(settings.CELERY_TASK_TIME_LIMIT + extra, 2**31 - 1)) if extra else None


def generation_queue(generator: str) -> str:
    """Each generator has its own. No track can name a queue with a dot."""
    return f"{GENERATION}.{generator}"


def is_for_generation(queue: str) -> bool:
    return queue.startswith(generation_queue(""))
