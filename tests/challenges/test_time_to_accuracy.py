"""The time-to-accuracy benchmark on the site."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from datajoust.folder.writing import new_folder
from datajoust.importers import IMPORTERS
from datajoust_challenges.hosting.publishing import publish_folder
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.models import Evaluation
from datajoust_worker.tasks import run_queued_here
from tests.racing import LOG, described, put, write_data_only
from tests.site import worked
from tests.support import id_list, written


@pytest.fixture
def ada(db, sent, person):
    (client := Client()).force_login(person("ada"))
    return client


def published(folder):
    return publish_folder(folder).challenge.current_round().boards.order_by("pk").first()


def send(client, board, files):
    uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
    address = f"/challenges/{board.round.challenge.name}/submit/?track={board.track.name}"
    page = client.post(address, {"upload": uploads})
    return worked(Evaluation.objects.get(submission=page.url.split("/")[2], is_current=True))


def test_an_imported_board_has_reference_rows_and_takes_an_entry(ada, tmp_path):
    source = {"CIFAR10/train/old.json": described(costPerHour=2), "CIFAR10/train/old.tsv": LOG}
    with new_folder(tmp_path / "dawn") as writer:
        IMPORTERS.get("dawnbench")(put(tmp_path / "source", source), writer)
    board = published(tmp_path / "dawn")
    run_queued_here()
    entry = {"a.json": described(hardware="<b>1 TPU"), "a.tsv": LOG.replace("0.25", "0.100025").encode()}
    evaluation = send(ada, board, entry)
    rows = [(row.team, row.is_baseline, row.score) for row in standings(board)]
    assert rows == [("ada", False, 360.09), ("old", True, 900)]
    page = ada.get(evaluation.submission.get_absolute_url()).text
    assert ("0:06:01" in page, "self-reported" in page, "&lt;b&gt;1 TPU" in page) == (True, True, True)
    for tab in ("", "tracks/", "data/", "submit/", "leaderboard/", "submit/?track=squad-inference"):
        assert "ada@example" not in (shown := ada.get(f"/challenges/dawn/{tab}")).text
        assert shown.status_code == 200


def test_data_only_is_ranked_by_examples_and_priced_by_the_scoring_queue(ada, tmp_path, settings):
    settings.QUEUE_PRICES = {"scoring": 7200}
    board = published(written(write_data_only, tmp_path / "pets", target=0.4))
    evaluation = send(ada, board, {"a.csv": id_list(range(30))})
    metrics = evaluation.scores.get(split="public").result["metrics"]
    assert standings(board)[0].score == metrics["examples"]
    assert metrics["cost_usd"] == pytest.approx(2 * metrics["seconds"]) != 0
    assert "Examples consumed" in ada.get(evaluation.submission.get_absolute_url()).text
