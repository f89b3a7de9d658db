import io

import pytest
from django.core.management import call_command

import datajoust
from datajoust.submission import Submission
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.leaderboards import ranking
from datajoust_challenges.leaderboards.models import Change
from datajoust_challenges.submissions.models import Breakdown, Resamples, Score
from datajoust_worker.tasks import run_queued_here
from tests.support import id_list

ENTRIES = {"ada": range(30), "twin": range(30), "bob": [0, 1]}


@pytest.fixture
def rows(board, submit, client):
    for name, picked in ENTRIES.items():
        submit(name, picked)
    run_queued_here()
    return lambda: {row["team"]: row for row in client.get("/api/v1/challenges/pets/leaderboard").json()["items"]}


def test_the_board_gives_the_offline_interval_and_marks_ties(rows, folder, board, client):
    found, track = rows(), datajoust.load(folder).track().resampling()
    offline = track.interval(track.evaluate(Submission("a.csv", id_list(range(30)))))
    assert found["ada"]["interval"] == pytest.approx(offline, abs=1e-6)
    assert [(found[name]["rank_range"], found[name]["may_lead"]) for name in ENTRIES] == [([1, 1], True)] * 2 + [
        ([3, 3], False)
    ]
    assert (found["bob"]["beats_baselines"], found["random"]["rank_range"]) == (False, None)
    page = client.get(board.get_absolute_url()).text
    assert page.count("No clear lead") == 2
    assert f"{offline[0]:.4f}&ndash;" in page
    assert "resamples" not in str(list(Score.objects.values_list("result")))


def test_a_command_fills_in_what_is_missing_unless_the_score_has_changed(rows):
    before = rows()
    Resamples.objects.filter(score__evaluation__submission__team__name__in=["ada", "bob"]).delete()
    Breakdown.objects.filter(evaluation__submission__team__name="ada").delete()
    Change.note(Board.objects.all())
    ranking._kept.cache_clear()  # No running process has ever seen resamples go.
    assert rows()["twin"]["interval"] is None
    (changed := Score.objects.filter(evaluation__submission__team__name="bob", split="dev")).update(value=0.999)
    call_command("resample", stdout=(out := io.StringIO()), stderr=out)
    assert "scores differently now" in out.getvalue()
    assert "Resampled 1 evaluation." in out.getvalue()
    changed.update(value=changed.get().result["score"])
    call_command("resample", stdout=out)
    assert rows() == before
    assert Breakdown.objects.filter(evaluation__submission__team__name="ada").exists()
