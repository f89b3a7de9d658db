"""A site that scores nothing itself, and own workers that are started as deploy/own-worker shows."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import sysconfig
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import datajoust
from datajoust.data.submission import Submission
from datajoust.prepare.images import prepare_images
from tests.end_to_end.test_long_jobs import gate, steps_taken  # noqa: F401
from tests.support import PATIENCE, ROOT, editing, id_list, require_module, require_program, selection_folder
from tests.support.datasets import NAMES, pictures
from tests.support.deployments import embedded_only, is_alive, output_of, wait_for
from tests.support.images import HONEST, closed_selection, saved_image
from tests.support.networks import SMALLEST

pytestmark = [pytest.mark.thorough, embedded_only]
EXAMPLES = ROOT / "deploy/own-worker"
ENTRY = Submission("entry.csv", id_list(range(12)))


@pytest.fixture
def serve_options(deployment):
    deployment.environment |= {"DATAJOUST_WEB_PROCESSES": "1", "DATAJOUST_WORKER_PROCESSES": "1"}
    return ["--no-scoring"]


def with_tracks_of(folder, **others):
    """One challenge that has each other folder's track too, since a token is for one challenge."""
    with editing(folder) as document:
        for name, other in others.items():
            (other / "data").rename(folder / name)
            with editing(other) as theirs:
                track = json.loads(json.dumps(theirs["tracks"][0]).replace('"data/', f'"{name}/'))
            document["tracks"].append(track | {"name": name})
        document["rounds"][0].pop("tracks", None)
    return folder


def neural_folder(parent):
    for number, (pixels, label) in enumerate(zip(*pictures(150), strict=True)):
        (parent / "photos" / NAMES[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(parent / "photos" / NAMES[label] / f"{number}.png")
    prepare_images(parent / "photos", parent / "neural", cap=20, model="convnet", parameters=SMALLEST, seed=1)
    return parent / "neural"


@contextmanager
def under_docker(url, token, image, folder):
    """Only what stands in for the image is added: this interpreter and checkout, and the way to a site on loopback."""
    libraries = f"/lib/{sysconfig.get_config_var('MULTIARCH')}"
    volumes = [f"{path}:{path}:ro" for path in {sys.prefix, sys.base_prefix, str(ROOT), libraries}]
    volumes.append(f"{os.environ['DOCKER_HOST'].removeprefix('unix://')}:/var/run/docker.sock")
    paths = {"PATH": str(Path(sys.executable).parent), "PYTHONPATH": os.environ.get("PYTHONPATH", ""), "HOME": "/tmp"}
    added = {"image": image, "volumes": volumes, "environment": paths | {"USER": "root"}, "network_mode": "host"}
    (folder / "added.yaml").write_text(json.dumps({"services": {"worker": added}}))
    command = [require_program("docker-compose"), f"--project-name=worker-{uuid.uuid4().hex[:8]}"]
    command += [f"--file={EXAMPLES / 'compose.yaml'}", f"--file={folder / 'added.yaml'}"]
    variables = {"DOCKER_HOST": os.environ["DOCKER_HOST"], "DATAJOUST_URL": url, "DATAJOUST_WORKER_TOKEN": token}
    try:
        subprocess.run([*command, "up", "--detach"], env=variables, check=True)
        yield
    finally:
        subprocess.run([*command, "logs"], env=variables)
        subprocess.run([*command, "down", "--volumes"], env=variables, check=True)


def test_a_worker_with_only_an_address_and_a_token_scores_files_networks_and_containers(
    site, python_image, cli, tmp_path
):
    require_module("torch")
    others = {"neural": neural_folder(tmp_path), "closed": closed_selection(tmp_path / "closed")}
    for path in (folder := selection_folder(tmp_path / "pets", classes=["a", "b"])).rglob("*.npy"):
        np.save(path, 2 * np.load(path))  # or the closed track's practice task would give these rows away
    challenge = datajoust.load(with_tracks_of(folder, **others))
    (tmp_path / "image.tar").write_bytes(saved_image(HONEST))
    picks = challenge.track("neural").baseline("random", seed=5)
    site.be("olga")
    output_of(cli("publish", folder))
    token = output_of(cli("organize", "pets", "add-worker", "lab-gpu", "--print-token")).strip()
    with datajoust.Client(site.url, site.tokens["ada"]) as ada:
        sent = {
            "main": (ada.submit("pets", ENTRY, track="main"), ENTRY),
            "neural": (ada.submit("pets", picks, track="neural"), picks),
            "closed": (ada.submit_image("pets", tmp_path / "image.tar", track="closed"), None),
        }
        assert {(one.state, one.has_worker) for one, _ in sent.values()} == {("queued", False)}
        with under_docker(site.url, token, python_image, tmp_path):
            scored = {name: ada.wait(one.id, timeout=2 * PATIENCE) for name, (one, _) in sent.items()}
            [listed] = json.loads(output_of(cli("organize", "pets", "workers", "--json")))
            assert re.search(r"cores?, .*Docker", listed["workers"][0]["machine"])
    for name, (_, entry) in sent.items():
        offline = challenge.track(name).evaluate(entry or Submission("unseen.csv", ENTRY.content))
        assert (scored[name].score, scored[name].worker) == (pytest.approx(offline.score), "lab-gpu")
    assert "not running" in output_of(cli("organize", "pets", "workers"))


def as_systemd_would(deployment, url, token):
    """systemd checks the unit. Its command is then run as a plain process, in the unit's environment."""
    home = deployment.folder / "worker-home"
    text = (EXAMPLES / "datajoust-worker.service").read_text().replace("/opt/datajoust", sys.prefix)
    (unit := deployment.folder / "datajoust-worker.service").write_text(text)
    verified = subprocess.run([require_program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, unit.name in verified.stderr) == (0, False), verified.stderr
    program, *arguments = re.search("ExecStart=(.*)", text)[1].replace("${DATAJOUST_URL}", url).split()
    return deployment.start(*arguments, program=[program], DATAJOUST_WORKER_TOKEN=token, DATAJOUST_HOME=str(home))


@pytest.mark.usefixtures("gate")
def test_a_training_lets_short_jobs_pass_is_handed_back_and_resumes(deployment, gate, site, cli, tmp_path):  # noqa: F811
    with editing(long := selection_folder(tmp_path / "long")) as document:
        document["tracks"][0]["model"] = {"name": "stepwise", "parameters": {"steps": 100}}
    deployment.manage("publish", with_tracks_of(selection_folder(tmp_path / "pets"), long=long), "--organizer", "olga")
    site.be("olga")
    token = json.loads(output_of(cli("organize", "pets", "add-worker", "lab", "--json")))["token"]
    own = {"DATAJOUST_WORKER_TOKEN": token, "DATAJOUST_HOME": str(tmp_path / "worker-home")}
    gate.unlink()
    with datajoust.Client(site.url, site.tokens["ada"]) as ada, datajoust.Client(site.url) as olga:
        undisturbed = olga.submit("pets", ENTRY, track="long")
        with closing(sqlite3.connect(deployment.folder / "home/datajoust.sqlite3")) as database:
            wait_for(
                lambda: not database.execute("SELECT 1 FROM submissions_baselinerun WHERE state != 'done'").fetchall()
            )
        draining = deployment.launch(
            "worker", "--url", site.url, "--exit-when-idle", **own, PYTHONPROFILEIMPORTTIME="1"
        )
        assert draining.process.wait(PATIENCE) == 0
        assert ("sklearn" in draining.output, re.search(r"\| +(django|celery)\b", draining.output)) == (True, None)
        draining.log.write_text("")

        gate.touch()
        worker, training = as_systemd_would(deployment, site.url, token), ada.submit("pets", ENTRY, track="long")
        wait_for(lambda: (now := ada.submission(training.id).training) and now.step == 50)
        assert ada.wait(ada.submit("pets", ENTRY, track="main").id, timeout=PATIENCE).state == "scored"
        family, before = worker.family(), steps_taken(gate)
        os.killpg(worker.process.pid, signal.SIGTERM)
        assert (worker.process.wait(PATIENCE), any(map(is_alive, family))) == (0, False)
        assert ada.submission(training.id).state == "queued"

        gate.unlink()
        left = ada.submit("pets", Submission("entry.csv", id_list(range(13))), track="main")
        assert deployment.launch("worker", "--url", site.url, "--once", **own).process.wait(PATIENCE) == 0
        assert (ada.submission(training.id).score, ada.submission(left.id).state) == (
            olga.submission(undisturbed.id).score,
            "queued",
        )
        assert [step for _, step, _ in steps_taken(gate)[len(before) :]] == list(range(41, 101))
    assert "Removed lab. 0 jobs" in output_of(cli("organize", "pets", "remove-worker", "lab"))
    assert "There is no worker" in cli("organize", "pets", "remove-worker", "lab").err
