"""One process of an own worker, which claims jobs and does them one after another."""

import ctypes
import logging
import sys
import time
import uuid
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path

from datajoust.client.connection import Connection
from datajoust.client.worker_records import ClaimRequest, TimedCores
from datajoust.core.tokens import digest_of
from datajoust.data import file_cache
from datajoust.sandbox.engine import OWNER, RUN, Engine
from datajoust.scoring.containers.runner import Host
from datajoust.scoring.matching import Capabilities
from datajoust_worker import loop
from datajoust_worker.capabilities import this_machine
from datajoust_worker.cores import Reservation, machine_id
from datajoust_worker.own.site import Site, connect, is_held

logger = logging.getLogger(__name__)
_ENGINE_SECONDS = 60  # between two looks at the Docker engine


@dataclass(frozen=True)
class Options:
    url: str
    token: str
    cache: file_cache.FileCache
    queues: list[str]
    once: bool = False
    exit_when_idle: bool = False
    heartbeat: Path | None = None
    runtime: str = ""  # Docker's

    @property
    def owner(self) -> str:
        """The label of its containers, since several workers may share an engine."""
        return digest_of(f"containers {self.token}")[:16]


class Holding(ctypes.Structure):
    """A lane's job, in memory that it shares with the process that started it."""

    _fields_ = [("lease", ctypes.c_char * 36), ("is_long", ctypes.c_bool)]


def remove_leftovers(options: Options, connection: Connection) -> None:
    """What runs with this token left on the engine when their process died."""
    try:
        with Engine(timeout=60) as engine:
            engine.remove_abandoned(
                lambda labels: labels[OWNER] == options.owner and not is_held(connection, labels[RUN])
            )
    except Exception as error:
        logger.warning("Could not clear up the Docker engine, will try again: %s", error)


class Lane:
    """With `beside`, it takes only short jobs, and only while that lane has a long one."""

    def __init__(
        self, options: Options, instance: str, patience_seconds: float, holding: Holding, beside: Holding | None = None
    ) -> None:
        self._options, self._instance, self._holding, self._beside = options, instance, holding, beside
        self._connection = connect(options.url, options.token)
        self._connection.has_answered = True  # the greeting, so it is worth waiting for
        self._site = Site(self._connection, self._next_request, options.cache, patience_seconds, self._beat)
        self._has, self._looked_at = Capabilities(), -inf
        self._has_worked = self.is_spent = False

    def work(self) -> None:
        loop.work(self._site, self._perform)

    def _next_request(self) -> ClaimRequest | None:
        self._holding.lease, self._holding.is_long = b"", False
        is_unwanted = self._beside is not None and not self._beside.is_long
        if is_unwanted or self.is_spent or (self._options.once and self._has_worked):
            return None
        if time.monotonic() > self._looked_at + _ENGINE_SECONDS:
            self._has, self._looked_at = this_machine(), time.monotonic()
            if self._has.engine:
                remove_leftovers(self._options, self._connection)
        return ClaimRequest(
            instance=self._instance,
            lease=uuid.uuid4(),
            queues=self._options.queues,
            capabilities=self._has,
            wait=not self._options.exit_when_idle,
            short_only=self._beside is not None,
        )

    def _perform(self, source: loop.JobSource, lease: loop.Lease) -> None:
        job, self._has_worked = self._site.job, True
        self._holding.lease, self._holding.is_long = lease.token.encode(), job.has_room_beside
        logger.info("Began evaluation %s", lease.job_id)
        reserve = Reservation(partial(self._reserve, lease))
        host = Host(reserve=reserve, runtime=self._options.runtime, owner=self._options.owner, run=lease.token)
        file_cache.begin_work()
        try:
            loop.evaluate(source, lease, host)
        finally:
            file_cache.end_work()
            if job.has_room_beside or job.order.container:  # An engine that has gone must cost no further attempt.
                self._looked_at = -inf
            # CUDA learns once which GPUs it may use, and holds their memory until its process ends.
            self.is_spent = bool(self._has.gpus and (job.order.gpus or "torch" in sys.modules))

    def _reserve(self, lease: loop.Lease, cores: list[int]) -> None:
        self._site.reserve(lease, TimedCores(machine=machine_id(), cores=cores))

    def _beat(self) -> None:
        if self._options.heartbeat:
            self._options.heartbeat.touch()
