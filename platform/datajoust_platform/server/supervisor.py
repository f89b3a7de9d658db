"""Keeps child processes running, and leaves none behind."""

import logging
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

import psutil

from datajoust import Refused

logger = logging.getLogger(__name__)
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_SECONDS = 8
# A process that keeps dying this soon after its start will not be cured by another start.
EARLY_SECONDS = 10
MAX_EARLY_EXITS = 3
TRACING_SECONDS = 2  # between searches for a service's children, each of which reads every process on the machine


@dataclass
class Service:
    name: str
    command: list[str]
    inherited_files: Sequence[int] = ()
    environment: Mapping[str, str] = field(default_factory=dict)  # Ours overrides it.
    is_wanted: Callable[[], bool] = lambda: True  # It is not started until then.
    process: "subprocess.Popen[bytes] | None" = None
    started_at: float = 0
    early_exits: int = 0
    family: set[psutil.Process] = field(default_factory=set)
    traced_at: float = 0
    is_stalled: bool = False  # Set it to have the service replaced.
    niceness: int = 0  # on top of ours

    def start(self) -> None:
        # The pipe is never written to. Its end tells the child that we are gone, however we went.
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.PIPE, pass_fds=self.inherited_files, env={**self.environment, **os.environ}
        )
        if self.niceness:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(self.process.pid).nice(min(os.nice(0) + self.niceness, 19))
        self.started_at, self.is_stalled = time.monotonic(), False

    def is_running(self) -> bool:
        if self.process is None or self.process.poll() is not None:
            return False
        if time.monotonic() > self.traced_at + TRACING_SECONDS:
            self.trace_family()
        return True

    def trace_family(self) -> None:
        """Remembered now, because once a parent is killed its children can no longer be traced to it."""
        self.traced_at = time.monotonic()
        if self.process and self.process.poll() is None:
            with suppress(psutil.Error):
                children = psutil.Process(self.process.pid).children(recursive=True)
                self.family = {member for member in self.family if member.is_running()}.union(children)

    def kill(self) -> None:
        self.trace_family()
        if self.process:
            self.process.kill()
            self.process.communicate()
        for member in self.family:
            with suppress(psutil.Error):
                member.kill()
        self.family = set()


class Supervisor:
    def __init__(self, services: Sequence[Service], *, first_alone: bool = False) -> None:
        self.services = services
        self.first_alone = first_alone  # Until it is cleared, the first service has the cores to itself.
        self.stopping = False
        self._out_of_patience = False

    def __enter__(self) -> Self:
        for number in STOP_SIGNALS:
            # Under nohup, a hang-up is meant to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._request_stop)
        self._tend()
        return self

    def _request_stop(self, number: int, _: object) -> None:
        self._out_of_patience = self.stopping and number == signal.SIGINT  # a second Ctrl-C
        self.stopping = True

    def run_until(self, condition: Callable[[], bool] = lambda: False, interval: float = 0.25) -> None:
        while not self.stopping and not condition():
            self._tend()
            time.sleep(interval)

    def _tend(self) -> None:
        for service in self.services[:1] if self.first_alone else self.services:
            if service.process is None and service.is_wanted():
                service.start()
            elif service.process and (service.is_stalled or not service.is_running()) and not self.stopping:
                self._restart(service)

    def _restart(self, service: Service) -> None:
        early = time.monotonic() - service.started_at < EARLY_SECONDS
        service.early_exits = service.early_exits + 1 if early else 0
        if service.early_exits >= MAX_EARLY_EXITS:
            raise Refused(f"The {service.name} keeps stopping. Its messages are above.")
        logger.warning("The %s %s; starting it again", service.name, "stalled" if service.is_stalled else "stopped")
        service.kill()
        service.start()

    def __exit__(self, *_: object) -> None:
        for service in self.services:
            if service.is_running() and service.process:
                service.trace_family()
                service.process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(Service.is_running, self.services)) and not self._out_of_patience and time.monotonic() < deadline:
            time.sleep(0.05)
        for service in self.services:
            service.kill()
