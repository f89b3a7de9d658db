"""Mail and other outgoing jobs, done in threads of the server's own process.

They spend their time waiting for another server. In a worker, each would keep a submission from being scored.
"""

import logging
import threading
from contextlib import closing

from django.db import Error, close_old_connections, connection
from django.db.models import Min, QuerySet
from django.utils import timezone

from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.jobs.models import OutgoingJob, State, job_types
from datajoust_worker import loop
from datajoust_worker.database import Database

logger = logging.getLogger(__name__)
_FIRST = ("in_background", "not_before", "pk")
MAX_RECEIVERS = 4  # at once, for each kind of job. Each takes a connection to the database.


class Courier:
    """Each receiver gets a thread of its own, so that a slow one holds up no other."""

    def __init__(self) -> None:
        kinds = [kind for kind in job_types() if issubclass(kind, OutgoingJob)]
        self.threads: dict[type[OutgoingJob], dict[object, threading.Thread]] = {kind: {} for kind in kinds}

    def dispatch(self) -> None:
        """Start on whatever is ready, and return at once."""
        try:
            close_old_connections()
            for kind in self.threads:
                self._dispatch(kind)
        except Error as error:
            logger.warning("Could not look for outgoing jobs, will try again: %s", error)

    def _dispatch(self, kind: type[OutgoingJob]) -> None:
        busy = self.threads[kind] = {key: thread for key, thread in self.threads[kind].items() if thread.is_alive()}
        waiting = _ready(kind).values_list(kind.receiver_field).annotate(since=Min("not_before")).order_by("since")
        for receiver, _ in waiting:
            if receiver not in busy and len(busy) < MAX_RECEIVERS:
                busy[receiver] = threading.Thread(target=_serve, args=(kind, receiver), daemon=True)
                busy[receiver].start()


def _ready(kind: type[OutgoingJob]) -> QuerySet[OutgoingJob]:
    now = timezone.now()
    return kind.objects.filter(state=State.QUEUED, due_at__lte=now, not_before__lte=now)


def _serve(kind: type[OutgoingJob], receiver: object) -> None:
    """Until one fails. So a receiver that is down is tried once in a while, however much waits for it."""
    with closing(connection):
        try:
            while job := _ready(kind).filter(**{kind.receiver_field: receiver}).order_by(*_FIRST).first():
                loop.work(source := Database(kind, job.pk), lambda *_: HANDLERS[kind](source.held))
                if kind.objects.filter(pk=job.pk, state=State.QUEUED).exists():
                    return
        except Error as error:  # Its lease runs out, and the job is queued again.
            logger.warning("The database does not answer: %s", error)
