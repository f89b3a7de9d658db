import json
import os
import subprocess
import sys

import pytest

import datajoust
from datajoust.cli import COMMANDS
from tests.support import editing, id_list, selection_folder


def test_init_check_baseline_evaluate(cli, tmp_path):
    folder, output = tmp_path / "My Challenge", tmp_path / "out"
    assert cli("init", "selection", folder, "--seed", 1).code == 0
    assert cli("check", folder).out.startswith("No mistakes")
    assert cli("baseline", folder, "random", "--output", output).code == 0
    challenge = datajoust.load(folder)
    assert (challenge.name, challenge.rounds[0].closes) == ("my-challenge", None)
    assert challenge.track().splits == ["dev", "public", "private"]
    printed = json.loads(cli("evaluate", folder, output, "--json").out)
    assert printed["score"] == challenge.track("main").evaluate(output).score == printed["metrics"]["macro_f1"]
    assert printed["tasks"]["digits"]["score"] == printed["score"] > 0.7
    assert f"Macro F1: {printed['score']:.4f}" in cli("evaluate", folder, output).out
    assert json.loads(cli("evaluate", folder, output, "--split", "dev", "--json").out)["split"] == "dev"


@pytest.mark.parametrize("benchmark", ["debugging", "acquisition"])
def test_init_gives_practice_public_and_private_tasks_from_a_secret_seed(cli, tmp_path, benchmark):
    for name in "ab":
        assert cli("init", benchmark, tmp_path / name).code == 0
    first, second = (datajoust.load(tmp_path / name).track() for name in "ab")
    assert first.splits == ["dev", "public", "private"]
    assert first.version != second.version
    assert "seed:" not in (tmp_path / "a/challenge.yaml").read_text()
    assert cli("baseline", tmp_path / "a", "random", "--output", tmp_path / "out").code == 0
    assert "on the public split" in cli("evaluate", tmp_path / "a", tmp_path / "out").out


def test_refusals_exit_1_with_nothing_on_standard_output(cli, tmp_path):
    folder = selection_folder(tmp_path / "c")
    with editing(folder) as document:
        document["tracks"].append(document["tracks"][0] | {"name": "other"})
    (bad := tmp_path / "bad.csv").write_bytes(id_list([0, 1, 999]))
    refusals = {
        ("evaluate", folder, bad, "--track", "main", "--json"): 'bad.csv, line 4: id "p999" is not in the pool',
        ("evaluate", folder, bad): "name one with --track: main, other",
        ("evaluate", folder, bad, "--track", "mian"): 'did you mean "main"',
        ("evaluate", folder, tmp_path / "absent", "--track", "main"): "No such file",
        ("evaluate", tmp_path, bad): "not a challenge folder",
        ("baseline", folder, "best", "--output", tmp_path, "--track", "main"): 'no baseline "best"',
        ("baseline", folder, "random", "--output", bad, "--track", "main"): "File exists",
        ("init", "selection", folder): "already exists",
        ("init", "chess", tmp_path / "new"): 'no benchmark "chess"',
        ("import", "dataperf-speech", tmp_path, tmp_path / "new"): "no language folder",
        ("import", "dataperf-vision", tmp_path, tmp_path / "new"): "task_setup.yaml",
        ("import", "dataperf-debugging", tmp_path, tmp_path / "new"): "task_setup.yml",
        ("import", "dataperf-acquisition", tmp_path, tmp_path / "new"): "no market",
    }
    for arguments, words in refusals.items():
        run = cli(*arguments)
        assert (run.code, run.out) == (1, "")
        assert words in run.err
    assert not (tmp_path / "new").exists()


def test_check_prints_its_problems_as_json(cli, tmp_path):
    folder = selection_folder(tmp_path / "c")
    (folder / "data/first/dev.npy").unlink()
    run = cli("check", folder, "--json")
    assert run.code == 1
    assert [problem["rule"] for problem in json.loads(run.out)["problems"]] == ["missing-file"]


@pytest.mark.parametrize(
    "command",
    [
        "",
        *COMMANDS,
        "prepare",
        "prepare audio",
        "prepare images",
        "prepare table",
        "demo",
        "serve",
        "worker",
        "adduser",
    ],
)
def test_help_has_an_example(cli, command):
    assert f"datajoust {command}" in cli(*command.split(), "--help").out.split("Example:")[1]


def test_letters_that_the_outputs_encoding_lacks_are_spelled_out(tmp_path):
    rows = (f"{n * n / 7},{['cat', 'Zoë'][n % 2]}" for n in range(40))
    (tmp_path / "t.csv").write_text("\n".join(["size,label", *rows]), encoding="utf-8")
    command = [sys.executable, "-m", "datajoust", "prepare", "table", tmp_path / "t.csv", tmp_path / "c", "--no-assess"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=True)
    assert rb"Zo\xeb" in done.stdout
