"""A fixed model that is an image, as far as no engine is needed."""

import json
import runpy

import numpy as np
import pytest

import datajoust
from datajoust.data.raw import Documents
from datajoust.data.text import Malformed
from datajoust.models import Rows
from datajoust.objectives import OBJECTIVES
from datajoust.scoring.containers.model_files import read_predictions, write_inputs
from datajoust.scoring.matching import JobNeeds, needs_of
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.folders import publish_folder
from tests.support import ROOT, blobs, editing, write_debugging, written
from tests.support.images import saved_image, tar_of, with_image_model

PETS = OBJECTIVES.get("classification")(["cat", "dog"])
NO_SCORES = np.array([], int)


def test_the_image_is_part_of_the_version_and_says_what_a_job_needs(folder):
    first = datajoust.load(with_image_model(folder, saved_image("true"), gpus=2, seconds=50)).track()
    assert needs_of(first) == JobNeeds(memory_mb=2048, gpus=2, engine=True, seconds=3 * 50)
    version = first.version
    assert datajoust.load(with_image_model(folder, saved_image("false"), gpus=2, seconds=50)).track().version != version
    assert all(first.baseline(name).content for name in first.baselines.methods)


def test_the_site_refuses_a_model_beyond_its_ceilings(db, folder):
    with pytest.raises(NotAccepted, match="more for its fixed model than this site allows: gpus is 1, over 0"):
        publish_folder(with_image_model(folder, saved_image("true"), gpus=1))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"image": "my-model:1"}, "`docker save my-model:1 | gzip > model.tar.gz` makes one"),
        ({"image": "absent.tar"}, "there is no file absent.tar"),
        ({"image": "plain.tar"}, "plain.tar: this is no image from `docker save`"),
        ({"image": "model.tar", "name": "svc"}, "give either the `name` of a model, or a saved image"),
        ("image", "give either the `name` of a model, or a saved image"),
        ({"image": "model.tar", "parameters": {"memory": 1}}, "memory"),
    ],
)
def test_check_names_a_mistake(folder, model, message):
    (with_image_model(folder, saved_image("true")) / "plain.tar").write_bytes(tar_of({"main.py": b"pass"}))
    with editing(folder) as document:
        document["tracks"][0]["model"] = model
    [problem] = datajoust.check(folder)
    assert message in problem.message


def test_check_says_when_it_cannot_try_the_image(folder, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    checked = cli("check", with_image_model(folder, saved_image("true")))
    assert (checked.code, "No Docker engine answers" in checked.err) == (1, True)


def test_a_benchmark_of_many_fits_takes_no_image(tmp_path):
    [problem] = datajoust.check(with_image_model(written(write_debugging, tmp_path / "c"), saved_image("true")))
    assert "cannot be an image" in problem.message


@pytest.mark.parametrize(
    "content",
    [
        "row,label,score_1\n0,cat,0.25\n1,dog,1e0\n",
        "\ufeffPredictions\r\n\r\nScore_1;Row;Label\r\n1;1.0;DOG\r\n\r\n0,25;0; cat\r\n",
        '"","row","prediction","score_0","score_1"\n"1",0,"cat",0.75,0.25\n"2",1,"dog",0,1\n',
    ],
)
def test_predictions_are_read_as_any_language_writes_them(content):
    labels, scores = read_predictions(content.encode(), PETS, 2, np.array([1]))
    assert (labels.tolist(), scores.tolist()) == ([0, 1], [[0.25], [1]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat\ndog\n", "the header lacks row, label, score_1"),
        ("row,label\n0,cat\n1,dog\n", "the header lacks score_1"),
        ("row,label,score_1\n1,cat,0\n2,dog,0\n", '"2" is no test row; they go from 0 to 1'),
        ("row,label,score_1\n0,cat,0\n0,dog,0\n", "row 0 has a second prediction"),
        ("row,label,score_1\n0,cat,0\n", "these test rows have no prediction: 1"),
        ("row,label,score_1\n0,cat,0\n1,owl,0\n", "labels that are not among the task's classes: owl"),
        ("row,label,score_1\n0,cat,0\n1,dog,nan\n", 'a score must be a finite number, and "nan" is not'),
    ],
)
def test_faulty_predictions_are_never_scored(content, message):
    with pytest.raises(Malformed, match=message):
        read_predictions(content.encode(), PETS, 2, np.array([1]))


def test_raw_rows_are_given_where_all_sets_have_them(tmp_path):
    vectors, pixels = np.ones((3, 2)), np.arange(12, dtype=np.uint8).reshape(3, 2, 2, 1)
    write_inputs(tmp_path, Rows(vectors, decoded=pixels), "abc", [Rows(vectors)])
    assert not list(tmp_path.glob("*-raw.npy"))
    write_inputs(tmp_path, rows := Rows(vectors, decoded=pixels), "abc", [rows[1:], rows])
    assert np.array_equal(np.load(tmp_path / "test-raw.npy"), pixels[[1, 2, 0, 1, 2]])
    write_inputs(tmp_path, rows := Rows(vectors, decoded=Documents.of([b"a", b"bc", b""])), "abc", [rows[1:], rows])
    assert np.load(tmp_path / "test-raw.npy").tobytes() == b"bcabc"
    assert np.load(tmp_path / "test-offsets.npy").tolist() == [0, 2, 2, 3, 5, 5]


@pytest.mark.parametrize("name", ["classification", "multilabel", "regression"])
def test_the_boosting_example_learns_each_objective(tmp_path, name):
    vectors, numbers = blobs(np.random.default_rng(0), 120, 2, spread=0.3)
    objective = OBJECTIVES.get(name)([] if name == "regression" else ["cat", "dog", "owl"])
    truth = {"classification": 2 * numbers, "regression": 2.5 * numbers}.get(name, numbers[:, None] > [-1, 0, 1])
    write_inputs(tmp_path, Rows(vectors[:60]), objective.texts(truth[:60]), [Rows(vectors[60:])])
    (tmp_path / "task.json").write_text(json.dumps({"objective": name, "classes": objective.classes, "seed": 0}))
    runpy.run_path(str(ROOT / "examples/boosting/main.py"))["main"](tmp_path, tmp_path)
    scored = np.arange(len(objective.classes))
    predicted, scores = read_predictions((tmp_path / "predictions.csv").read_bytes(), objective, 60, scored)
    assert np.abs(predicted.astype(float) - truth[60:]).mean() < 0.1
    assert scores.shape == (60, len(scored))
