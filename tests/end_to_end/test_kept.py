"""What earlier versions stored still opens and scores. tests/kept/make.py adds a set."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing

import psycopg
import pytest

import datajoust
from tests.support import ROOT
from tests.support.deployments import embedded_only, output_of, wait_for

SETS = sorted(path.name.removesuffix(".tar.xz") for path in (ROOT / "tests/kept").glob("*.tar.xz"))
FIRST = "dc1d036"
PAGES = ["", "data/", "leaderboard/", "submissions/", "submit/", "team/"]


@pytest.fixture
def kept(name, tmp_path):
    with tarfile.open(ROOT / f"tests/kept/{name}.tar.xz") as archive:
        archive.extractall(tmp_path / "kept", filter="data")
    return tmp_path / "kept"


def expected_of(kept):
    return json.loads((kept / "expected.json").read_text())


def assert_it_is_whole(deployment, kept):
    deployment.environment["DATAJOUST_WORKER_PROCESSES"] = "1"
    site, expected = deployment.start("serve", "--port", "0"), expected_of(kept)
    visitor = deployment.visitor(site)
    visitor.send_form("/accounts/login/", {"login": "ada", "password": expected["password"]})
    with closing(datajoust.Client(site.url, expected["tokens"]["ada"])) as ada:
        waited = ada.wait(expected["waiting"]["id"], timeout=90)
        assert waited.score == pytest.approx(expected["waiting"]["score"])
        assert ada.submission(expected["rejected"]).problems[0].rule == "unknown-id"
        for name, facts in expected["challenges"].items():
            old = ada.submission(facts["submission"])
            assert (old.score, old.method, old.chosen_as_pick) == (facts["score"], "Ünïcode ✓", name == "pets")
            board = [[row.team, row.score] for row in ada.leaderboard(name)]
            assert [row for row in facts["board"] if row[:2] not in board and (row[0], name) != ("ada", "pets")] == []
            for path in [*(f"/challenges/{name}/{page}" for page in PAGES), f"/submissions/{old.id}/"]:
                assert (visitor.get(path).status_code, visitor.get(path).url.path) == (200, path)
            (again := kept / old.file_name).write_bytes(visitor.get(f"/submissions/{old.id}/file/").content)
            with closing(datajoust.Client(site.url, expected["tokens"]["olga"])) as olga:
                trial = olga.wait(olga.submit(name, again).id, timeout=90)
            assert (trial.id > waited.id, trial.score) == (True, pytest.approx(facts["score"]))
        track = datajoust.load(kept / "folders/repairs").track().resampling()
        renewed = pytest.approx(track.interval(track.evaluate(kept / "entries/repairs")), abs=1e-6)
        wait_for(lambda: renewed in [row.interval for row in ada.leaderboard("repairs") if row.team == "ada"])
    assert "Traceback" not in site.output


@pytest.mark.thorough
@embedded_only
@pytest.mark.parametrize("is_first_start", [True])
@pytest.mark.parametrize("name", SETS)
def test_a_kept_site_opens_and_scores_after_migration(deployment, kept):
    deployment.environment["DATAJOUST_HOME"] = str(kept / "home")
    assert_it_is_whole(deployment, kept)


@pytest.mark.thorough
@pytest.mark.parametrize("deployment", ["production"], indirect=True)
@pytest.mark.parametrize(
    ("name", "is_started"), [(FIRST, False), *(pytest.param(one, True, marks=pytest.mark.slow) for one in SETS)]
)
def test_a_kept_site_moves_to_postgresql_and_s3(deployment, templates, kept, is_started, tmp_path):
    """Into a database that is already migrated further than the backup, as Compose leaves it."""
    if not (kept / "backup").exists():  # Otherwise that version made one itself.
        old = templates.copy("embedded", "empty", tmp_path / "old")
        old.environment["DATAJOUST_HOME"] = str(kept / "home")
        old.run("backup", kept / "backup")
    assert deployment.run("restore", kept / "backup").startswith("Restored")
    assert (deployment.folder / "home/secret-key").read_text() == (kept / "home/secret-key").read_text()
    scores = "SELECT id, value FROM submissions_score ORDER BY id"
    with (
        closing(sqlite3.connect(kept / "home/datajoust.sqlite3")) as before,
        psycopg.connect(deployment.variables["DATAJOUST_DATABASE_URL"]) as after,
    ):
        assert after.execute(scores).fetchall() == before.execute(scores).fetchall() != []
    if is_started:
        assert_it_is_whole(deployment, kept)


@pytest.mark.parametrize("name", SETS)
def test_kept_folders_and_a_kept_kit_score_as_they_did(kept, cli):
    def score(folder, name):
        return json.loads(output_of(cli("evaluate", kept / folder, kept / "entries" / name, "--json")))["score"]

    expected = expected_of(kept)
    shutil.unpack_archive(kept / "kit.zip", kept / "kit")
    for name, facts in expected["challenges"].items():
        assert score(f"folders/{name}", name) == pytest.approx(facts["score"])
    by_its_own_script = subprocess.check_output(
        [sys.executable, "-I", kept / "kit/evaluate.py", kept / "entries/pets", "--json"]
    )
    assert [score("kit", "pets"), json.loads(by_its_own_script)["score"]] == [pytest.approx(expected["kit_score"])] * 2


@pytest.mark.parametrize("name", SETS)
def test_a_baseline_copied_from_a_kept_kit_still_runs(kept, cli):
    shutil.unpack_archive(kept / "kit.zip", kept / "kit")
    copy = shutil.copy(kept / "kit/baselines/selection/medoids.py", kept / "mine.py")
    output_of(cli("baseline", kept / "kit", copy, "--output", kept / "copied"))
    output_of(cli("baseline", kept / "kit", "medoids", "--output", kept / "built-in"))
    [(copied, built_in)] = zip((kept / "copied").iterdir(), (kept / "built-in").iterdir(), strict=True)
    assert copied.read_text() == built_in.read_text()
