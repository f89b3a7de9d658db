"""The commands in the docs, as they are written there. `test_scripted.py` runs the script of a whole competition."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import wave
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
import yaml

import datajoust
from tests.support import ROOT, editing, id_list, require_module, require_program, selection_folder
from tests.support.datasets import NAMES, write_folders, write_table
from tests.support.deployments import embedded_only, output_of, wait_for
from tests.support.images import closed_selection, import_scikit_learn_image

pytestmark = pytest.mark.thorough
YEAR = str(datetime.now(UTC).year + 2)  # in place of the guides' 2030, which must be yet to come


def blocks_in(guide, language="sh"):
    text = (ROOT / f"docs/how-to/{guide}.md").read_text().replace("2030", YEAR)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@embedded_only
def test_the_tutorials(site, deployment, tmp_path):
    for guide, name in {"organizer": "olga", "participant": "ada"}.items():
        (home := tmp_path / guide).mkdir()
        environment = deployment.environment | {"SITE": site.url, "XDG_CONFIG_HOME": str(home)}
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
        blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / f"docs/tutorials/{guide}.md").read_text(), re.DOTALL)
        assert len(blocks) > 3
        for language, code in blocks:
            command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", f"import datajoust\n{code}"]
            subprocess.run(command, cwd=home, env=environment, input=site.tokens[name], text=True, check=True)
    with datajoust.Client(site.url, site.tokens["ada"]) as client:
        assert [one.chosen_as_pick for one in client.submissions("my-challenge")] == [True, False]
    how_to = blocks_in("work-in-python", "python")
    printed = subprocess.check_output([sys.executable, "-c", "".join(how_to)], cwd=home, env=environment, text=True)
    assert "Score on the public split" in printed
    # And the three steps on the challenge's first page. The kit's libraries are installed already.
    visitor, fresh = deployment.visitor(site), tmp_path / "first-page"
    fresh.mkdir()
    (fresh / "my-challenge-kit.zip").write_bytes(visitor.get("/challenges/my-challenge/kit/").content)
    steps = re.findall(
        r"<span>(.+?)\n?</span>", visitor.get("/challenges/my-challenge/").text.partition("first-score")[2]
    )
    script = (
        "\n".join(step for step in steps if "pip install" not in step)
        .replace("unzip", "python -m zipfile -e")
        .replace(" -d ", " ")
    )
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=fresh,
        env=environment,
        input=site.tokens["ada"],
        text=True,
        capture_output=True,
        check=True,
    )
    assert "Score on the public split" in done.stdout


def commands_in(guide, start="datajoust"):
    lines = "".join(blocks_in(guide)).splitlines()
    found = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(start)]
    assert found
    return found


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    """Runs a guide's commands that start in that way, and gives what they print."""
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        return output_of(cli(*arguments, *["--yes"] * (arguments[0] == "organize")))

    return lambda *which: "\n".join(map(run, commands_in(*which)))


def publish(cli, name, **options):
    selection_folder(folder := Path(name), **options)
    with editing(folder) as document:
        document["rounds"][0] |= {"name": "round-1", "closes": f"{YEAR}-01-01T00:00Z"}
    output_of(cli("publish", folder))


@embedded_only
def test_running_a_challenge_undoing_mistakes_and_publishing_the_results(site, cli, follow):
    def organize(*arguments):
        return output_of(cli("organize", "my-challenge", *arguments, "--yes"))

    site.be("olga")
    publish(cli, "my-challenge")
    assert "lab-gpu" in follow("add-your-own-workers", "datajoust organize")
    assert "final" in follow("run-a-challenge")
    organize("remove-round", "final")
    site.be("ada")
    Path("entry.csv").write_bytes(id_list(range(9)))
    output_of(cli("submit", "my-challenge", "entry.csv", "--wait"))

    site.be("olga")
    with editing(Path("my-challenge")) as document:
        document["tracks"][0]["metric"] = "accuracy"
    output_of(cli("publish", "my-challenge", "--yes"))
    organize("close", "round-1")
    assert "is open again" in follow("undo-a-mistake")

    organize("set", "--state", "invitation")
    organize("close", "round-1")
    organize("reveal", "round-1")
    follow("publish-the-results", "datajoust organize")
    assert "Ada Lovelace" in Path("my-report/citation.bib").read_text()
    assert Path("site/index.html").exists()
    site.be("ada")
    assert "CC-BY-4.0" in follow("publish-the-results", "datajoust release")


@embedded_only
def test_running_a_course(site, cli, follow):
    site.be("olga")
    publish(cli, "my-course")
    Path("class.csv").write_text("Name,Id,E-mail,Team\nAda,001,ada@example.org,Team 4\n")
    follow("run-a-course", tuple(f"datajoust organize my-course {verb}" for verb in ("set", "import", "links")))
    site.be("ada")
    output_of(cli("join", re.search(r"http\S+/invitations/[^,\s]+", Path("links.csv").read_text())[0]))
    site.be("olga")
    follow("run-a-course")  # The first steps again, which changes nothing.
    assert f"{YEAR}-01-31" in Path("grades.csv").read_text()


@pytest.fixture
def shell(deployment, tmp_path, monkeypatch):
    """Runs a whole block beside a copy of `examples`, and gives what it prints."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(block, **variables):
        environment = deployment.environment | {"PATH": path} | variables
        return subprocess.check_output(["bash", "-eo", "pipefail", "-c", block], env=environment, text=True)

    return run


@embedded_only
@pytest.mark.parametrize("stage", ["empty"])
def test_adding_a_benchmark(shell, tmp_path):
    target = str(tmp_path / "installed")  # and not the environment that other tests run in
    options = shlex.join(["--no-deps", "--target", target, "--constraint", str(ROOT / "constraints.txt")])
    printed = shell(f'pip() {{ command pip "$@" {options}; }}\n{blocks_in("add-a-benchmark")[0]}', PYTHONPATH=target)
    assert re.search(r"(?s) \d+ passed.*Scored on the public split", printed)


@embedded_only
@pytest.mark.parametrize("stage", ["peopled"])
def test_using_a_webhook_and_restoring_a_backup(deployment, shell, receiver, tmp_path):
    adding, allowing = blocks_in("use-webhooks")
    site = deployment.start("serve", "--port", "0", **dict([allowing.split()[0].split("=")]))
    olga = {"DATAJOUST_URL": site.url, "DATAJOUST_TOKEN": deployment.tokens["olga"]}
    shell(f"datajoust publish {selection_folder(Path('my-challenge'))}", **olga)
    printed = shell(adding.replace("https://example.org", receiver.url), **olga)
    wait_for(lambda: receiver.calls)
    assert [one["type"] for one in receiver.verified(re.search(r"whsec_\S+", printed)[0])] == ["test"]

    shell(next(one for one in blocks_in("operate") if one.startswith("datajoust backup")), HOME=str(tmp_path))
    olga["DATAJOUST_URL"] = deployment.start("serve", "--port", "0", DATAJOUST_HOME=str(tmp_path / "restored")).url
    assert "team-chat" in shell("datajoust organize my-challenge webhooks", **olga)


@pytest.fixture
def docker_site(engine, deployment):
    """Its engine has an image of this interpreter in place of the one that the guides' builds would pull."""
    require_program("docker")
    engine.api.tag(import_scikit_learn_image(engine), "python", "3.11-slim")
    deployment.environment["DOCKER_HOST"] = os.environ["DOCKER_HOST"]
    yield deployment.start("serve", "--port", "0")
    for name in ("my-method", "boosting", "python:3.11-slim"):
        if engine.api.images(name):
            engine.api.remove_image(name)


@embedded_only
@pytest.mark.parametrize("stage", ["peopled"])
def test_submitting_a_container_and_bringing_a_model(docker_site, deployment, shell):
    olga, ada = ({"DATAJOUST_URL": docker_site.url, "DATAJOUST_TOKEN": deployment.tokens[n]} for n in ("olga", "ada"))
    shell(f"datajoust publish {closed_selection(Path('closed/my-challenge'))}", **olga)
    printed = shell(blocks_in("submit-a-container")[0], **ada)
    assert re.search(r"(?s)Scored on the dev split.*Submission \d+ is scored", printed)

    building, publishing = blocks_in("bring-a-model")
    shell(building)
    with editing(Path("my-challenge")) as document:
        document["name"] = "own-model"
        document["tracks"][0] |= yaml.safe_load(blocks_in("bring-a-model", "yaml")[0])
    assert "own-model" in shell(publishing, **olga)


def write_sources():
    rng, rows = np.random.default_rng(0), range(240)
    write_folders(Path("photos"), NAMES, each=40)
    Path("recordings").mkdir()
    for row in rows[:120]:
        with wave.open(f"recordings/{NAMES[row % 3]}_speaker{row % 8}_{row}.wav", "wb") as sound:
            sound.setparams((1, 1, 8000, 0, "NONE", ""))
            sound.writeframes(rng.bytes(2000))
    flags = {name: rng.integers(2, size=len(rows)) for name in ("toxic", "threat", "insult")}
    tables = {
        "patients": {"diagnosis": [NAMES[row % 3] for row in rows], "patient": [row % 20 for row in rows]},
        "houses": {"price": rng.uniform(1, 9, len(rows))},
        "stories": {"topics": ["|".join(rng.choice(NAMES, 1 + row % 2, replace=False)) for row in rows]},
        "comments": flags,
    }
    for name, columns in tables.items():
        write_table(Path(f"{name}.csv"), ["a", "b"], each=120, **columns)


def test_preparing_data(cli, tmp_path, monkeypatch):
    require_module("torchaudio")
    monkeypatch.chdir(tmp_path)
    write_sources()
    for number, arguments in enumerate(commands_in("prepare-data", "datajoust prepare")):
        quick = ["--embedder", "pixels"] if "images" in arguments else []  # The default one is a download.
        output_of(cli(*arguments, *quick))
        assert datajoust.check(Path("my-challenge").rename(f"made-{number}")) == []
