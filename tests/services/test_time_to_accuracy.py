"""Measured times on the site."""

import pytest
from django.test import Client

from datajoust.sandbox.delays import Delays
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.services import rescores
from datajoust_worker.cores import Reservation
from datajoust_worker.tasks import run_queued_here
from tests.support import editing
from tests.support.boards import published, send
from tests.support.racing import described, first, timed_digits, variant

pytestmark = pytest.mark.thorough


@pytest.fixture
def ada(db, sent, person):
    (client := Client()).force_login(person("ada"))
    return client


def script(*changes, example="training"):
    return {"main.py": variant(example, *changes).encode()}


@pytest.mark.any_database
def test_a_slower_variant_ranks_behind_and_costs_more(python_image, ada, person, tmp_path, settings):
    settings.QUEUE_PRICES = {"containers": 7200}
    board = published(timed_digits(tmp_path / "race", "measured", splits=["dev", "public"]))
    (bob := Client()).force_login(person("bob"))
    send(bob, board, script(first("time.sleep(0 if task['task'] == 'practice' else 2)")))
    evaluation = send(ada, board, script(first("print('I am on', task['task'])")))
    assert [row.team for row in standings(board)] == ["ada", "bob"]
    result = evaluation.scores.get(split="public").result
    assert result["metrics"] == {"seconds": result["score"], "cost_usd": pytest.approx(2 * result["score"])}
    pages = [ada.get(f"{evaluation.submission.get_absolute_url()}?split={split}").text for split in ("public", "dev")]
    assert ["Files scored" in page for page in pages] == [False, True]
    assert ("I am on practice" in pages[0], "I am on task-1" in "".join(pages)) == (True, False)


@pytest.mark.any_database
def test_a_run_that_stays_disturbed_is_the_sites_fault(python_image, ada, tmp_path, monkeypatch):
    board, cores = published(timed_digits(tmp_path / "race", "inference", runs=1)), []
    monkeypatch.setattr("datajoust.scoring.containers.runner.MOST_TRIES", 1)
    monkeypatch.setattr(Delays, "spoil", lambda *_: True)
    monkeypatch.setattr(Reservation, "__call__", lambda _, reserved: cores.append(reserved))
    evaluation = send(ada, board, script(example="inference"))
    assert (evaluation.state, evaluation.scores.count(), bool(cores)) == ("queued", 0, True)
    assert "disturbed a timed run" in evaluation.log


@pytest.mark.parametrize(("task", "state"), [("task-1", "rejected"), ("task-2", "scored")])
@pytest.mark.any_database
def test_a_void_hidden_task_tells_no_more_than_it_must(python_image, ada, person, tmp_path, task, state):
    board = published(timed_digits(tmp_path / "race", "inference", runs=1))
    spoil = first(f"task['task'] != '{task}' or [sys.stdin.readline(), print('[4321]', flush=True), time.sleep(60)]")
    evaluation = send(ada, board, script(spoil, example="inference"))
    addresses = [evaluation.submission.get_absolute_url(), f"/api/v1/submissions/{evaluation.submission_id}"]
    shown = "".join(ada.get(address).text for address in addresses)
    assert (evaluation.state, "&quot;4321" in shown or '"4321' in shown) == (state, False)
    assert ("On a hidden task, 1 run missed" in shown, "Void" in shown) == (state == "rejected", False)
    assert '"4321"' in evaluation.runs.get(task=task).problems
    assert [board.version.measure.format(row.score) for row in standings(board, "private")] == ["Void"] * (
        state == "scored"
    )


@pytest.mark.any_database
def test_reported_and_measured_results_never_share_a_board(python_image, ada, tmp_path, cli):
    def switch_to(folder):
        with editing(folder) as document:
            document["name"] = "race"
        publish_folder(folder)
        rescores.start(None, board)
        run_queued_here()
        rescores.switch(None, board, board.pending_version.sha256)
        return [(row.team, row.submission_id) for row in standings(board) if not row.is_baseline], len(standings(board))

    cli("init", "time-to-accuracy", tmp_path / "race", "--mode", "reported-inference")
    board = published(tmp_path / "race")
    reported = send(ada, board, {"a.json": described(latency=0.001, top1Accuracy=99)})
    run_queued_here()
    assert len(standings(board)) == 3
    assert switch_to(timed_digits(tmp_path / "timed", "inference", splits=["dev", "public"], runs=1)) == ([], 0)
    measured = send(ada, board, script(example="inference"))
    assert [row.submission_id for row in standings(board)] == [measured.submission_id]
    assert switch_to(tmp_path / "race") == ([("ada", reported.submission_id)], 3)
