import io
from importlib import import_module

import numpy as np
import pytest
from django.apps import apps
from django.core.management import call_command
from django.utils import timezone

import datajoust
from datajoust.data.submission import Submission
from datajoust_challenges.api.models import Token
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.submissions.models import Breakdown, Resamples, Score
from datajoust_worker.tasks import run_queued_here
from tests.support import id_list, write_debugging, written
from tests.support.racing import write_data_only
from tests.support.site import ago, change, send_upload, worked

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
    note_change(Board.objects.all())
    assert rows()["twin"]["interval"] is None
    (changed := Score.objects.filter(evaluation__submission__team__name="bob", split="dev")).update(value=0.999)
    call_command("resample", stdout=(out := io.StringIO()), stderr=out)
    assert "scores differently now" in out.getvalue()
    assert "Resampled 1 evaluation." in out.getvalue()
    changed.update(value=changed.get().result["score"])
    call_command("resample", stdout=out)
    assert rows() == before
    assert Breakdown.objects.filter(evaluation__submission__team__name="ada").exists()


def test_the_command_replaces_resamples_of_an_earlier_method_under_a_running_site(rows, client):
    right = rows()
    for one in Resamples.objects.select_related("score"):
        Resamples.objects.filter(pk=one.pk).update(values=np.full(1000, one.score.value, "<f4").tobytes())
    then = {"at": timezone.now().isoformat(), "limit": 1}
    note_change(Board.objects.all())
    assert rows()["ada"]["interval"] == pytest.approx([right["ada"]["score"]] * 2)
    client.get("/api/v1/challenges/pets/leaderboard", then)
    scores = list(Score.objects.order_by("pk").values())
    for expected in (len(right), 0):
        call_command("resample", stdout=(out := io.StringIO()))
        assert out.getvalue() == f"Resampled {expected} evaluations.\n"
        assert (rows(), list(Score.objects.order_by("pk").values())) == (right, scores)
    past = client.get("/api/v1/challenges/pets/leaderboard", then | {"limit": 50}).json()["items"]
    assert {row["team"]: row for row in past} == right


@pytest.mark.parametrize("is_revealed", [False, True])
def test_an_upgrade_renews_intervals_unasked_unless_they_are_published(rows, board, is_revealed, caplog):
    right = rows()
    for one in Resamples.objects.select_related("score"):
        Resamples.objects.filter(pk=one.pk).update(values=np.full(1000, one.score.value, "<f4").tobytes())
    Score.objects.filter(evaluation__submission__team__name="bob", split="dev").update(value=0.999)
    if is_revealed:
        change(board.round, closes_at=timezone.now(), reveal_at=timezone.now())
    import_module("datajoust_challenges.leaderboards.migrations.0005_renew_intervals").queue_resamplings(apps, None)
    run_queued_here()
    renewed = {name for name, row in rows().items() if row["interval"] == right[name]["interval"]}
    assert renewed == (set() if is_revealed else right.keys() - {"bob"})
    assert ("scores differently now" in caplog.text) != is_revealed


def scored(folder, user, answers):
    board = Board.objects.first() or publish_folder(folder).challenge.current_round().boards.get()
    return worked(send_upload(user, board, answers).evaluations.get()).submission


def test_a_missed_target_is_said_once_and_earns_no_badge(db, sent, tmp_path, client, person):
    folder = written(write_data_only, tmp_path / "race", target=0.65)
    picks = [("bob", range(0, 30, 3)), ("cy", [0, 1]), ("ada", [0, 3, 4]), ("ada", range(30))]
    entries = [Submission("a.csv", id_list([*rows, 1] if name == "bob" else rows)) for name, rows in picks]
    *_, missed = (scored(folder, person(name), entry) for (name, _), entry in zip(picks[:3], entries, strict=False))
    address = missed.board.get_absolute_url()

    def board():
        items = client.get("/api/v1/challenges/race/leaderboard").json()["items"]
        return [(row["score_text"], row["interval"], row["rank_range"], row["may_lead"]) for row in items]

    assert board() == [("Not reached", None, None, False)] * 3
    reached = scored(folder, person("ada"), entries[3])
    assert board()[1:] == [("Not reached", None, None, False)] * 2
    assert board()[0][2:] == ([1, 1], True)
    page = client.get(address).text
    assert (page.count("Not reached"), "Level with" in page, "No clear lead" in page) == (2, False, False)
    assert len({row.count("<td") for row in page.partition("<tbody>")[2].split("</tr>")[:3]}) == 1
    client.force_login(person("ada"))
    page = client.get(missed.get_absolute_url()).text.partition('<dl class="figures">')[2].partition("</dl>")[0]
    assert (page.count("Not reached"), "interval" in page) == (1, False)
    page = client.get(f"{reached.get_absolute_url()}compare/", {"with": missed.pk}).text
    assert ("only the second reaches the target" in page, "95% interval" in page) == (True, False)


def test_the_area_under_a_repair_curve_is_sealed_with_it(db, sent, tmp_path, client, person):
    track = datajoust.load(folder := written(write_debugging, tmp_path / "repair")).track()
    submission = scored(folder, person("ada"), entry := track.baseline("random"))
    area = track.evaluate(entry).metrics["area_under_curve"]
    client.force_login(person("ada"))
    token = {"Authorization": f"Bearer {Token.issue(person('ada'), 'test')}"}

    def shown():
        addresses = [submission.get_absolute_url(), f"/api/v1/submissions/{submission.pk}"]
        page, answer = (client.get(one, headers=token) for one in addresses)
        assert "area_under_curve" in answer.json()["results"]["dev"]["metrics"]
        return ["Area under" in page.text, str(area) in answer.text]

    assert shown() == [False, False]
    change(submission.board.round, opens_at=ago(days=1), closes_at=ago(seconds=1))
    assert shown() == [True, True]
