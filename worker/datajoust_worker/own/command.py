"""`datajoust worker --url`. Jobs run in child processes, so this one can hand them back whatever they are stuck in."""

import logging
import multiprocessing
import os
import re
import secrets
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from multiprocessing.connection import wait

import httpx

from datajoust import Refused
from datajoust.client.connection import Connection
from datajoust.client.worker_records import QUEUE, Welcome
from datajoust.core.compute import scoring_conditions
from datajoust.core.errors import quoted
from datajoust.data.pretrained import allow_only
from datajoust.scoring.work import Report
from datajoust_worker.capabilities import this_machine
from datajoust_worker.loop import volunteer_for_oom_killer
from datajoust_worker.own.lane import Holding, Lane, Options, remove_leftovers
from datajoust_worker.own.site import connect, send_report

logger = logging.getLogger(__name__)
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
DEFAULT_QUEUES = ["scoring", "containers"]
_DONE, _REFUSED, _SPENT = 0, 3, 4  # how a lane's process ends
_DEATHS = {-signal.SIGALRM: "ran out of time", -signal.SIGKILL: "was killed, most likely for want of memory"}
_forking = multiprocessing.get_context("fork")


def run(options: Options, allowed_models: list[str] | None) -> None:
    """Without `allowed_models`, it loads those that the site allows."""
    if wrong := [name for name in options.queues if not re.fullmatch(QUEUE, name) or name.startswith("generation")]:
        raise Refused(f"An own worker serves scoring and the queues of containers, and not {quoted(wrong[0])}.")
    with closing((connection := connect(options.url, options.token)).http):
        welcome = connection.get(Welcome, "/worker")
    options = replace(options, queues=options.queues or welcome.queues or DEFAULT_QUEUES)
    allow_only(welcome.allowed_models if allowed_models is None else allowed_models)
    has = this_machine()
    with scoring_conditions():  # which imports the scorer's libraries, so that no job waits for them
        pass
    if not has.engine and options.queues != ["scoring"]:
        print("No Docker engine answers, so containers are not run until one does.")
    serves = f"{', '.join(options.queues)} for {welcome.challenge or 'every challenge'}"
    with _Supervisor(options, welcome.patience_seconds) as supervisor:
        print(f"The worker {welcome.name} serves {serves}, at {connection.url}. Press Ctrl-C to stop.", flush=True)
        supervisor.run()


def _run_lane(make_lane: Callable[[], Lane]) -> None:
    for number in STOP_SIGNALS:  # A scheduler signals every process at once. Only the parent must act on it.
        signal.signal(number, lambda *_: None)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    volunteer_for_oom_killer()
    try:
        (lane := make_lane()).work()
    except Refused as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(_REFUSED)
    sys.exit(_SPENT if lane.is_spent else _DONE)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class _Child:
    def __init__(self, make_lane: Callable[[Holding], Lane], holding: Holding | None = None) -> None:
        self.holding = holding or _forking.RawValue(Holding)
        self.process = _forking.Process(target=_run_lane, args=[lambda: make_lane(self.holding)])
        self.process.start()


class _Supervisor:
    """It keeps one lane running and, while that has a long job, a second one, so that short jobs need not wait."""

    def __init__(self, options: Options, patience_seconds: float) -> None:
        self._options, self._patience_seconds, self._is_stopping = options, patience_seconds, False
        host = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())[:60]
        self._instance = f"{host}-{secrets.token_hex(3)}"
        self._main: _Child | None = None
        self._side: _Child | None = None

    def __enter__(self) -> "_Supervisor":
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._request_stop)
        return self

    def _request_stop(self, *_: object) -> None:
        self._is_stopping = True

    def _start(self, beside: Holding | None = None, holding: Holding | None = None) -> _Child:
        return _Child(lambda own: Lane(self._options, self._instance, self._patience_seconds, own, beside), holding)

    def run(self) -> None:
        options = self._options
        has_side_lane = "scoring" in options.queues and not (options.once or options.exit_when_idle)
        self._main = self._start()
        while not self._is_stopping:
            if self._side and self._has_ended(self._side):
                self._side = None
            if self._has_ended(self._main):
                if self._main.process.exitcode == _DONE or options.once:
                    return
                self._main = self._start(holding=self._main.holding)
            if has_side_lane and self._main.holding.is_long and not self._side:
                self._side = self._start(beside=self._main.holding)
            wait([child.process.sentinel for child in (self._main, self._side) if child], timeout=0.25)

    def _has_ended(self, child: _Child) -> bool:
        """A job whose process died has failed. Saying so spares it the wait for its lease to run out."""
        if (code := child.process.exitcode) is None:
            return False
        lease, child.holding.lease, child.holding.is_long = child.holding.lease.decode(), b"", False
        if code == _REFUSED or (code == 1 and not lease):
            sys.exit(1)  # It has said why.
        if lease and not self._is_stopping:
            reason = f"The worker's process {_DEATHS.get(code, f'ended with the status {code}')}."
            logger.warning(reason)
            self._tell_site(lambda site: send_report(site, lease, Report(ending="failed", reason=reason)))
        return True

    def __exit__(self, *_: object) -> None:
        for number in STOP_SIGNALS:  # A second signal ends it at once.
            signal.signal(number, signal.SIG_DFL)
        for child in filter(None, (self._main, self._side)):
            child.process.kill()
            child.process.join()
        self._tell_site(lambda site: site.http.delete(f"/worker/instances/{self._instance}", timeout=5))
        if this_machine().engine:
            self._tell_site(lambda site: remove_leftovers(self._options, site))

    def _tell_site(self, tell: Callable[[Connection], object]) -> None:
        """If the site does not hear it, the lease runs out by itself."""
        with closing((connection := connect(self._options.url, self._options.token)).http):
            try:
                tell(connection)
            except (Refused, httpx.TransportError) as error:
                logger.warning("Could not tell the site: %s", error)
