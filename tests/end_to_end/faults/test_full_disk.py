"""A full disk gives an error, and never a half-stored submission."""

import hashlib
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import httpx
import pytest

import datajoust
from datajoust.data.submission import Submission
from tests.support import id_list, require
from tests.support.deployments import embedded_only, wait_for

pytestmark = pytest.mark.slow  # `make faults` runs it.
PAGE = 4096


@pytest.fixture
def serve_options(deployment):
    """The site's whole home is on a small disk: the database, the files and the queue."""
    home, before = deployment.folder / "home", deployment.folder / "before"
    home.rename(before)
    home.mkdir()
    mounting = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", home], capture_output=True)
    require(mounting.returncode == 0, "the right to mount a tmpfs")
    shutil.copytree(before, home, dirs_exist_ok=True)
    deployment.environment |= {"DATAJOUST_LEASE_SECONDS": "6", "DATAJOUST_WORKER_PROCESSES": "1"}
    yield []
    subprocess.run(["umount", "--lazy", home], check=True)


def leave_free(home, size):
    with (home / "filler").open("ab") as file:
        file.truncate(0)
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(home).free - size)


@embedded_only
def test_a_full_disk_gives_an_error_and_never_half_a_submission(site, deployment, folder):
    home = deployment.folder / "home"

    def ask(query):
        with closing(sqlite3.connect(home / "datajoust.sqlite3", timeout=30)) as database:
            return database.execute(query).fetchall()

    def settle():
        for table in ("baselinerun", "evaluation"):
            wait_for(lambda table=table: not ask(f"SELECT 1 FROM submissions_{table} WHERE due_at IS NOT NULL"))

    def send(content):
        return ada.post("/challenges/pets/submissions", files={"file": ("a.csv", content)})

    with datajoust.Client(site.url, site.tokens["olga"]) as olga:
        olga.publish(folder, state="public")
    settle()
    signed = {"Authorization": f"Bearer {site.tokens['ada']}"}
    with httpx.Client(base_url=f"{site.url}/api/v1", headers=signed, timeout=60, trust_env=False) as ada:
        # Room for: nothing, part of the file, the file without its row, and so on up to everything.
        answers = {}
        for number, pages in enumerate([0, 8, 26, 28, 32, 64, 1000]):
            content = id_list(range(9 + number)) + b" " * (25 * PAGE - 200)
            ask("PRAGMA wal_checkpoint(TRUNCATE)")  # Or else the database has room of its own.
            leave_free(home, pages * PAGE)
            answers[content] = send(content)
            (home / "filler").unlink()
            settle()
        statuses = [answer.status_code for answer in answers.values()]
        assert ([status >= 500 for status in statuses[:3]], statuses[-1]) == ([True] * 3, 200)
        assert all(answer.json()["message"] for answer in answers.values() if not answer.is_success)

        taken = {hashlib.sha256(content).hexdigest() for content, answer in answers.items() if answer.is_success}
        assert sorted(one["sha256"] for one in ada.get("/challenges/pets/submissions").json()["items"]) == sorted(taken)
        for path in filter(lambda path: path.is_file(), (home / "files").rglob("*")):
            assert hashlib.sha256(path.read_bytes()).hexdigest() == path.name
        assert not list((home / "queue").glob("*.partial"))

        track = datajoust.load(folder).track()
        for content, first in answers.items():
            again = send(content).json()
            assert again["repeat"] == first.is_success
            settle()
            score = ada.get(f"/submissions/{again['id']}").json()["score"]
            assert score == track.evaluate(Submission("a.csv", content)).score
    assert ask("PRAGMA integrity_check") == [("ok",)]
