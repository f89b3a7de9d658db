"""A database or file store that is down is no fault of a job's, and costs it neither its result nor an attempt."""

import logging
import time
from collections.abc import Callable
from typing import ParamSpec

from django.core.files.storage import default_storage
from django.db import Error, connection

from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.leases import Lease, unlocking_if_frozen

logger = logging.getLogger(__name__)
P = ParamSpec("P")


def outlasting_the_database(write: Callable[P, object], *arguments: P.args, **options: P.kwargs) -> None:
    """Write, as soon as the database is back. It may happen twice, so it must depend on a lease being held."""
    deadline = time.monotonic() + policy.patience().total_seconds()
    while True:
        used = connection.connection
        try:
            with unlocking_if_frozen():
                write(*arguments, **options)
            return
        except Error as error:
            # A transaction that cannot be rolled back replaces its connection, if the database is back by then.
            is_lost = _drop_broken_connection() or connection.connection is not used
            if not is_lost or time.monotonic() > deadline:
                raise
            logger.warning("The database does not answer, will try again: %s", error)
            time.sleep(policy.sweep_interval().total_seconds())


def end_failed_attempt(lease: Lease, reason: str) -> None:
    if (connection.errors_occurred and _drop_broken_connection()) or not _store_answers():
        outlasting_the_database(lease.postpone, policy.retry_delay(1))
    else:
        outlasting_the_database(lease.fail, reason)


def _drop_broken_connection() -> bool:
    """Whether it was broken, or could not be made."""
    if connection.connection is not None and connection.is_usable():
        return False
    connection.close()
    return True


def _store_answers() -> bool:
    try:
        default_storage.exists("healthz")
    except Exception as error:
        logger.warning("The file store does not answer: %s", error)
        return False
    return True
