"""The processes and threads that make up a running site."""

import logging
import os
import re
import secrets
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from django.conf import settings
from django.db import Error, close_old_connections, connection

from datajoust import Refused
from datajoust_challenges.jobs import cores, policy, workers
from datajoust_challenges.jobs.leases import unlocking_if_frozen
from datajoust_challenges.jobs.models import Worker
from datajoust_challenges.upkeep import keep_up
from datajoust_platform.server import DEFAULT_QUEUES
from datajoust_platform.server.supervisor import TRACING_SECONDS, Service, Supervisor
from datajoust_worker.capabilities import this_machine
from datajoust_worker.cores import ASKING_SECONDS, machine_id
from datajoust_worker.courier import Courier
from datajoust_worker.machine import remove_leftovers

logger = logging.getLogger(__name__)
_HEARTBEAT_SECONDS = 2
# -P keeps files in the working directory from standing in for installed modules.
_PYTHON = [sys.executable, "-P", "-m", "datajoust_platform.server.tethered"]


def web_server(listener: socket.socket) -> Service:
    options = {
        "bind": f"fd://{listener.fileno()}",
        "workers": settings.WEB_PROCESSES,
        "threads": 8,
        "graceful-timeout": 5,
        "log-level": "warning",
        "config": "python:datajoust_platform.server.gunicorn",
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    command = [*_PYTHON, "gunicorn", *arguments, "datajoust_platform.wsgi"]
    # Otherwise glibc keeps, for each thread, all the memory that its largest upload took.
    return Service("web server", command, [listener.fileno()], {"MALLOC_MMAP_THRESHOLD_": str(2**20)})


def _celery_worker(name: str, queues: str, processes: int) -> Service:
    options = [f"--queues={queues}", f"--concurrency={processes}", "--loglevel=WARNING"]
    if queues != policy.QUEUE and not policy.is_for_generation(queues) and this_machine(with_engine=False).gpus:
        options.append("--max-tasks-per-child=1")  # A process holds on to its GPU until it ends.
    # Workers never talk to each other: all that they share is in the database.
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    command = [*_PYTHON, "celery", "--quiet", "--app=datajoust_worker.app", "worker", *options, *alone]
    # Django's checks would import every view.
    return Service(f"{name} worker", command, environment={"CELERY_SKIP_CHECKS": "1"})


def queue_names(text: str) -> list[str]:
    generating = [policy.generation_queue(name) for name in settings.GENERATORS]
    long = [policy.LONG_QUEUE] if settings.LONG_PROCESSES else []
    groups = {policy.QUEUE: [policy.QUEUE, *long], policy.LONG_QUEUE: long, policy.GENERATION: generating}
    names = [name for word in re.findall(r"[^\s,]+", text.lower()) for name in groups.get(word, [word])]
    if unknown := [name for name in names if "." in name and name not in (*generating, *long, policy.CHORES)]:
        raise Refused(f"The queue {unknown[0]} is for no generator in DATAJOUST_GENERATORS.")
    if not names:
        raise Refused(f"There is no queue to serve. Set DATAJOUST_GENERATORS, or name others, as in {DEFAULT_QUEUES}.")
    return list(dict.fromkeys(names))


def is_for_containers(queue: str) -> bool:
    return queue not in (policy.QUEUE, policy.LONG_QUEUE, policy.CHORES) and not policy.is_for_generation(queue)


@contextmanager
def supervised(
    others: list[Service], queues: list[str], heartbeat: Path | None = None, *, first_alone: bool = False
) -> Iterator[Supervisor]:
    """Run these services, workers for any `queues`, and the upkeep.

    Short jobs, long ones, containers and each generator have processes of their own, so that none delays another.
    """
    name = os.environ[policy.WORKER_NAME_VARIABLE] = f"{socket.gethostname()[:150]}-{secrets.token_hex(3)}"
    watches = _Watches(name)
    processes = {policy.generation_queue(key): one.processes for key, one in settings.GENERATORS.items()}
    processes[policy.LONG_QUEUE] = settings.LONG_PROCESSES
    plain = {one: processes.get(one, settings.WORKER_PROCESSES) for one in queues if not is_for_containers(one)}
    pools = {queue: _celery_worker(queue, queue, count) for queue, count in plain.items()}
    if policy.CHORES in plain:
        pools[policy.CHORES] = _celery_worker("chores", f"{policy.QUEUE},{policy.LONG_QUEUE}", plain[policy.CHORES])
        pools[policy.CHORES].environment = {**pools[policy.CHORES].environment, policy.CHORES_VARIABLE: "1"}
    for_containers = ",".join(filter(is_for_containers, queues))
    # On shared cores a score can wait, where an upload, a page or a timed run cannot.
    if (others or for_containers) and policy.QUEUE in pools:
        pools[policy.QUEUE].niceness = settings.NICENESS
    if long := pools.get(policy.LONG_QUEUE):
        long.niceness, long.is_wanted = 2 * settings.NICENESS, lambda: watches.has_had_long_job
    bystanders = [*others, *pools.values()]  # The container worker takes part in a timed run.
    if for_containers:
        pools[for_containers] = _celery_worker("container", for_containers, settings.CONTAINER_PROCESSES)
        pools[for_containers].is_wanted = lambda: bool(watches.has.engine)
        watches.every(policy.renewal_interval().total_seconds(), watches.engine)
    shared = {for_containers: settings.CONTAINER_PROCESSES} if for_containers else {}
    with Supervisor([*others, *pools.values()], first_alone=first_alone) as supervisor:
        upkeep = watches.every(policy.sweep_interval().total_seconds(), watches.upkeep, plain, shared)
        watches.every(policy.sweep_interval().total_seconds(), Courier().dispatch)
        watches.every(settings.LEASE_SECONDS, watches.stalls, pools)
        if hasattr(os, "sched_setaffinity"):
            watches.every(ASKING_SECONDS, watches.cores, bystanders)
        if heartbeat:
            watches.every(_HEARTBEAT_SECONDS, watches.heartbeat, heartbeat)
        try:
            yield supervisor
        finally:
            watches.stopped.set()
    upkeep.join(5)
    with suppress(Error):  # The leases run out by themselves.
        workers.report_stopped(name)
    watches.clear_up_engine()


class _Watches:
    """Each watch has a thread of its own, so that one that hangs holds up no other."""

    def __init__(self, worker_name: str) -> None:
        self.name, self.stopped, self.has = worker_name, threading.Event(), this_machine(with_engine=False)
        self.has_had_long_job = False  # Many sites never have one, and so need no processes for them.
        self._quiet_until = self._confined_until = 0.0
        self._reserved: set[int] = set()

    def every(self, seconds: float, watch: Callable[..., None], *arguments: object) -> threading.Thread:
        def repeat() -> None:
            with closing(connection):
                while not self.stopped.is_set():
                    watch(*arguments)
                    self.stopped.wait(seconds)

        (thread := threading.Thread(target=repeat, name=watch.__name__, daemon=True)).start()
        return thread

    def upkeep(self, plain: dict[str, int], for_containers: dict[str, int]) -> None:
        """Beside the worker and not inside it, so that it still runs when the worker is busy or dead."""
        try:
            close_old_connections()
            with unlocking_if_frozen():
                if plain or for_containers:
                    workers.report_alive(self.name, plain | for_containers if self.has.engine else plain, self.has)
                if policy.LONG_QUEUE in plain and not self.has_had_long_job:
                    self.has_had_long_job = workers.has_waiting(policy.LONG_QUEUE)
                if time.monotonic() >= self._quiet_until:
                    keep_up()
        except Error as error:
            logger.warning("The database does not answer: %s", error)
            # No lease can be renewed meanwhile, so give their holders time before any is taken for dead.
            self._quiet_until = time.monotonic() + policy.resend_delay().total_seconds()

    def stalls(self, pools: Mapping[str, Service]) -> None:
        with suppress(Error), closing(connection):
            for served, service in pools.items():
                has_had_time = time.monotonic() - service.started_at > policy.stall_limit().total_seconds()
                # A generator may rightly be loading its model for longer.
                if service.process and service.is_wanted() and has_had_time and not policy.is_for_generation(served):
                    service.is_stalled = workers.is_stalled(self.name, served.split(","))

    def heartbeat(self, path: Path) -> None:
        """For a health check that need not start Python: it is fresh while this worker is known to serve a queue."""
        with suppress(Error, OSError):  # Missing the beat is the report.
            close_old_connections()
            if any(worker.pools for worker in Worker.alive().filter(name=self.name)):
                path.touch()

    def engine(self) -> None:
        self.has = this_machine()
        self.clear_up_engine()

    def clear_up_engine(self) -> None:
        try:
            close_old_connections()
            if self.has.engine:
                remove_leftovers()
        except Exception as error:
            logger.warning("Could not clear up the Docker engine, will try again: %s", error)

    def cores(self, bystanders: Sequence[Service]) -> None:
        """Keeps them off the cores of a timed run, for as long as it lasts. This needs no privilege."""
        try:
            self._reserved = cores.reserved(machine_id())
        except Error:
            connection.close()
        if self._reserved:  # For a while longer, so that a process which was forked meanwhile gets its cores back too.
            self._confined_until = time.monotonic() + 2 * TRACING_SECONDS
        if time.monotonic() < self._confined_until:
            given = os.sched_getaffinity(0)
            for service in bystanders:
                _confine(service, given - self._reserved or given)


def _confine(service: Service, allowed: set[int]) -> None:
    if service.process is None or service.process.returncode is not None:
        return
    with suppress(psutil.Error):
        for member in (psutil.Process(service.process.pid), *service.family):
            with suppress(psutil.Error):
                for thread in member.threads() if member.is_running() else ():
                    with suppress(OSError):  # It has ended.
                        os.sched_setaffinity(thread.id, allowed)
