"""Claim, fetch, run, report. This imports neither Django nor Celery, so it works with any source of jobs."""

import logging
import os
import re
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Protocol

from datajoust.sandbox.spec import HostFault
from datajoust.scoring.containers.runner import Host
from datajoust.scoring.progress import Training
from datajoust.scoring.work import LeaseLost, Progress, Report, WorkOrder, run

logger = logging.getLogger(__name__)
_VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"


@dataclass(frozen=True)
class Lease:
    kind: str
    job_id: int
    token: str
    renewal_seconds: float
    time_limit: int = 0  # seconds after which the process is killed, if any
    order: WorkOrder | None = None  # None for a job that is the site's own business


class JobSource(Protocol):
    def claim(self) -> Lease | None:
        """None when there is no more to do."""

    def renew(self, lease: Lease, progress: Progress | Training | None = None) -> bool:
        """Whether it is still held. Any thread may call this. An outage must not end a training."""

    def keep(self, lease: Lease, fit: str, checkpoint: bytes) -> bool:
        """Store it for the next attempt, in place of that fit's last. Otherwise as `renew`."""

    def fetch(self, lease: Lease, sha256: str) -> Path | IO[bytes]:
        """A file that the order names. One of the track's must be a path."""

    def finish(self, lease: Lease, report: Report) -> None:
        """It changes nothing unless the lease is still held."""


def evaluate(source: JobSource, lease: Lease, host: Host | None = None) -> None:
    def watch(progress: Progress | Training) -> None:
        if not source.renew(lease, progress):
            raise LeaseLost

    def keep(fit: str, checkpoint: bytes) -> None:
        if not source.keep(lease, fit, checkpoint):
            raise LeaseLost

    assert lease.order is not None
    with seeing_only(lease.order.gpus):
        report = run(lease.order, partial(source.fetch, lease), watch, host, keep)
    _finish(source, lease, report)


@contextmanager
def seeing_only(gpus: Sequence[str]) -> Iterator[None]:
    """CUDA reads this once, and holds memory until its process ends. So a job with GPUs needs a process of its own."""
    before, os.environ[_VISIBLE_GPUS] = os.environ.get(_VISIBLE_GPUS), ",".join(gpus)
    try:
        yield
    finally:
        del os.environ[_VISIBLE_GPUS]
        os.environ.update({} if before is None else {_VISIBLE_GPUS: before})


def volunteer_for_oom_killer() -> None:
    """When the machine runs out of memory, Linux then ends this process, and not the site or its database."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _finish(source: JobSource, lease: Lease, report: Report) -> None:
    if report.ending == "failed":
        logger.warning("%s %s failed: %s", lease.kind, lease.job_id, report.reason)
    source.finish(lease, report)


def work(source: JobSource, perform: Callable[[JobSource, Lease], None] = evaluate) -> None:
    while lease := source.claim():
        with _killed_after(lease.time_limit), kept_alive(source, lease), reporting_errors(source, lease):
            perform(source, lease)


@contextmanager
def reporting_errors(source: JobSource, lease: Lease) -> Iterator[None]:
    try:
        yield
    except LeaseLost:
        logger.info("%s %s was taken from this worker", lease.kind, lease.job_id)
    except HostFault as fault:
        _finish(source, lease, Report.of_fault(fault))
    except Exception as error:
        logger.exception("%s %s failed", lease.kind, lease.job_id)
        # PyTorch's are plain runtime errors.
        is_memory = isinstance(error, MemoryError) or re.search("out of memory|can't allocate memory", str(error))
        reason = traceback.format_exc() + ("The worker ran out of memory." if is_memory else "")
        source.finish(lease, Report(ending="failed", reason=reason))


@contextmanager
def kept_alive(source: JobSource, lease: Lease) -> Iterator[None]:
    def renew_until_done() -> None:
        while not done.wait(lease.renewal_seconds):
            try:
                if not source.renew(lease):
                    return
            except Exception:
                logger.exception("Could not renew the lease of %s %s", lease.kind, lease.job_id)

    done, thread = threading.Event(), threading.Thread(target=renew_until_done, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def _killed_after(seconds: int) -> Iterator[None]:
    """By the kernel, whatever the process is stuck in. Celery's own limit is fixed before the job is known."""
    if seconds:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(min(seconds, 2**31 - 1))
    try:
        yield
    finally:
        if seconds:
            signal.alarm(0)
