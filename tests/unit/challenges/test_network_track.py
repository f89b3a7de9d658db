"""A network's score reaches the leaderboard."""

import pytest

import datajoust
from datajoust.prepare.images import prepare_images
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, require_module
from tests.support.datasets import NAMES, write_folders
from tests.support.networks import SMALLEST
from tests.support.site import send_upload, worked


@pytest.fixture
def folder(tmp_path, request):
    require_module("torch")
    photos = write_folders(tmp_path / "photos", NAMES, each=20)
    prepare_images(photos, tmp_path / "bugs", model="convnet", parameters=SMALLEST, seed=1)
    with editing(tmp_path / "bugs") as document:
        document["tracks"][0]["model"]["parameters"]["rate"] = request.param
    return tmp_path / "bugs"


@pytest.fixture
def sent_entry(board, person):
    entry = board.version.scorer.baseline("random")
    return entry, worked(send_upload(person("ada"), board, entry).evaluations.get())


@pytest.mark.parametrize("folder", [0.03], indirect=True)
def test_the_site_gives_the_offline_score_and_says_where_it_trained(folder, sent_entry, client):
    entry, evaluation = sent_entry
    offline = datajoust.load(folder).track().evaluate(entry, "dev")
    assert evaluation.scores.get(split="dev").value == pytest.approx(offline.score, abs=1e-11)
    client.force_login(evaluation.submission.submitted_by)
    assert offline.device in client.get(f"/submissions/{evaluation.submission_id}/").text


@pytest.mark.parametrize("folder", [1e30], indirect=True)
def test_a_loss_that_diverges_leaves_no_score(folder, sent_entry):
    _, evaluation = sent_entry
    assert (evaluation.state, evaluation.scores.count()) == ("rejected", 0)


@pytest.mark.parametrize("folder", [1e30], indirect=True)
def test_a_rate_that_always_diverges_costs_once_and_the_organizer_is_told(board, sent_entry, person, organize, client):
    entry, evaluation = sent_entry
    assert send_upload(person("ada"), board, entry) == evaluation.submission
    client.force_login(person("ada"))
    assert "A training that diverges does count" in client.get("/challenges/bugs/submit/").text
    board.baseline_runs.exclude(name="random").delete()
    run_queued_here()
    [failure] = organize.json("status")["failures"]
    assert ("A baseline of main is rejected" in failure, "diverged" in failure) == (True, True)
