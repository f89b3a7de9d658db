"""Deadline night on a site that scores nothing itself. Its own workers reach it through a wire that can be cut."""

import re
import select
import signal
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import datajoust
from tests.end_to_end.faults.faults import freeze_worker, kill_scoring_process, kill_worker
from tests.end_to_end.faults.night import Night
from tests.support import PATIENCE
from tests.support.deployments import is_alive, wait_for


class _Connection(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.site_port)) as site:
            asked, answered = b"", 0
            while True:
                source = select.select([self.request, site], [], [])[0][0]
                if not (content := source.recv(2**16)):
                    return
                if source is site:
                    answered += len(content)
                elif found := re.match(rb"(?:GET|POST|PUT|DELETE) (/\S+)", content):
                    asked, answered = found[1], 0
                    self.server.resumed += bool(re.search(rb"(?i)range: bytes=[1-9]", content))
                target = self.request if source is site else site
                if self.server.cuts(_moment(asked, answered, content)):
                    target.sendall(content[: len(content) // 2] * (source is not site))
                    return
                target.sendall(content)


def _moment(asked, answered, content):
    if asked.endswith(b"/report"):
        return "the answer to a report" if answered else "a report" if b'"resamples"' in content else ""
    return "a job" if b'"order"' in content else "a download" if b"/files/" in asked and answered > 2**19 else ""


class Wire(ThreadingTCPServer):
    """A proxy on loopback. It cuts a connection once at each moment in `armed`."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.armed, self.resumed, self.url = set(), 0, f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def cuts(self, moment):
        with suppress(KeyError):
            self.armed.remove(moment)
            return True
        return False


class OwnNight(Night):
    serve_options = ("--no-scoring",)

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.wire = Wire()

    def end(self):
        super().end()
        self.wire.shutdown()
        self.wire.server_close()

    def start_worker(self):
        """With a token and a cache of its own, and none of the site's settings."""
        name, self.wire.site_port = f"lab-{len(self.deployment.commands)}", int(self.web.url.rpartition(":")[2])
        with datajoust.Client(self.web.url, self.organizer) as olga:
            token = olga.organizing("pets").add_worker(name)
        variables = dict.fromkeys(self.deployment.variables, "") | {"DATAJOUST_WORKER_TOKEN": token}
        variables["DATAJOUST_HOME"] = str(self.deployment.folder / name)
        worker = self.deployment.launch("worker", "--url", self.wire.url, **variables)
        worker.name = name
        return worker

    def replace(self, worker):
        self.workers[self.workers.index(worker)] = self.start_worker()

    def scoring_processes(self, worker):
        return list(filter(is_alive, worker.family()))

    def job_of(self, worker):
        return next(job for name, job in self.held.items() if name.startswith(f"{worker.name}@"))


def _is_held_by(night, worker):
    return any(name.startswith(f"{worker.name}@") for name in night.running())


@contextmanager
def _cutting(night, *moments):
    night.wire.armed.update(moments)
    yield
    wait_for(lambda: night.wire.armed.isdisjoint(moments))


@contextmanager
def stop_worker_and_cut_download(night):
    """The worker that takes its place has everything to fetch."""
    worker, resumed = night.victims.pop(), night.wire.resumed
    worker.process.send_signal(signal.SIGTERM)
    assert (worker.process.wait(PATIENCE), _is_held_by(night, worker)) == (0, False)
    with _cutting(night, "a download"):
        night.replace(worker)
        wait_for(lambda: night.wire.resumed > resumed)
        yield


def cut_report(night):
    return _cutting(night, "a report")


def lose_answers(night):
    return _cutting(night, "the answer to a report", "a job")


@contextmanager
def revoke_token(night):
    worker = night.victims.pop()
    with datajoust.Client(night.web.url, night.organizer) as olga:
        assert olga.organizing("pets").remove_worker(worker.name).jobs_queued_again == 1
    assert not _is_held_by(night, worker)
    night.replace(worker)
    yield
    assert (worker.process.wait(PATIENCE), "was revoked" in worker.output) == (1, True)


@contextmanager
def restart_site(night):
    """The workers end their jobs while it is down."""
    for worker in night.workers:
        wait_for(lambda worker=worker: "Ctrl-C" in worker.output)
    night.web.kill()
    yield
    night.web = night.deployment.start("serve", "--port", str(night.wire.site_port), *night.serve_options)


# In the order in which they are entered. The site is back before any other fault looks for its outcome.
OWN_FAULTS = [
    stop_worker_and_cut_download,
    revoke_token,
    freeze_worker,
    kill_scoring_process,
    kill_worker,
    cut_report,
    lose_answers,
    restart_site,
]
