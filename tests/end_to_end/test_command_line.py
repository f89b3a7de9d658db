"""The command line and the client, against a running site."""

import json
import re
import select
import shutil
import socket
import stat
import subprocess
import sys
import threading
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from textwrap import dedent

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

import datajoust
from datajoust.data.submission import Submission
from datajoust.kit.writer import write_kit
from tests.support import PATIENCE, editing, id_list, selection_folder, write_debugging, written
from tests.support.deployments import embedded_only, mainly, output_of, wait_for
from tests.support.environments import install_into, new_venv


@pytest.mark.thorough
@embedded_only
def test_the_kit_in_a_clean_environment_and_the_site_give_one_score(site, cli, tmp_path, monkeypatch):
    def board(*arguments):
        return [(row["team"], row["score"]) for row in json.loads(output_of(cli("leaderboard", *arguments, "--json")))]

    selection_folder(tmp_path / "selection", open_test=True, model="dataperf_speech_vote", seeds=[1, 2])
    written(write_debugging, tmp_path / "debugging", model="dataperf_two_layer")
    output_of(cli("init", "acquisition", tmp_path / "acquisition"))
    python = (venv := new_venv(tmp_path / "venv")) / "bin/python"
    for name, split in {"selection": "public", "acquisition": "dev", "debugging": "dev"}.items():
        site.be("olga")
        output_of(cli("publish", tmp_path / name))
        site.be("ada")
        output_of(cli("join", name))
        output_of(cli("download", name, "--output", kit := tmp_path / f"kit of {name}"))
        install_into(venv, "-r", kit / "requirements.txt")
        assert subprocess.run([python, "-I", "-c", "import django"], capture_output=True).returncode == 1
        subprocess.run(
            [python, "-I", kit / "baseline.py", "random", "--seed", "5", "--output", kit / "mine"], check=True
        )
        offline = json.loads(
            subprocess.check_output([python, "-I", kit / "evaluate.py", kit / "mine", "--json"], cwd="/")
        )
        count = len(datajoust.load(tmp_path / name).track().baselines.methods)
        baselines = wait_for(lambda name=name, count=count: len(rows := board(name)) == count and rows)
        before = datetime.now(UTC).isoformat()
        online = json.loads(output_of(cli("submit", name, kit / "mine", "--wait", "--json")))
        assert offline["split"] == split
        assert all(
            offline[key] == online["results"][split][key] for key in ("score", "tasks", "track_version", "notes")
        )
        assert [row for row in board(name) if row not in baselines] == [("ada", pytest.approx(online["score"]))]
        assert board(name, "--at", before) == baselines
    run_under_jupyter(kit := tmp_path / "kit of selection", python, tmp_path, monkeypatch)
    [newest, _] = json.loads(output_of(cli("submissions", "selection", "--json")))
    expected = datajoust.load(kit).track().evaluate(kit / "my-submission.zip").score
    assert (newest["method"], newest["score"]) == ("Starter notebook", pytest.approx(expected))


def run_under_jupyter(kit, python, tmp_path, monkeypatch):
    """In that Python, which has only the kit's requirements. One more cell needs pandas and another process."""
    (kernel := tmp_path / "jupyter/kernels/kit").mkdir(parents=True)
    argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": argv, "display_name": "Kit", "env": {"PYTHONPATH": ""}}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    notebook = nbformat.read(kit / "starter.ipynb", 4)
    more = """
        from datajoust.scoring import batches
        import pickle
        frame = track.task().pool.to_frame()[:9]
        job = batches._score_chunk, pickle.dumps(track.afresh()), [track._prepared(frame, None)]
        assert batches._helpers(1).submit(*job).result() == [track.evaluate(frame)]
    """
    notebook.cells.append(nbformat.v4.new_code_cell(dedent(more)))
    NotebookClient(notebook, timeout=PATIENCE, kernel_name="kit", resources={"metadata": {"path": kit}}).execute()
    assert all(words in json.dumps(notebook) for words in ("Scored 4 of 4", "Score on the public split"))


@pytest.mark.slow
def test_uv_runs_a_kit_with_no_set_up(folder, tmp_path):
    challenge = datajoust.load(folder)
    with (tmp_path / "kit.zip").open("wb") as file:
        write_kit(file, "pets", challenge.tracks)
    shutil.unpack_archive(tmp_path / "kit.zip", tmp_path / "kit")
    (entry := tmp_path / "entry.csv").write_bytes(id_list(range(9)))
    command = [sys.executable, "-m", "uv", "--quiet", "run", "--python", sys.executable, "kit/evaluate.py", entry]
    found = json.loads(subprocess.check_output([*command, "--json"], cwd=tmp_path))
    assert found["score"] == challenge.track().evaluate(entry, split="dev").score


def with_client(site, name, work, url=None):
    with datajoust.Client(url or site.url, site.tokens[name]) as client:
        return work(client)


@embedded_only
def test_each_refusal_is_one_clear_sentence(site, cli, folder, tmp_path, monkeypatch):
    (folder / "terms.md").write_text("Be \x1b[31mfair.")
    with editing(folder) as document:
        document["pages"]["terms"] = "terms.md"
        document["rounds"][0]["quota"] = {"per_round": 1}
    for name, rows in {"bad": [0, 1, 999], "good": range(9), "more": range(8)}.items():
        (tmp_path / name).write_bytes(id_list(rows))

    def refusal(*arguments):
        run = cli(*arguments)
        assert (run.code, run.err.count("\n"), "\x1b" in run.out) == (1, 0, False)
        return run.err

    site.be("ada")
    assert "Only organizers" in refusal("publish", folder)
    site.be("olga")
    output_of(cli("publish", folder))
    site.be("wrong")
    assert "token is wrong or revoked" in refusal("login", site.url)
    site.be("ada")
    assert "no challenge" in refusal("join", "pest")
    assert "terms" in refusal("submit", "pets", tmp_path / "good")
    assert "add --accept-terms" in refusal("join", "pets")
    output_of(cli("join", "pets", "--accept-terms"))
    assert "not empty" in refusal("download", "pets", "--output", folder)
    assert 'did you mean "main"' in refusal("leaderboard", "pets", "--track", "mian")
    assert "ranked by macro_f1" in refusal("leaderboard", "pets", "--by", "cost_usd")
    undated = cli("leaderboard", "pets", "--at", "yesterday")
    assert (undated.code, undated.out, "valid datetime" in undated.err) == (1, "", True)
    rejected = cli("submit", "pets", tmp_path / "bad", "--wait", "--json")
    assert (rejected.code, json.loads(rejected.out)["state"], "line 4" in rejected.err) == (1, "rejected", True)
    assert "Score on the public split" in output_of(cli("submit", "pets", tmp_path / "good", "--wait"))
    assert "has used its 1 submission" in refusal("submit", "pets", tmp_path / "more")
    assert [one["state"] for one in json.loads(cli("submissions", "pets", "--json").out)] == ["scored", "rejected"]

    output_of(cli("login", site.url))
    assert stat.S_IMODE((tmp_path / "config/datajoust/login.json").stat().st_mode) == 0o600
    monkeypatch.delenv("DATAJOUST_TOKEN")
    monkeypatch.setenv("DATAJOUST_URL", site.url.replace("127.0.0.1", "localhost"))
    assert "needs a token" in refusal("submissions", "pets")  # The saved one is for another address.
    site.press_ctrl_c()
    assert "Cannot reach" in refusal("submissions", "pets")


class FlakyLink:
    """A relay to the site that breaks each time so many bytes have passed, and once on a chosen answer."""

    def __init__(self, port, every):
        self.listener, self.port, self.every = socket.create_server(("127.0.0.1", 0)), port, every
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.passed, self.cuts, self.lose = 0, 0, None
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with suppress(OSError):
            while near := self.listener.accept()[0]:
                threading.Thread(target=self.relay, args=[near], daemon=True).start()

    def relay(self, near):
        with near, socket.create_connection(("127.0.0.1", self.port)) as far, suppress(OSError):
            while True:
                source = select.select([near, far], [], [])[0][0]
                if not (chunk := source.recv(2**16)):
                    return
                self.passed += len(chunk)
                if is_lost := self.lose and source is far and self.lose in chunk:
                    self.lose = None
                if is_lost or self.passed // self.every > (self.passed - len(chunk)) // self.every:
                    self.cuts += 1
                    return
                (far if source is near else near).sendall(chunk)


@pytest.mark.slow
@mainly("embedded", "production")
def test_transfers_resume_over_a_link_that_keeps_breaking(site, cli, folder, tmp_path):
    for split, count in {"pool": 90, "dev": 30, "public": 80, "private": 70}.items():
        np.save(folder / f"data/first/{split}.npy", np.random.default_rng(count).random((count, 90_000), np.float32))
    size = sum(path.stat().st_size for path in folder.rglob("*.npy"))
    link = FlakyLink(int(site.url.rpartition(":")[2]), every=20_000_000)
    with link.listener:
        assert with_client(site, "olga", lambda client: client.publish(folder), link.url).state == "done"
        assert (link.cuts >= 4, link.passed < 1.5 * size) == (True, True)
        link.cuts, link.passed, link.every = 0, 0, 5_000_000
        with_client(site, "ada", lambda client: client.download_kit("pets", tmp_path / "kit"), link.url)
        assert (tmp_path / "kit/data/first/pool.npy").read_bytes() == (folder / "data/first/pool.npy").read_bytes()
        assert (link.cuts >= 5, link.passed < 0.6 * size) == (True, True)
        link.cuts, link.passed, link.every = 0, 0, 20_000_000
        with_client(site, "olga", lambda client: client.export("pets", "folder.zip", tmp_path / "out.zip"), link.url)
        with zipfile.ZipFile(tmp_path / "out.zip") as archive:
            assert archive.read("pets/data/first/private.npy") == (folder / "data/first/private.npy").read_bytes()
        assert (link.cuts >= 4, link.passed < 1.5 * size) == (True, True)
        link.every, link.lose = 10**12, b'"place_in_queue"'
        large = Submission("a.csv", id_list(range(9)) + (b" " * 99_999 + b"\n") * 50)
        sent = with_client(site, "ada", lambda client: client.submit("pets", large), link.url)
        assert (link.lose, [one.id for one in with_client(site, "ada", lambda client: client.submissions("pets"))]) == (
            None,
            [sent.id],
        )
    with (folder / "data/first/dev.csv").open("a") as file:
        file.write("\n")
    site.be("olga")
    assert "1 file to send:\n  data/first/dev.csv\n" in output_of(cli("publish", folder))
    with datajoust.Client() as client:
        pending = client.start_rescoring("pets").pending_version
        wait_for(lambda: client.rescoring("pets").can_switch and client.submission(sent.id).score)
        assert client.switch_version("pets", pending).version == datajoust.load(folder).track().version


@pytest.mark.slow
@pytest.mark.parametrize(("deployment", "name"), [("embedded", "ada"), ("production", "olga")], indirect=["deployment"])
def test_schemathesis_finds_no_crash_and_no_answer_outside_the_schema(site, cli, folder, tmp_path, name):
    site.be("olga")
    output_of(cli("publish", folder))
    sent = with_client(
        site, "ada", lambda client: client.wait(client.submit("pets", Submission("a.csv", id_list(range(9)))).id)
    )
    known = {"path.challenge": "pets", "path.round": "round-1", "path.submission_id": sent.id, "path.publication_id": 1}
    (tmp_path / "schemathesis.toml").write_text(
        "[parameters]\n" + "".join(f'"{key}" = {value!r}\n' for key, value in known.items())
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{site.url}/api/v1/openapi.json",
        "--checks",
        checks,
    ]
    command += ["--seed", "1", "--max-examples", "20", "--phases", "coverage,fuzzing", "--generation-database", "none"]
    command += ["--exclude-operation-id", "add_webhook"]  # The site would call whatever address was made up.
    command += ["--warnings", "off", "--header", f"Authorization: Bearer {site.tokens[name]}"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-12_000:]
    assert int(re.search(r"(\d+) generated", run.stdout)[1]) > 1000
    assert "ERROR" not in site.output


@pytest.mark.thorough
@embedded_only
@pytest.mark.parametrize("serve_options", [["--no-worker"]])
def test_the_documentation_page_is_served_from_the_site_alone(site, browser):
    page = browser(site)
    page.goto("/api/v1/docs")
    expect(page.get_by_text("/api/v1/challenges/{challenge}/kit").first).to_be_visible()
