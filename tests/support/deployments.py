"""The product as its users run it: real processes, on loopback."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import psutil
import pytest

import datajoust
from datajoust.data.submission import Submission
from tests.support import PATIENCE, ROOT

DATAJOUST = [sys.executable, "-m", "datajoust"]
embedded_only = pytest.mark.parametrize("deployment", ["embedded"], indirect=True)


def mainly(usual, other):
    """Both deployments, of which `make test` runs the first."""
    return pytest.mark.parametrize("deployment", [usual, pytest.param(other, marks=pytest.mark.slow)], indirect=True)


def wait_for(condition, seconds=PATIENCE):
    start = time.monotonic()
    while not (found := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, "gave up waiting"
        time.sleep(min(0.5, 0.05 + waited / 10))  # Asking takes processor time from what is waited for.
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Command:
    """One running `datajoust` command, in a process group of its own as in a terminal."""

    def __init__(self, arguments, environment, log):
        self.log, self.is_killed = log, False
        with log.open("w") as file:
            self.process = subprocess.Popen(
                arguments, env=environment, cwd=log.parent, stdout=file, stderr=file, start_new_session=True
            )

    @property
    def output(self):
        return self.log.read_text()

    @property
    def url(self):
        return re.search(r"http://[\d.:]+", self.output)[0]

    def wait_until_ready(self):
        wait_for(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, seconds=180)
        assert self.process.poll() is None, self.output
        return self

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(PATIENCE)

    def kill(self):
        if not self.is_killed:  # Its number may be another's by now.
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.is_killed = True
        self.process.wait()


class Deployment:
    def __init__(self, folder, variables, root=ROOT):
        self.root = root
        self.folder, self.variables, self.commands, self.clients, self.tokens = folder, variables, [], [], {}
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("DATAJOUST_", "DJANGO_"))
        }
        self.environment = inherited | {"DATAJOUST_HOME": str(folder / "home")} | variables
        self.environment["DATAJOUST_NICENESS"] = "0"  # Other tests would starve its worker.
        self.environment["DOCKER_HOST"] = f"unix://{folder}/no-engine"  # Tests of containers give it theirs.

    def add_to_path(self, folder):
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))

    def start(self, *arguments, **options):
        return self.launch(*arguments, **options).wait_until_ready()

    def launch(self, *arguments, program=DATAJOUST, **variables):
        log = self.folder / f"{len(self.commands)}-{arguments[0]}.log"
        self.commands.append(Command([*program, *arguments], self.environment | variables, log))
        return self.commands[-1]

    def manage(self, *arguments):
        command = [sys.executable, self.root / "manage.py", *arguments]
        return subprocess.run(command, env=self.environment, check=True, capture_output=True, text=True).stdout

    def run(self, *arguments):
        return subprocess.check_output([*DATAJOUST, *arguments], env=self.environment, text=True)

    def visitor(self, site):
        self.clients.append(Visitor(base_url=site.url, follow_redirects=True, timeout=PATIENCE, trust_env=False))
        return self.clients[-1]

    def close(self):
        for client in self.clients:
            client.close()
        for command in self.commands:
            command.kill()
            print(command.output)


class Visitor(httpx.Client):
    def send_form(self, path, data=(), **options):
        self.get(path)
        return self.post(path, data=dict(data, csrfmiddlewaretoken=self.cookies["csrftoken"]), **options)

    def sign_up(self, name):
        self.send_form(
            "/accounts/signup/", {"username": name, "password1": "horse-battery", "password2": "horse-battery"}
        )
        return self

    def sample(self, board):
        """It is there once the track's first baseline has run."""
        return wait_for(lambda: (answer := self.get(f"{board}sample/")).is_success and answer.content)

    def upload(self, challenge, content):
        return self.send_form(f"/challenges/{challenge}/submit/", files={"upload": ("entry", content)}).url.path

    def state(self, path):
        return re.search(r'data-state="(\w+)"', self.get(path).text)[1]

    def score(self, path):
        wait_for(lambda: self.state(path) not in ("queued", "running"))
        return re.search(r'id="score">([\d.]+)', self.get(path).text)[1]


def output_of(run):
    assert run.code == 0, run.err
    return run.out


def offline_score(folder, content):
    """As a submission's page should show it."""
    return f"{datajoust.load(folder).track().evaluate(Submission('entry', content)).score:.4f}"
