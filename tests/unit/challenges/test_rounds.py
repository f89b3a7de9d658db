import shutil
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.submissions.sources import allowance
from datajoust_challenges.upkeep import keep_up
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, write_debugging, written
from tests.support.site import ago, change, confirmation_in, set_scores, worked

FORM = {
    "title": "Round 2",
    "name": "second",
    "zone": "UTC",
    "opens_0": "2020-01-01",
    "tracks": "main",
    "final_picks": 1,
}


def test_times_are_entered_in_a_zone_and_a_bare_end_is_the_end_of_that_day(challenge, console, client):
    times = {"zone": "Asia/Tokyo", "opens_0": "2090-03-01", "opens_1": "09:30", "closes_0": "2090-03-10"}
    console("console-new-round", **FORM | times)
    round_ = challenge.rounds.get(name="second")
    assert round_.opens_at == datetime(2090, 3, 1, 0, 30, tzinfo=UTC)
    assert round_.closes_at == datetime(2090, 3, 10, 14, 59, 59, 999999, tzinfo=UTC)
    page = client.get("/challenges/pets/rules/").text
    assert "the end of 10 March in Asia/Tokyo" in page
    assert "data-seconds-left" in page
    assert console("console-round", "second").context["form"]["closes"].value() == ["2090-03-10", ""]
    following = console("console-new-round").context["form"].initial
    assert (following["name"], following["zone"], following["opens"]) == ("round-3", "Asia/Tokyo", ["2090-03-11", ""])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"closes_0": "2019-12-30"}, "must close after it opens"),
        ({"reveal_0": "2090-01-01"}, "only once the round has closed"),
        ({"closes_1": "12:00"}, "Give a date as well"),
        ({"zone": "Europe/Paris", "closes_0": "2030-03-31", "closes_1": "02:30"}, "twice or never"),
        ({"closes_0": "9999-12-31"}, "from 1970 to 9000"),
        ({"name": "round-1"}, "already a round named"),
        ({"name": "Second"}, "lower-case"),
        ({"opens_0": ""}, "required"),
    ],
)
def test_a_wrong_round_is_refused_in_words(challenge, console, fields, words):
    assert words in console("console-new-round", **FORM | fields).text
    assert challenge.rounds.count() == 1


def test_a_round_cannot_be_changed_against_what_has_happened(board, submit, console):
    submit("ada", score=True)
    assert "already accepted" in console("console-round", "round-1", **FORM | {"closes_0": "2020-02-02"}).text
    assert "has submissions" in console("console-round-step", "round-1", "remove", go=1).text
    asked = console("console-round-step", "round-1", "close", go=1)
    console("console-round-step", "round-1", "close", confirmed=confirmation_in(asked))
    asked = console("console-round-step", "round-1", "reveal", go=1)
    assert "cannot be undone" in asked.text
    assert not change(board.round).is_revealed
    console("console-round-step", "round-1", "reveal", confirmed=confirmation_in(asked))
    assert "has been revealed" in console("console-round", "round-1", **FORM).text
    assert change(board.round).is_revealed


def test_reusing_revealed_data_needs_confirming_under_any_name(board, challenge, folder, console, tmp_path):
    change(board.round, closes_at=ago(seconds=1), reveal_at=ago(seconds=1))
    asked = console("console-new-round", **FORM)
    assert "hidden data that Round 2 uses were revealed in Round 1" in asked.text
    assert console("console-new-round", **FORM, confirmed="on").status_code == 400
    assert console("console-new-round", **FORM, confirmed=confirmation_in(asked)).status_code == 200
    assert challenge.events.filter(action="warning-confirmed").count() == 1
    assert console("console-round", "second", **FORM | {"per_day": 3}).status_code == 200

    other = shutil.copytree(folder, tmp_path / "other")
    (other / "data").rename(other / "moved")
    yaml = other / "challenge.yaml"
    yaml.write_text(yaml.read_text().replace("data/", "moved/").replace("name: pets", "name: other"))
    with pytest.raises(CommandError, match="revealed in Round 1 of the challenge pets") as caught:
        call_command("publish", other)
    assert not Challenge.objects.filter(name="other").exists()
    call_command("publish", other, confirm=str(caught.value).split()[-1])
    assert Challenge.objects.filter(name="other").exists()


def test_a_reveal_that_another_round_depends_on_needs_confirming(challenge, console):
    console("console-new-round", **FORM | {"closes_0": "2090-02-01"})
    first = FORM | {"title": "First", "closes_0": "2090-01-01"}
    assert console("console-round", "round-1", **first, reveal_0="2090-02-01").status_code == 200
    asked = console("console-round", "round-1", **first, reveal_0="2090-01-02")
    assert "The reveal of First will expose private data that Round 2 still depends on" in asked.text


def test_repair_curves_that_have_been_shown_spend_their_data_too(db, sent, tmp_path):
    folder = written(write_debugging, tmp_path / "c")
    change(publish_folder(folder).challenge.rounds.get(), opens_at=ago(days=1), closes_at=ago(seconds=1))
    with pytest.raises(CommandError, match="were revealed in Round 1"):
        call_command("publish", folder)  # which would open the round again


def test_final_picks_are_carried_once_when_they_are_final_and_cost_nothing(
    board, challenge, folder, submit, person, team_up
):
    with editing(folder) as document:
        document["rounds"].append(
            {"name": "second", "opens": "2999-01-01T00:00Z", "carry_picks": True, "quota": {"per_round": 1}}
        )
    publish_folder(folder)
    second = challenge.rounds.get(name="second")
    chosen = set_scores(submit("ada", score=True), public=0.1).submission
    set_scores(submit("ada", score=True), public=0.9)
    decisions.set_pick(person("ada"), chosen, picked=True)
    late = submit("bob")
    change(board.round, closes_at=ago(seconds=0))
    change(second, opens_at=ago(seconds=0))
    team = team_up("cy", "bob")
    keep_up()
    assert not second.boards.get().submissions.exists()
    worked(late)
    keep_up()
    keep_up()
    carried = second.boards.get().submissions.order_by("team__name")
    assert [(one.team.name, one.carried_from) for one in carried] == [("ada", chosen), ("cy", late.submission)]
    assert [one.received_at for one in carried] == [chosen.received_at, late.submission.received_at]
    run_queued_here()
    assert {row.team for row in standings(second.boards.get()) if not row.is_baseline} == {"ada", "cy"}
    assert allowance(team, second.boards.get(), timezone.now()).this_round == 1


@pytest.mark.parametrize(
    ("other", "words"),
    [("dev", "gives participants data that"), ("public", "shows public scores on the private data of")],
)
def test_a_round_that_gives_away_anothers_private_data_needs_confirming(board, folder, submit, console, other, words):
    submit("ada")
    change(board.round, closes_at=ago(seconds=0))
    with editing(folder) as document:
        task = document["tracks"][0]["tasks"][0]
        task[other], task["private"] = task["private"], task[other]
    publish_folder(folder, tracks_only=True)
    assert f"Round 2 {words} Round 1" in console("console-new-round", **FORM).text


def test_opening_a_closed_round_again_needs_confirming(board, folder):
    change(board.round, closes_at=ago(seconds=0))
    with pytest.raises(CommandError, match="opens it again"):
        call_command("publish", folder)


def test_the_next_round_can_be_started_from_one_that_ends_in_the_far_future(board, console):
    change(board.round, closes_at=datetime(9000, 12, 31, tzinfo=UTC))
    assert console("console-new-round").context["form"]["name"].value() == "round-2"


def test_carried_picks_follow_later_decisions(board, challenge, folder, submit, olga):
    with editing(folder) as document:
        document["rounds"].append({"name": "second", "opens": "2999-01-01T00:00Z", "carry_picks": True})
    publish_folder(folder)
    second = challenge.rounds.get(name="second")
    best, runner_up = (set_scores(submit("ada", score=True), public=value).submission for value in (0.9, 0.5))
    failed = change(submit("bob"), state="failed").submission
    change(board.round, closes_at=ago(seconds=0))
    change(second, opens_at=ago(seconds=0))

    def carried():
        run_queued_here()
        keep_up()
        return {
            one.carried_from
            for one in second.boards.get().submissions.filter(disqualification="", team__is_baseline=False)
        }

    assert carried() == {best}
    decisions.set_disqualified(olga, best, "Outside data", disqualified=True)
    decisions.retry(olga, failed)
    assert carried() == {runner_up, failed}
    decisions.set_disqualified(olga, best, "Appeal upheld", disqualified=False)
    assert carried() == {best, failed}
