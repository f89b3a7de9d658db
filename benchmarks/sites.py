"""A running site to put under load, on loopback, with teams that are signed in."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from datetime import datetime
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil
import psycopg

from benchmarks.revisions import THIS_CHECKOUT, Checkout
from datajoust.data.submission import Submission
from tests.support.deployments import Deployment
from tests.support.services import OwnServices

_SET_UP = """
import json
from pathlib import Path
from django.test import Client
from datajoust_challenges.api.models import Token
from datajoust_platform.accounts.models import User
try:
    from datajoust_challenges.hosting.folders import publish_folder
except ImportError:  # in an earlier revision
    from datajoust_challenges.hosting.publishing import publish_folder

def team(number):
    person = User.objects.create_user(f"team{{number}}", is_vouched_for=True)
    (client := Client()).force_login(person)
    return Token.issue(person, "benchmark"), client.cookies["sessionid"].value

publish_folder(Path({folder!r})).challenge.rounds.update(per_day=1_000_000)  # counted as ever, and never spent
print(json.dumps([team(number) for number in range({teams})]))
"""
_CSRF = "x" * 32


@dataclass(frozen=True)
class Team:
    token: str
    session: str

    @property
    def in_browser(self) -> dict[str, str]:
        return {"Cookie": f"sessionid={self.session}; csrftoken={_CSRF}", "X-CSRFToken": _CSRF}


class Site:
    def __init__(self, deployment: Any, services: Any, folder: Path, teams: int, with_worker: bool) -> None:
        self._deployment, self._services, self.challenge = deployment, services, folder.name
        self._server = deployment.start("serve", "--port", "0", *([] if with_worker else ["--no-worker"]))
        made = deployment.manage("shell", "-v0", "-c", _SET_UP.format(folder=str(folder), teams=teams))
        self.teams = [Team(*team) for team in json.loads(made)]
        self.url: str = self._server.url
        # The server closes a connection that is idle for two seconds, and must not do so under a request.
        limits = httpx.Limits(max_connections=None, keepalive_expiry=1)
        self.http = httpx.Client(base_url=self.url, timeout=60, limits=limits, trust_env=False)
        address = deployment.environment.get("DATAJOUST_DATABASE_URL")
        file = deployment.folder / "home/datajoust.sqlite3"
        self._database: Any = psycopg.connect(address, autocommit=True) if address else sqlite3.connect(file)

    def add_worker(self, processes: int, queues: str = "scoring") -> None:
        self._deployment.start("worker", "--queues", queues, DATAJOUST_WORKER_PROCESSES=str(processes))

    def new_worker_token(self) -> str:
        return str(self._deployment.manage("workers", "add", "benchmark").strip())

    def add_own_worker(self, token: str) -> None:
        home = str(self._deployment.folder / "own-worker")
        self._deployment.start("worker", "--url", self.url, DATAJOUST_WORKER_TOKEN=token, DATAJOUST_HOME=home)

    def stop_workers(self) -> None:
        while len(self._deployment.commands) > 1:
            self._deployment.commands.pop().press_ctrl_c()

    def publish(self, folder: Path) -> None:
        self.shell(_SET_UP.format(folder=str(folder), teams=0))

    def shell(self, code: str) -> None:
        self._deployment.manage("shell", "-v0", "-c", code)

    def execute(self, statement: str) -> None:
        self._database.execute(statement)
        self._database.commit()

    @property
    def home(self) -> Path:
        return Path(self._deployment.environment["DATAJOUST_HOME"])

    def replace_web_processes(self) -> None:
        """With new ones, which have answered nothing but the home page."""
        servers = [one for one in self._server.family() if "gunicorn" in one.cmdline()]
        forked = [one for one in servers if one.parent() in servers]
        for process in forked:
            process.terminate()
        psutil.wait_procs(forked, 30)
        self.http.get("/").raise_for_status()

    def upload(self, number: int, entry: Submission) -> httpx.Request:
        """As the team whose turn this number is."""
        signed = {"Authorization": f"Bearer {self.teams[number % len(self.teams)].token}"}
        address, files = f"/api/v1/challenges/{self.challenge}/submissions", {"file": (entry.name, entry.content)}
        return self.http.build_request("POST", address, headers=signed, files=files)

    def visit(self, number: int, address: str = "", **headers: str) -> httpx.Request:
        """As that team's browser. By default, of the leaderboard."""
        address = address or f"/challenges/{self.challenge}/leaderboard/"
        return self.http.build_request(
            "GET", address, headers=self.teams[number % len(self.teams)].in_browser | headers
        )

    def submit(self, number: int, entry: Submission) -> int:
        answer = self.http.send(self.upload(number, entry))
        if (taken := answer.raise_for_status().json())["repeat"] or taken["state"] == "rejected":
            raise RuntimeError(f"Entry {number} was not queued.")
        return int(taken["id"])

    def read_board(self, number: int) -> str:
        """The whole page, as a team that is signed in."""
        return self.http.send(self.visit(number)).raise_for_status().text

    def scored_at(self) -> list[float]:
        """When each score was recorded, as a timestamp."""
        rows = self._database.execute("SELECT finished_at FROM submissions_evaluation WHERE state = 'scored'")
        return [(datetime.fromisoformat(f"{at}Z") if isinstance(at, str) else at).timestamp() for (at,) in rows]

    def count(self, table: str, condition: str, app: str = "submissions") -> int:
        """Straight from the database, which costs the site next to nothing."""
        query = f"SELECT count(*) FROM {app}_{table} WHERE {condition}"
        return int(self._database.execute(query).fetchall()[0][0])

    def await_scores(self, seconds: float = 180) -> None:
        deadline = time.monotonic() + seconds
        for table in ("baselinerun", "evaluation"):
            while self.count(table, "due_at IS NOT NULL"):
                if time.monotonic() > deadline:
                    raise TimeoutError(f"Jobs still wait after {seconds} s.")
                time.sleep(0.1)
        if unscored := self.count("evaluation", "state != 'scored'"):
            raise RuntimeError(f"{unscored} entries ended without a score.")

    def processor_seconds(self) -> dict[str, float]:
        """Used so far, by each part."""
        commands = [command.process.pid for command in self._deployment.commands]
        parts = {"web": commands[:1], "workers": commands[1:], "database": [], "store": [], "broker": []}
        if self._services:
            files = {"database": "postgres/data/postmaster.pid", "store": "s3.pid", "broker": "redis.pid"}
            folder = Path(self._services.variables["TEST_SERVICES"])
            parts |= {part: [int((folder / name).read_text().split()[0])] for part, name in files.items()}
        return {part: sum(map(seconds_of_family, heads)) for part, heads in parts.items()}

    def close(self) -> None:
        self.http.close()
        self._database.close()


def seconds_of_family(pid: int) -> float:
    total = 0.0
    for process in (head := psutil.Process(pid), *head.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # with the children that have ended
    return total


@contextmanager
def running_site(
    kind: str,
    folder: Path,
    *,
    teams: int,
    with_worker: bool = True,
    variables: dict[str, str] | None = None,
    checkout: Checkout = THIS_CHECKOUT,
) -> Iterator[Site]:
    """`datajoust serve` with its default settings, and this one challenge."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        services = stack.enter_context(OwnServices()) if kind == "production" else None
        stack.callback(_stop, deployment := Deployment(scratch, services.new_site() if services else {}, checkout.root))
        del deployment.environment["DATAJOUST_NICENESS"]
        deployment.environment |= checkout.variables | (variables or {})
        yield stack.enter_context(closing(Site(deployment, services, folder, teams, with_worker)))


def _stop(deployment: Any) -> None:
    with redirect_stdout(logs := StringIO()):
        deployment.close()
    print(*[line for line in logs.getvalue().splitlines(keepends=True) if " ERROR " in line][:5], sep="", end="")
