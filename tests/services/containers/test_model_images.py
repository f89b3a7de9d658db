"""A fixed model that is an organizer's image, on a real engine."""

import csv
import gzip
import hashlib
import io
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest

import datajoust
from datajoust.benchmarks.creation.recipe import CreationRecipe
from datajoust.client.worker_records import Renewal
from datajoust.data.submission import Submission
from datajoust.kit.writer import write_kit
from datajoust.models.context import Context
from datajoust.sandbox.engine import OWNER
from datajoust.sandbox.images.programs import KEPT
from datajoust.sandbox.runs import Sandbox
from datajoust.sandbox.spec import ModelFault, Resources
from datajoust.scoring.work import LeaseLost, run
from datajoust_challenges.submissions.models import Checkpoint
from datajoust_challenges.submissions.sources import allowance
from datajoust_worker.capabilities import this_machine
from tests.support import ROOT, editing, id_list, selection_folder, written
from tests.support.images import built, import_scikit_learn_image, saved_image, with_image_model
from tests.support.own_workers import at, claim, own_worker, report

# It answers with the label of the training row whose number is the seed.
BY_SEED = """
setting() { sed -n "s/^  \\"$1\\": \\([0-9]*\\).*/\\1/p" /input/task.json; }
label=$(grep "^$(($(setting seed) % 3))," /input/train.csv | cut -d, -f2)
(echo row,label; seq 0 $(($(setting test_rows) - 1)) | sed "s/$/,$label/") > /output/predictions.csv
"""
ENTRY = Submission("entry.csv", id_list(range(12)))


@pytest.fixture
def script():
    return BY_SEED


@pytest.fixture
def folder(tmp_path, script):
    with editing(folder := selection_folder(tmp_path / "pets", metric="accuracy")) as document:
        document["rounds"][0]["quota"] = {"per_day": 5}
    return with_image_model(folder, saved_image(script), seeded=False)


def share_of(folder, split, label):
    with (folder / f"data/first/{split}.csv").open() as file:
        return np.mean([row["label"] == label for row in csv.DictReader(file)])


def test_the_site_and_the_kit_score_with_the_image_and_it_is_loaded_once(engine, submit, folder, tmp_path, cli):
    evaluation = submit("ada", score=True)
    assert (evaluation.state, evaluation.queue, evaluation.stage) == ("scored", "containers", "")
    scores = dict(evaluation.scores.values_list("split", "value"))
    assert scores == pytest.approx({split: share_of(folder, split, "cat") for split in ("dev", "public", "private")})
    assert evaluation.scores.get(split="public").resamples.as_array().std() > 0

    write_kit(packed := io.BytesIO(), "pets", [evaluation.version.scorer])
    zipfile.ZipFile(packed).extractall(tmp_path / "kit")
    assert "scoring needs Docker" in (tmp_path / "kit/README.md").read_text()
    offline = datajoust.load(tmp_path / "kit").track().evaluate(ENTRY)
    assert (offline.split, offline.score) == ("dev", pytest.approx(scores["dev"]))
    assert (offline.track_version, offline.device) == (evaluation.version.sha256, "CPU, in a container")
    assert len(engine.api.images(all=True, filters={"label": f"{OWNER}={KEPT}"})) == 1
    assert cli("check", folder).out.startswith("No mistakes")


def test_an_own_worker_runs_it_with_what_the_site_gives_out(engine, submit, challenge, folder, tmp_path):
    def fetch(sha256):
        (path := tmp_path / sha256).write_bytes(lab.get(at(lease, f"/files/{sha256}")).getvalue())
        return path

    def watch(progress):
        answers.append(lab.put(at(lease), Renewal(progress=progress).model_dump_json(), "application/json"))

    def keep(fit, content):
        answers.append(lab.put(at(lease, f"/checkpoints/{fit}?sha256={hashlib.sha256(content).hexdigest()}"), content))

    lab, evaluation, answers = own_worker(challenge), submit("ada"), []
    assert claim(lab)[1] is None  # It has no engine.
    lease, job = claim(lab, capabilities=this_machine().model_dump(mode="json"))
    answers.append(report(lab, lease, run(job.order, fetch, watch, keep=keep)))
    assert ({answer.status_code for answer in answers}, Checkpoint.objects.count()) == ({200}, 1)
    assert evaluation.scores.get(split="public").value == pytest.approx(share_of(folder, "public", "cat"))


def test_each_seed_is_a_fit_and_a_later_attempt_repeats_only_the_one_that_was_cut_off(engine, folder):
    def cancel_the_second(step):
        if len(kept) == 1 and step.fit not in kept:
            raise LeaseLost

    with editing(with_image_model(folder, saved_image(BY_SEED))) as document:
        document["tracks"][0]["seeds"] = [0, 2]
    track, kept, steps = datajoust.load(folder).track(), {}, []
    checkpoints = SimpleNamespace(save=kept.__setitem__, restore=kept.get)
    with pytest.raises(LeaseLost):
        track.with_context(Context(report=cancel_the_second, checkpoints=checkpoints)).evaluate(ENTRY)
    score = track.with_context(Context(report=steps.append, checkpoints=checkpoints)).evaluate(ENTRY).score
    assert score == pytest.approx((share_of(folder, "public", "cat") + share_of(folder, "public", "owl")) / 2)
    assert (len(kept), len({step.fit for step in steps})) == (2, 1)


@pytest.mark.parametrize("script", ["cd /input; ls; cat *.csv *.json; echo secret-$((6 * 7)); exit 3"])
def test_its_failure_is_for_the_organizer_and_free_to_the_team(engine, submit, client, person, console, folder, cli):
    evaluation, sentence = submit("ada", score=True), "failed on task first: the container ended with exit code 3"
    sent = evaluation.submission
    assert (evaluation.state, evaluation.attempts) == ("failed", 1)
    assert allowance(sent.team, sent.board, sent.received_at).today == 5
    client.force_login(person("ada"))
    page = client.get(sent.get_absolute_url()).text
    assert ("does not count against you" in page, "secret-42" in page, "exit code" in page) == (True, False, False)
    assert sentence in console("console").text
    assert "secret-42" in console("console-submission", sent.pk).text
    # All that it was given: the twelve labels that were chosen, and nothing of the test rows but their vectors.
    assert "task.json\ntest.npy\ntrain.csv\ntrain.npy\nrow,label\n0,cat\n" in evaluation.log
    assert ("11,owl\n{" in evaluation.log, '"test_rows": 180' in evaluation.log) == (True, True)

    checked = cli("check", folder)
    assert (checked.code, sentence in checked.err, "secret-42" in checked.err) == (1, True, True)


def test_a_model_that_is_too_slow_gets_another_attempt(engine, folder):
    with pytest.raises(ModelFault, match="stopped after 1 second") as caught:
        datajoust.load(with_image_model(folder, saved_image("sleep 9"), seconds=1)).track().evaluate(ENTRY)
    assert not caught.value.is_final


def test_it_learns_from_an_upload_to_a_creation_track(engine, tmp_path):
    folder = with_image_model(written(CreationRecipe().write_example, tmp_path / "made"), saved_image(BY_SEED))
    track = datajoust.load(folder).track()
    result, classes = track.evaluate(track.baseline("random")), track.spec.task.classes
    recalls = [row["recall"] for row in result.tasks[track.spec.task.name].details["classes"].rows]
    assert sorted(recalls) == [0] * (len(classes) - 1) + [1]


@pytest.mark.parametrize(
    ("objective", "metric", "labels", "line", "expected"),
    [
        ("regression", "mae", ["1", "2", "6"], "0.5,,,", (0.5 + 1.5 + 5.5) / 3),
        ("multilabel", "micro_f1", ["cat", "cat|dog", "[]"], "cat,0.9,0.1,0.1", 2 * 2 / (2 * 2 + 1 + 1)),
        ("classification", "log_loss", ["cat", "dog", "owl"], "cat,0.5,0.25,0.25", 5 * np.log(2) / 3),
    ],
)
def test_each_objective_is_measured_from_what_it_writes(engine, folder, objective, metric, labels, line, expected):
    """A third of each set's rows has each label."""
    for split, count in {"pool": 90, "dev": 30}.items():
        rows = (f"{'p' if split == 'pool' else 'd'}{row},{labels[row % 3]}\n" for row in range(count))
        (folder / f"data/first/{split}.csv").write_text("id,label\n" + "".join(rows))
    script = f"(echo row,label,score_0,score_1,score_2; seq 0 179 | sed 's/$/,{line}/') > /output/answers.csv"
    with editing(with_image_model(folder, saved_image(script), seeded=False)) as document:
        document["tracks"][0] |= {"objective": objective, "metric": metric}
        if objective == "regression":
            del document["tracks"][0]["tasks"][0]["classes"]
    assert datajoust.load(folder).track().evaluate(ENTRY, "dev").score == pytest.approx(expected, rel=1e-4)


def test_a_container_is_given_its_own_gpus_by_their_ids(engine):
    """Only the request is looked at, since the engine has no GPU."""
    labels = {"datajoust.run": "gpus", "datajoust.expires": "0", OWNER: "test"}
    sandbox = Sandbox(engine, Resources(gpus=1), labels, gpus=["GPU-b"])
    made = engine.api.inspect_container(sandbox._create(sandbox.limits, [], labels, [], sandbox._empty_image))
    engine.remove("datajoust.run=gpus")
    [request] = made["HostConfig"]["DeviceRequests"]
    assert (request["DeviceIDs"], request["Count"]) == (["GPU-b"], 0)
    assert "NVIDIA_VISIBLE_DEVICES=GPU-b" in made["Config"]["Env"]


@pytest.mark.slow
def test_the_boosting_example_builds_and_learns(engine, tmp_path, cli):
    name = built(engine, ROOT / "examples/boosting", import_scikit_learn_image(engine))
    saved = gzip.compress(b"".join(engine.api.get_image(name)), 1)
    folder = with_image_model(selection_folder(tmp_path / "pets", cap=90), saved)
    assert cli("check", folder).code == 0
    assert datajoust.load(folder).track().evaluate(Submission("all.csv", id_list(range(90)))).score > 0.5
