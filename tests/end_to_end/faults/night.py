"""A production site on deadline night: a web server, two workers, and teams that try until they get an answer."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx
import psycopg

import datajoust
from datajoust.data.submission import Submission
from tests.support import editing, install_plugin, selection_folder
from tests.support.deployments import Deployment, is_alive, wait_for

TEAMS, WORKERS, QUOTA = 10, 2, 1000
API = "/api/v1/challenges/pets"
FATAL_ROWS = 29
# Logistic regression that the test can hold up, so that every fault finds the workers in the middle of a job.
GATED_MODEL = f"""
import os, signal, time
from datajoust.models.standard import LogisticRegression

class Gated(LogisticRegression):
    def fit(self, vectors, labels, seeds):
        if len(labels) == {FATAL_ROWS}:
            os.kill(os.getpid(), signal.SIGKILL)
        while os.path.exists(os.environ["GATE"]):
            time.sleep(0.05)
        return super().fit(vectors, labels, seeds)
"""
SET_UP = """
import json
from pathlib import Path
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.api.models import Token
from datajoust_platform.accounts.models import User
people = [User.objects.create_user(f"team{{n}}", is_vouched_for=True) for n in range({teams})]
people.append(User.objects.create_user("olga", is_vouched_for=True))
publish_folder(Path({folder!r})).challenge.organizers.add(people[-1])
print(json.dumps({{person.username: Token.issue(person, "test") for person in people}}))
"""


@dataclass
class Entry:
    team: str
    content: bytes
    id: int | None = None  # once the site has acknowledged it
    tries: int = 0


def add_gated_model(deployment):
    """Returns the gate: a file that holds up all scoring while it exists."""
    points = "[datajoust.models]\ngated = plugin:Gated\n"
    deployment.add_to_path(install_plugin(deployment.folder / "plugins", GATED_MODEL, points))
    deployment.environment["GATE"] = str(deployment.folder / "gate")
    return deployment.folder / "gate"


def pets(folder, model):
    with editing(selection_folder(folder, labels="supplied")) as document:
        document["tracks"][0]["model"] = model
        document["rounds"][0]["quota"] = {"per_round": QUOTA}
    with (folder / "data/first/pool.npy").open("ab") as file:
        file.write(bytes(2**20))  # Enough to be cut off while it is fetched, and no more to score.
    return folder


def labelled(rows):
    return "".join(f"p{row},{['cat', 'dog', 'owl'][row % 3]}\n" for row in rows).encode()


class Night:
    serve_options = ("--no-worker",)

    def __init__(self, services, folder, rng, lease):
        self.services, self.rng, self.lease, self.entries = services, rng, lease, []
        self.offline = datajoust.load(pets(folder / "offline/pets", "logistic_regression")).track()
        settings = {"DATAJOUST_LEASE_SECONDS": str(lease), "DATAJOUST_WORKER_PROCESSES": "1"}
        self.deployment = Deployment(folder, services.new_site() | settings)
        self.gate, self.senders = add_gated_model(self.deployment), ThreadPoolExecutor(8)
        self.broker = self.deployment.environment["DATAJOUST_REDIS_URL"]
        self.http, self.is_over = httpx.Client(timeout=60, trust_env=False), False
        self.held, self.victims, self.thawed = {}, [], []  # for the faults

    def begin(self):
        self.web = self.deployment.start("serve", "--port", "0", *self.serve_options)
        script = SET_UP.format(folder=str(pets(self.deployment.folder / "pets", "gated")), teams=TEAMS)
        self.tokens = json.loads(self.deployment.manage("shell", "-v0", "-c", script))
        self.organizer = self.tokens.pop("olga")
        self.workers = [self.start_worker() for _ in range(WORKERS)]
        wait_for(lambda: not self.ask("SELECT 1 FROM submissions_baselinerun WHERE state != 'done'"))
        self.settle()
        self.fatal = self.send(Entry("team0", labelled(range(FATAL_ROWS))))

    def end(self):
        self.is_over = True
        self.senders.shutdown(cancel_futures=True)
        self.http.close()
        self.deployment.close()

    def start_worker(self):
        """As on a machine of its own, with an empty cache."""
        home = self.deployment.folder / f"home-{len(self.deployment.commands)}"
        return self.deployment.launch("worker", "--queues", "scoring", DATAJOUST_HOME=str(home))

    def scoring_processes(self, worker):
        return [one for one in worker.family() if is_alive(one) and one.ppid() != worker.process.pid]

    def job_of(self, worker):
        """Its scoring processes have the worker's name in their environment."""
        return self.held[self.scoring_processes(worker)[0].environ()["DATAJOUST_WORKER_NAME"]]

    def ask(self, query, *values):
        with psycopg.connect(self.deployment.environment["DATAJOUST_DATABASE_URL"]) as connection:
            return connection.execute(query, values).fetchall()

    def new_entries(self, count):
        fresh = [
            Entry(f"team{self.rng.randrange(TEAMS)}", labelled(self.rng.sample(range(90), self.rng.randrange(15, 27))))
            for _ in range(count)
        ]
        self.entries += fresh
        return fresh

    def send(self, entry):
        """Again and again under one key, as the command line does."""
        headers = {"Authorization": f"Bearer {self.tokens[entry.team]}", "Idempotency-Key": str(id(entry))}
        deadline = time.monotonic() + 180 + 4 * self.lease
        while entry.id is None:
            if self.is_over or time.monotonic() > deadline:
                raise TimeoutError("The site never took it.")
            entry.tries += 1
            try:
                address = f"{self.web.url}{API}/submissions"
                answer = self.http.post(address, headers=headers, files={"file": ("entry.csv", entry.content)})
            except httpx.TransportError:
                answer = None
            if answer is None or answer.is_server_error:
                time.sleep(0.5)
            else:
                entry.id = answer.raise_for_status().json()["id"]
        return entry

    def running(self):
        """The job that each worker holds, by the worker's name. The fatal entry's holder is dead already."""
        query = "SELECT worker, id FROM submissions_evaluation WHERE state = 'running' AND submission_id != %s"
        return dict(self.ask(query, self.fatal.id))

    def state(self, job):
        return self.ask("SELECT state, attempts FROM submissions_evaluation WHERE id = %s", job)[0]

    def scores(self):
        return self.ask("SELECT id, evaluation_id, split, value FROM submissions_score ORDER BY id")

    def settle(self, but=0):
        query = "SELECT 1 FROM submissions_evaluation WHERE state IN ('queued', 'running') AND submission_id != %s"
        wait_for(lambda: not self.ask(query, but), seconds=90 + 4 * self.lease)

    def check(self):
        """One score each, the offline scorer's, charged once, and on the leaderboard."""
        sent = self.ask(
            "SELECT s.id, count(DISTINCT e.id), count(c.id) FROM submissions_submission s "
            "LEFT JOIN submissions_evaluation e ON e.submission_id = s.id "
            "LEFT JOIN submissions_score c ON c.evaluation_id = e.id "
            "WHERE s.submitted_by_id IS NOT NULL GROUP BY s.id"
        )
        splits = self.offline.splits
        assert sorted(sent) == sorted([(self.fatal.id, 1, 0), *((one.id, 1, len(splits)) for one in self.entries)])
        recorded = self.ask(
            "SELECT e.submission_id, c.split, c.value FROM submissions_score c "
            "JOIN submissions_evaluation e ON c.evaluation_id = e.id"
        )
        values, best = {(number, split): value for number, split, value in recorded}, {}
        for entry in self.entries:
            results = self.offline.evaluate_splits(Submission("entry.csv", entry.content), splits)
            right = {split: round(result.score, 12) for split, result in results.items()}
            assert {split: values[entry.id, split] for split in splits} == right
            best[entry.team] = max(best.get(entry.team, 0), right["public"])
        charges = Counter(entry.team for entry in self.entries)
        for team, token in self.tokens.items():
            quota = self.http.get(f"{self.web.url}{API}/quota", headers={"Authorization": f"Bearer {token}"})
            assert quota.json()["this_round"] == QUOTA - charges[team]
        with datajoust.Client(self.web.url) as client:
            board = client.leaderboard("pets")
        assert {row.team: round(row.score, 12) for row in board if not row.baseline} == best
