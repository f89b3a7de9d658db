import csv
import hashlib
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from datajoust_challenges.api.models import Token
from datajoust_challenges.archives.reporting.boards import final_boards
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.console.gradebook import gradebook
from datajoust_challenges.harvest.services import obstacle
from datajoust_challenges.hosting import rounds
from datajoust_challenges.hosting.models import Board, SpentFile
from datajoust_challenges.hosting.reveals import note_spent
from datajoust_challenges.leaderboards.services import board_rows
from datajoust_challenges.review.models import Review
from datajoust_challenges.review.periods import advance_reviews
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.submissions.sources import allowance, largest_upload_to
from datajoust_challenges.teams import admission, extensions
from datajoust_challenges.teams.viewer import Viewer
from datajoust_challenges.webhooks.events import look_at
from datajoust_worker.tasks import run_queued_here
from tests.support import id_list
from tests.support.pages import form_on
from tests.support.site import change, confirmation_in, confirming

pytestmark = pytest.mark.any_database  # They move the clock by hours, and S3 refuses requests that are signed so.
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now()) as travelling:
        yield travelling


@pytest.fixture
def round_(board, clock):
    """It closes in an hour, and is to be revealed an hour later."""
    return change(board.round, closes_at=timezone.now() + HOUR, reveal_at=timezone.now() + 2 * HOUR)


@pytest.fixture
def extend(challenge, round_, olga, person):
    def give(name, length=3 * DAY):
        extensions.extend(olga, team := admission.join(person(name), challenge), round_, timezone.now() + length)
        return team

    return give


def current(board):
    return Board.objects.get(pk=board.pk)


def test_only_the_team_goes_on_after_the_deadline(board, round_, clock, extend, submit, person, client, team_up):
    change(round_, per_day=1)
    early, team = submit("bob").submission, extend("ada")
    clock.shift(3 * HOUR)
    late = submit("ada").submission
    decisions.set_pick(person("ada"), late, picked=True)
    assert allowance(team, current(board), timezone.now()).renews_in_time
    assert largest_upload_to(pk=board.pk) > 0
    for refused in (
        lambda: submit("bob"),
        lambda: submit("newcomer"),
        lambda: decisions.set_pick(person("bob"), early, picked=True),
        lambda: decisions.cancel(person("bob"), early),
        lambda: team_up("ada", "bob"),
    ):
        with pytest.raises(NotAccepted, match="has closed"):
            refused()
    for name in ("ada", "bob"):
        client.force_login(person(name))
        page = client.get("/challenges/pets/submit/").text
        assert ("Upload and score" in page, "Your team has until" in page) == (name == "ada",) * 2
    clock.shift(3 * DAY)
    with pytest.raises(NotAccepted, match="has closed"):
        submit("ada")


def test_all_that_tells_of_private_scores_waits_for_the_last_extension(board, round_, clock, extend, submit, client):
    def shown():
        note_spent()
        private = client.get(board.get_absolute_url() + "leaderboard.csv?split=private").status_code == 200
        cited = "@misc" in client.get(board.get_absolute_url()).text
        told = look_at(board.round.challenge, {})[0]["revealed"] != []
        reported = final_boards(board.round.challenge) != []
        quoted = {score in client.get(address, headers=token).text for address in addresses}
        return {private, cited, told, reported, SpentFile.objects.exists(), not obstacle(current(board)), *quoted}

    evaluation = submit("bob", score=True)
    score, own = f"{evaluation.scores.get(split='private').value:.4f}", evaluation.submission.get_absolute_url()
    addresses = [f"{own}?split=private", f"/api/v1{own.rstrip('/')}", f"{board.get_absolute_url()}?split=private"]
    addresses += ["/challenges/pets/submissions/", "/api/v1/challenges/pets/submissions"]
    addresses += ["/api/v1/challenges/pets/leaderboard?split=private"]
    client.force_login(bob := evaluation.submission.submitted_by)
    token = {"Authorization": f"Bearer {Token.issue(bob, 'test')}"}
    extend("ada", DAY), extend("cy", 2 * DAY)
    for _ in range(2):
        clock.shift(DAY - HOUR)
        assert shown() == {False}
    during = timezone.now()
    clock.shift(3 * HOUR)
    assert shown() == {True}
    assert client.get(board.get_absolute_url(), {"split": "private", "at": during.isoformat()}).status_code == 404
    with pytest.raises(NotAccepted, match="has been revealed"):
        extend("ada")


def test_finalists_are_named_only_after_the_last_extension(round_, clock, extend, submit):
    change(round_, finalists=2, reveal_at=None)
    submit("bob", score=True)
    extend("ada", DAY)
    for has_begun in (False, True):
        clock.shift(DAY - HOUR)
        advance_reviews()
        assert Review.objects.exists() == has_begun
    with pytest.raises(NotAccepted, match="has begun"):
        extend("ada")


def test_an_extension_is_given_and_taken_back_in_the_console(board, round_, clock, submit, console):
    change(round_, zone="Asia/Tokyo", reveal_at=None)
    team = submit("ada").submission.team
    clock.shift(3 * HOUR)
    form, typed = form_on(console("console-extensions"), "Extend"), {"team": team.pk, "until_0": "2999-01-01"}
    assert "must be in the future" in form.send(team=team.pk, until_0="2001-01-01").text
    asked = form.send(**typed)
    assert "may have seen what the close showed" in asked.text
    form.send(**typed, confirmed=confirmation_in(asked))
    assert f"{current(board).round.ends_at:%Y-%m-%d %H:%M}" == "2999-01-01 14:59"
    assert "took back the extension" in console("console-extension", round_.name, team.pk, go="").text
    assert current(board).round.has_closed
    assert "It was so already" in console("console-extension", round_.name, team.pk, go="").text


def test_a_used_extension_ends_and_a_reveal_that_it_held_up_is_confirmed(board, round_, clock, extend, submit, olga):
    team = extend("ada")
    clock.shift(3 * HOUR)
    submit("ada", score=True)
    with pytest.raises(NeedsConfirmation, match="shows the private scores") as asked:
        extensions.take_back(olga, team, round_)
    assert not current(board).round.is_revealed
    extensions.take_back(olga, team, round_, asked.value.token)
    assert (current(board).round.is_revealed, [row.team for row in board_rows(current(board))]) == (True, ["ada"])


def test_an_extension_stays_with_its_team_in_a_merger(board, extend, team_up):
    extend("ada")
    team_up("bob", "ada")
    assert current(board).round.extended_to is None


def test_the_team_is_told_without_mail(extend, person, client):
    extend("ada")
    client.force_login(person("ada"))
    assert "For your team, Round 1 closes on" in client.get("/challenges/pets/").text


def test_an_upload_in_parts_is_taken_only_from_the_team(clock, extend, person):
    extend("ada")
    clock.shift(3 * HOUR)
    sha256 = hashlib.sha256(content := id_list(range(9))).hexdigest()

    def send(name):
        api = Client(headers={"Authorization": f"Bearer {Token.issue(person(name), 'test')}"})
        api.put(f"/api/v1/uploads/{sha256}", {"size": len(content)}, "application/json")
        api.put(f"/api/v1/uploads/{sha256}/parts?offset=0&part_sha256={sha256}", content)
        return api.post("/api/v1/challenges/pets/submissions", {"upload": sha256})

    assert send("ada").json()["state"] == "queued"
    assert "has closed" in send("bob").text


def test_reopening_keeps_only_a_longer_extension(board, round_, clock, extend, submit, olga, challenge):
    extend("ada", 5 * DAY), extend("bob", DAY)
    ends = current(board).round.ends_at
    clock.shift(3 * HOUR)
    submit("bob", score=True)
    with pytest.raises(NeedsConfirmation, match=f"scores are then shown on {ends.day} {ends:%b %Y}") as asked:
        rounds.reopen(olga, round_, until := timezone.now() + 2 * DAY)
    rounds.reopen(olga, round_, until, asked.value.token)
    clock.shift(3 * DAY)
    submit("ada", score=True)
    with pytest.raises(NotAccepted, match="has closed"):
        submit("bob", range(5))
    assert not current(board).round.is_revealed
    rows = gradebook(Viewer(olga, challenge), current(board)).rows
    lateness = {row.username: (bool(row.extended_to), row.minutes_late > 0) for row in rows}
    assert lateness == {"ada": (True, True), "bob": (False, False)}


def test_extending_a_team_that_others_have_moved_to_since_the_deadline_asks_first(round_, clock, submit, team_up, olga):
    team = submit("ada").submission.team
    submit("bob")
    clock.shift(1.5 * HOUR)
    team_up("ada", "bob")
    with pytest.raises(NeedsConfirmation, match="becomes their grade: bob"):
        extensions.extend(olga, team, round_, timezone.now() + DAY)
    confirming(extensions.extend, olga, team, round_, timezone.now() + DAY)
    with pytest.raises(NeedsConfirmation) as asked:
        extensions.extend(olga, team, round_, timezone.now() + 2 * DAY)
    assert "came to" not in str(asked.value)  # They share in it already.


def test_the_gradebook_has_everyone_and_agrees_with_the_board(
    board, round_, clock, enrol, listed, accept, extend, submit, console, olga, challenge, person
):
    enrol("=Ada(),001,,Red", "Bo,002,,Red", "Cy,003,,", "Dee,004,,", "Eve,005,,", "Fay,006,,Red", "Gil,007,,")
    links = dict(zip(("ada", "bo", "cy", "dee", "eve", "fay", "gil"), listed().values(), strict=True))
    for name in ("ada", "bo", "cy", "dee", "gil"):
        accept(name, links[name].link)
    change(challenge, state="public")
    submit("ada", range(30)), submit("guest", range(3)), submit("gil", [999])
    extend("cy")
    assert gradebook(Viewer(olga, challenge), current(board)).split == "public"
    clock.move_to(round_.closes_at + timedelta(minutes=89, seconds=30))
    accept("fay", links["fay"].link)
    submit("cy", range(12))
    run_queued_here()
    clock.shift(3 * DAY)

    rows = list(csv.DictReader(console("console-export-gradebook").text.lstrip("\ufeff").splitlines()))
    assert [(row["id"], row["team"], row["status"], row["minutes_late"]) for row in rows] == [
        ("001", "Red", "ranked", "0"),
        ("002", "Red", "ranked", "0"),
        ("003", "cy", "ranked", "90"),
        ("004", "dee", "sent nothing", ""),
        ("005", "", "not signed up", ""),
        ("006", "Red", "joined after the deadline", ""),
        ("007", "gil", "no score", ""),
        ("", "guest", "ranked", "0"),
    ]
    assert rows[0]["name"] == "'=Ada()"
    shown = console.client.get(board.get_absolute_url() + "leaderboard.json?split=private").json()
    baselines = [one["score"] for one in shown if one["baseline"]]
    for row in (row for row in rows if row["status"] == "ranked"):
        [one] = [one for one in shown if one["team"] == row["team"]]
        numbers = [float(row[name]) for name in ("rank", "score", "interval_low", "interval_high", "baselines_beaten")]
        assert numbers == [
            one["rank"],
            one["score"],
            *one["interval"],
            sum(one["score"] > score for score in baselines),
        ]
    assert (len(baselines) > 0, "Not on the roster" in console("console-gradebook").text) == (True, True)


def test_one_that_still_runs_is_replaced_only_after_a_warning(round_, submit, olga):
    team = submit("ada").submission.team
    extensions.extend(olga, team, round_, round_.closes_at + 20 * DAY)
    with pytest.raises(NeedsConfirmation, match="replaces the extension of ada"):
        extensions.extend(olga, team, round_, round_.closes_at + DAY)
    confirming(extensions.extend, olga, team, round_, round_.closes_at + DAY)
    assert team.extensions.get().until == round_.closes_at + DAY


def test_a_roster_moves_nobody_into_one_after_the_deadline(round_, challenge, olga, enrol, listed, accept, clock):
    enrol("Ada,1,,Red", "Bo,2,,Blue")
    for name, number in {"ada": "1", "bo": "2"}.items():
        accept(name, listed()[number].link)
    extensions.extend(olga, challenge.teams.get(name="Red"), round_, round_.closes_at + DAY)
    clock.shift(1.5 * HOUR)
    assert "stay in their present teams" in enrol("Ada,1,,Red", "Bo,2,,Red").notes[-1]
    assert listed()["2"].team == "Blue"
