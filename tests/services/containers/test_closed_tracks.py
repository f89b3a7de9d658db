"""Closed tracks of each benchmark: their kits, the examples, and what stays hidden."""

import io
import json
import runpy
import subprocess
import sys
import zipfile

import pytest

import datajoust
from datajoust.data.archives import unpack
from datajoust.kit.writer import write_kit
from datajoust.scoring.roles import ContainerForm, input_members
from tests.support import ROOT, editing, selection_folder, write_debugging, written
from tests.support.images import built, close, closed_selection

BENCHMARKS = ["selection", "debugging", "acquisition", "slicing"]
WITHOUT_EXAMPLES = ["valuation", "test-creation"]  # beyond the one in the kit


@pytest.fixture
def closed(request, tmp_path, cli):
    if request.param == "selection":
        return closed_selection(tmp_path / "c")
    if request.param == "debugging":
        return close(written(write_debugging, tmp_path / "c"))
    cli("init", request.param, tmp_path / "c", "--seed", "1")
    return close(tmp_path / "c")


def kit_of(folder):
    write_kit(file := io.BytesIO(), "pets", datajoust.load(folder).tracks)
    return file.getvalue()


def given(track, task):
    members = input_members(
        track, task.name, track.benchmark.role(ContainerForm).task_input(track, task), track.spec.container
    )
    return {member.name: b"".join(member.chunks) for member in members}


@pytest.mark.parametrize("closed", BENCHMARKS + WITHOUT_EXAMPLES, indirect=True)
def test_the_kit_holds_nothing_of_a_hidden_task(closed):
    before, track = unpack(kit_of(closed)), datajoust.load(closed).track()
    assert (datajoust.check(closed), len(track.version)) == ([], 64)
    with editing(closed) as document:
        for number, (entry, task) in enumerate(zip(document["tracks"][0]["tasks"], track.spec.tasks, strict=True)):
            if not task.is_practice:
                entry |= {"name": f"other-{number}", "classes": ["up", "down"]}
                for name in task.file_names:
                    (closed / name).write_bytes(b"other")
    changed = datajoust.load(closed).track()
    assert {
        name: one.replace(changed.version.encode(), track.version.encode())
        for name, one in unpack(kit_of(closed)).items()
    } == before
    assert (changed.description.facts, changed.instructions) == (track.description.facts, track.instructions)


@pytest.mark.parametrize("closed", BENCHMARKS + WITHOUT_EXAMPLES, indirect=True)
def test_no_input_depends_on_test_rows_or_true_labels(closed):
    track = datajoust.load(closed).track()
    before = [given(track, task) for task in track.spec.tasks]
    for task in track.spec.tasks:
        for name in getattr(task, "secrets", None) or [*task.public.names, *(task.private or task.public).names]:
            (closed / name).unlink(missing_ok=True)
    assert [given(datajoust.load(closed).track(), task) for task in track.spec.tasks] == before


@pytest.mark.parametrize("closed", BENCHMARKS, indirect=True)
def test_the_example_beats_random_and_scores_as_its_files_do(engine, python_image, closed, cli, tmp_path):
    track = datajoust.load(closed).track()
    example = ROOT / "examples" / track.spec.benchmark
    (answers := tmp_path / "answers").mkdir()
    for task in track.spec.tasks:
        (folder := tmp_path / task.name).mkdir()
        for name, content in given(track, task).items():
            (folder / name).write_bytes(content)
        runpy.run_path(example / "main.py")["main"](folder, answers)
    cube = ["--mlcube", example / "mlcube.yaml"] if (example / "mlcube.yaml").exists() else []
    run = cli("evaluate", closed, "--image", built(engine, example, python_image), "--json", *cube)
    assert json.loads(run.out)["metrics"] == track.evaluate(answers).metrics
    sign = 1 if track.measure.higher_is_better else -1
    random = sum(track.evaluate(track.baseline("random", seed)).score for seed in range(3)) / 3
    assert sign * json.loads(run.out)["score"] > sign * random


@pytest.mark.slow
@pytest.mark.parametrize("closed", BENCHMARKS + WITHOUT_EXAMPLES, indirect=True)
def test_the_kits_example_builds_and_scores(engine, python_image, closed, tmp_path):
    zipfile.ZipFile(io.BytesIO(kit_of(closed))).extractall(kit := tmp_path / "kit")
    assert datajoust.check(kit) == []
    image = built(engine, kit / "container/main", python_image)
    try:
        printed = subprocess.check_output([sys.executable, kit / "evaluate.py", "--image", image, "--json"])
    finally:
        engine.api.remove_image(image)
    assert (json.loads(printed)["split"], json.loads(printed)["notes"]) == ("dev", [])
    with pytest.raises(datajoust.Refused, match="tasks are hidden"):
        datajoust.load(kit).track().evaluate_image(image, "public")


def test_a_practice_task_is_checked(tmp_path):
    with editing(folder := closed_selection(tmp_path / "c", queue="scoring", memory=1)) as document:
        practice, unseen = document["tracks"][0]["tasks"]
        practice["private"] = unseen["private"]
    report = "\n".join(map(str, datajoust.check(folder)))
    for part in (
        'not "scoring"',
        'did you mean "memory_mb"',
        "no private split",
        "with the private split of task unseen",
    ):
        assert part in report
    with editing(folder := selection_folder(tmp_path / "open")) as document:
        document["tracks"][0]["tasks"][0]["practice"] = True
    assert {"division", "missing-split"} <= {problem.rule for problem in datajoust.check(folder)}
