import pytest

import datajoust
from datajoust.data.submission import Submission
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.submissions.services import decisions, rescores, rollbacks
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, id_list
from tests.support.site import change, confirming, worked


@pytest.fixture
def new_version(board, folder, olga):
    def start(**settings):
        with editing(folder) as document:
            document["tracks"][0] |= settings
        publish_folder(folder)
        rescores.start(olga, board)

    return start


def scores(board, version=None):
    return {row.team: row.score for row in standings(board, "public", version) if not row.is_baseline}


def switch(olga, board):
    rescores.switch(olga, board, board.pending_version.sha256)


def test_the_old_board_stands_until_the_switch_and_no_submission_is_missed(
    board, folder, submit, olga, new_version, client, person
):
    first = submit("ada", range(12), score=True)
    submit("bob", range(20), score=True)
    old = scores(board)
    new_version(metric="accuracy", model="knn")
    with pytest.raises(NotAccepted, match="no new score yet"):
        switch(olga, board)
    submit("cy", range(6))
    run_queued_here()
    assert scores(board).items() > old.items()
    client.force_login(person("ada"))
    assert f"{old['ada']:.4f}" in client.get(first.submission.get_absolute_url()).text
    previewed = scores(board, board.pending_version)
    submit("di", range(9))
    switch(olga, board)
    assert scores(board) == previewed
    run_queued_here()
    track, counts = datajoust.load(folder).track(), {"ada": 12, "bob": 20, "cy": 6, "di": 9}
    offline = {name: track.evaluate(Submission("a.csv", id_list(range(count)))).score for name, count in counts.items()}
    assert scores(board) == pytest.approx(offline)
    assert {row.team for row in standings(board) if row.is_baseline} == set(track.baselines.methods)
    assert first.scores.get(split="public").value == old["ada"]


def test_what_was_never_taken_gains_no_score_and_keeps_its_page(board, submit, olga, person, new_version, client):
    submit("ada", score=True)
    over_cap, cancelled = submit("bob", range(40)), submit("bob")
    change(submit("cy"), state="failed")
    new_version(cap=50)
    worked(cancelled.submission.evaluations.get(is_current=False))
    decisions.cancel(person("bob"), cancelled.submission)
    run_queued_here()
    assert list(scores(board, board.pending_version)) == ["ada"]
    switch(olga, board)
    assert list(scores(board)) == ["ada"]
    client.force_login(person("bob"))
    assert "the cap is 30" in client.get(over_cap.submission.get_absolute_url()).text
    decisions.retry(olga, cancelled.submission)
    decisions.retry_all_failed(olga, board.round.challenge)
    run_queued_here()
    assert list(scores(board)) == ["ada", "bob", "cy"]


def test_the_preview_shows_who_would_drop_out_and_going_back_restores_them(board, submit, olga, console, new_version):
    submit("ada", range(20), score=True)
    old = scores(board)
    new_version(cap=10)
    run_queued_here()
    assert "1 breaks the new version" in console("console-rescoring", "round-1", "main").text
    switch(olga, board)
    assert scores(board) == {}
    new_version(cap=30)
    switch(olga, board)
    assert scores(board) == old


def test_a_switch_leaves_no_job_of_the_old_version_waiting(board, submit, olga, new_version):
    submit("ada")
    worked(board.baseline_runs.get(name="random"))
    old = board.version
    new_version(cap=20)
    switch(olga, board)
    assert [rows.filter(state="queued").count() for rows in (old.evaluations, old.baseline_runs)] == [0, 0]
    confirming(rollbacks.roll_back, olga, board.track, old)
    run_queued_here()
    board.refresh_from_db()
    assert (board.version, {row.team for row in standings(board)}) == (old, {"ada", *old.scorer.baselines.methods})


def test_a_failed_rescore_holds_the_switch_until_it_is_retried(board, submit, olga, console, new_version):
    submit("ada", score=True)
    new_version(cap=20)
    change(Evaluation.objects.get(is_current=False), state="failed")
    assert not rescores.progress(board).can_switch
    console("console-retry", go=1)
    run_queued_here()
    assert rescores.progress(board).can_switch


def test_abandoning_stops_the_work_and_only_the_previewed_version_can_be_switched_to(board, submit, olga, new_version):
    submit("ada", score=True)
    new_version(cap=20)
    previewed = board.pending_version.sha256
    rescores.abandon(olga, board)
    assert Evaluation.objects.get(is_current=False).state == "cancelled"
    new_version(cap=21)
    run_queued_here()
    with pytest.raises(NotAccepted, match="version that you previewed"):
        rescores.switch(olga, board, previewed)
