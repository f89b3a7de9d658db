"""The example that runs a whole competition without a browser."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.deployments import mainly

SCRIPT = ROOT / "examples/competition/run.sh"


def test_the_docs_show_the_script_as_it_is():
    assert SCRIPT.read_text() in (ROOT / "docs/how-to/run-from-a-script.md").read_text()


@pytest.mark.thorough
@mainly("embedded", "production")
def test_one_script_runs_a_competition_from_publishing_to_the_archive(site, deployment, tmp_path):
    variables = {
        "DATAJOUST_URL": site.url,
        "DATAJOUST_TOKEN": site.tokens["olga"],
        "ADA_TOKEN": site.tokens["ada"],
        "BO_TOKEN": deployment.run("adduser", "bo", "--print-token").strip(),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    }
    (here := tmp_path / "rehearsing").mkdir()
    options = {"cwd": here, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 600}
    done = subprocess.run(["sh", SCRIPT], env=deployment.environment | variables, **options)
    assert done.returncode == 0, done.stdout + done.stderr

    final = [row for row in json.loads((here / "final.json").read_text()) if not row["baseline"]]
    assert {(row["team"], row["split"]) for row in final} == {("ada", "private"), ("bo", "private")}
    website = "".join(page.read_text() for page in (here / "website").rglob("*.html"))
    tables = "".join(table.read_text() for table in (here / "report").rglob("*.md"))
    assert all(row["score_text"] in text for row in final for text in (website, tables))
    with zipfile.ZipFile(here / "consensus.zip") as dataset:
        credited = json.loads(dataset.read("croissant.json"))["creator"]
    assert [team["name"] for team in credited] == [row["team"] for row in final]
    assert zipfile.is_zipfile(here / "rehearsal.zip")
    log = (here / "audit.txt").read_text()
    steps = ["olga created the challenge.", "olga admitted bo.", "olga made a consensus", "olga archived"]
    assert sorted(steps, key=log.index) == steps
    assert deployment.visitor(site).get("/challenges/rehearsal/leaderboard/").status_code == 200
