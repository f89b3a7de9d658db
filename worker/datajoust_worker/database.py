"""The database as a job source. Celery neither retries nor redelivers: the database and the sweeper do.

A database or file store that is down is no fault of a job's, and costs it neither its result nor an attempt.
"""

import io
import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from django.core.files.storage import default_storage
from django.db import Error, connection

from datajoust.scoring.matching import Capabilities, JobNeeds
from datajoust.scoring.progress import Training
from datajoust.scoring.work import LeaseLost, Progress, Report
from datajoust_challenges.jobs import leases, policy
from datajoust_challenges.jobs.claims import claim_next
from datajoust_challenges.jobs.models import Job
from datajoust_challenges.submissions import scoring, trainings
from datajoust_challenges.submissions.models import Evaluation
from datajoust_worker.capabilities import this_machine
from datajoust_worker.loop import Lease, reporting_errors

logger = logging.getLogger(__name__)


def _capabilities(needs: JobNeeds) -> Capabilities:
    return this_machine(with_engine=needs.engine)


class Database:
    """The one job that a message stands for. Without a `queue` that is the named job, with no time limit."""

    held: leases.Lease

    def __init__(self, job_type: type[Job], named: int, queue: str = "") -> None:
        self._job_type, self._named, self._queue = job_type, named, queue
        self._has_claimed, self._thread = False, threading.current_thread()
        self._recorded: Progress | None = None

    def claim(self) -> Lease | None:
        if self._has_claimed or (self._job_type is Evaluation and policy.CHORES_VARIABLE in os.environ):
            return None
        if not (found := claim_next(self._job_type, self._queue, _capabilities, named=self._named)):
            return None
        self._has_claimed, (self.held, seconds) = True, found
        lease = Lease(
            kind=self._job_type.__name__,
            job_id=self.held.job_id,
            token=str(self.held.token),
            renewal_seconds=policy.renewal_interval().total_seconds(),
            time_limit=seconds if self._queue else 0,
        )
        if self._job_type is not Evaluation:
            return lease
        with reporting_errors(self, lease):
            order, self._fetch = scoring.begin(self.held)
            return replace(lease, order=order)
        return None

    def renew(self, lease: Lease, progress: Progress | Training | None = None) -> bool:
        if progress is None:
            with closing(connection):
                return self.held.renew()
        if isinstance(progress, Training):
            return self._while_training(partial(scoring.record_progress, self.held, progress))
        try:
            if progress == self._recorded:
                return self.held.is_held()
            scoring.record_progress(self.held, progress)
            self._recorded = progress
        except Error as error:
            if progress.usage or not self._recorded or progress.task != self._recorded.task:
                raise  # Quotas depend on the task that it has come to.
            # A long run should outlast a short outage.
            logger.warning("Could not update the log of evaluation %s: %s", lease.job_id, error)
            connection.close()
        return True

    def keep(self, lease: Lease, fit: str, checkpoint: bytes) -> bool:
        return self._while_training(partial(trainings.keep_checkpoint, self.held, fit, io.BytesIO(checkpoint)))

    def _while_training(self, write: Callable[[], None]) -> bool:
        """Whether the lease may still be held. The next write makes up for one that fails."""
        with nullcontext() if threading.current_thread() is self._thread else closing(connection):
            try:
                write()
            except LeaseLost:
                return False
            except Exception as error:
                logger.warning("Could not record the training of evaluation %s: %s", self.held.job_id, error)
                _drop_broken_connection()
        return True

    def fetch(self, lease: Lease, sha256: str) -> Path | IO[bytes]:
        return self._fetch(sha256)

    def finish(self, lease: Lease, report: Report) -> None:
        if report.ending == "failed" and not report.is_final and _is_outage():
            outlasting_the_database(partial(self.held.postpone, policy.retry_delay(1)))
        else:
            outlasting_the_database(partial(scoring.record_ending, self.held, report))


def outlasting_the_database(write: Callable[[], object]) -> None:
    """Write, as soon as the database is back. It may happen twice, so it must depend on a lease being held."""
    deadline = time.monotonic() + policy.patience().total_seconds()
    while True:
        used = connection.connection
        try:
            with leases.unlocking_if_frozen():
                write()
            return
        except Error as error:
            # A transaction that cannot be rolled back replaces its connection, if the database is back by then.
            is_lost = _drop_broken_connection() or connection.connection is not used
            if not is_lost or time.monotonic() > deadline:
                raise
            logger.warning("The database does not answer, will try again: %s", error)
            time.sleep(policy.sweep_interval().total_seconds())


def _drop_broken_connection() -> bool:
    """Whether it was broken, or could not be made."""
    if connection.connection is not None and connection.is_usable():
        return False
    connection.close()
    return True


def _is_outage() -> bool:
    if connection.errors_occurred and _drop_broken_connection():
        return True
    try:
        default_storage.exists("healthz")
    except Exception as error:
        logger.warning("The file store does not answer: %s", error)
        return True
    return False
