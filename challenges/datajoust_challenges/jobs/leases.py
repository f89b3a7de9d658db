"""A worker's hold on a job. Each step is one conditional UPDATE, so doubled or late messages do nothing."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Self

from django.db import connection, transaction
from django.db.models import F, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from datajoust.data.text import storable
from datajoust.scoring.work import LeaseLost
from datajoust_challenges.base.idle import IdleLimit
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import Job, State
from datajoust_challenges.jobs.signals import given_up
from datajoust_challenges.jobs.turns import gives_way

_MAX_LOG_ENTRY = 20_000


@dataclass(frozen=True)
class Lease:
    job_type: type[Job]
    job_id: int
    token: uuid.UUID
    gpus: Sequence[str] = field(default=(), compare=False)  # their ids, where it was just claimed

    @classmethod
    def claim(
        cls,
        job_type: type[Job],
        job_id: int,
        worker: str = "",
        token: uuid.UUID | None = None,
        gpus: Sequence[str] = (),
    ) -> Self | None:
        """Without a name, the worker is the one that this process belongs to."""
        now, token = timezone.now(), token or uuid.uuid4()
        worker = worker or os.environ.get(policy.WORKER_NAME_VARIABLE, "")
        ready = job_type.objects.filter(pk=job_id, state=State.QUEUED, not_before__lte=now)
        fields = {"state": State.RUNNING, "lease": token, "worker": worker, "attempts": F("attempts") + 1}
        fields |= {"started_at": now, "due_at": now + policy.lease_length(), "gpus": ",".join(gpus)}
        claimed = ready.filter(in_background=False).update(**fields) or (
            not gives_way(job_type, job_id, worker) and ready.update(**fields)
        )
        return cls(job_type, job_id, token, gpus) if claimed else None

    @property
    def _held(self) -> QuerySet[Job]:
        return self.job_type.objects.filter(pk=self.job_id, state=State.RUNNING, lease=self.token)

    def is_held(self) -> bool:
        return self._held.exists()

    @contextmanager
    def holding(self, **fields: Any) -> Iterator[None]:
        """A transaction that sets these fields, and that happens only while the lease is held."""
        with transaction.atomic():
            if not self._held.update(**fields):
                raise LeaseLost
            yield

    def renew(self) -> bool:
        return bool(self._held.update(due_at=timezone.now() + policy.lease_length()))

    def finish(self, state: State, **fields: Any) -> bool:
        """False if the lease was lost. Write results in the same transaction, and only after True."""
        return bool(self._held.update(state=state, lease=None, due_at=None, finished_at=timezone.now(), **fields))

    def fail(self, reason: str, *, for_good: bool = False) -> None:
        end_attempt(self._held, reason, wait=True, for_good=for_good)

    def postpone(self, wait: timedelta, **fields: Any) -> None:
        """Queue it again for later. Being told to wait is no failure, so it uses up no attempt."""
        later = timezone.now() + wait
        self._held.update(
            state=State.QUEUED, lease=None, attempts=F("attempts") - 1, due_at=later, not_before=later, **fields
        )


# What a worker does with each kind of job but an evaluation. An app adds its own in `hooks.py`.
HANDLERS: dict[type[Job], Callable[[Lease], None]] = {}


@contextmanager
def unlocking_if_frozen() -> Iterator[None]:
    """In here, PostgreSQL ends a transaction after a lease of silence.

    A process that froze while it held a challenge's lock would otherwise stop every upload to that challenge.
    """
    with connection.execute_wrapper(IdleLimit(policy.lease_length())):
        yield


def end_attempt(running: QuerySet[Job], reason: str, *, wait: bool, for_good: bool = False) -> None:
    """Queue a job again or, after its last attempt, give it up. `running` selects at most one job."""
    if (job := running.first()) is None:
        return
    now, attempts = timezone.now(), job.attempts
    text = storable(reason[-_MAX_LOG_ENTRY:])
    entry = f"Attempt {attempts}, {now:%Y-%m-%d %H:%M:%S} UTC: {text}\n"
    log = Concat(F("log"), Value(entry), output_field=TextField())
    if for_good or attempts >= job.max_attempts:
        with transaction.atomic():
            if running.update(state=State.FAILED, lease=None, due_at=None, finished_at=now, log=log):
                given_up.send(type(job), job=job)
    else:
        retry_at = now + job.retry_delay(attempts) if wait else now
        running.update(state=State.QUEUED, lease=None, due_at=retry_at, not_before=retry_at, log=log)
