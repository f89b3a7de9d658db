"""Closing a round by mistake, and the ways back."""

import io
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.hosting import rounds
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.models import Round
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.review import finalists, objections, periods
from datajoust_challenges.review.models import Entry, Review
from datajoust_challenges.submissions.models import Submission
from datajoust_challenges.submissions.services import decisions, upkeep
from datajoust_challenges.submissions.sources import allowance, source_of
from datajoust_challenges.submissions.uploads import About
from datajoust_challenges.submissions.visibility import may_open
from datajoust_challenges.teams import admission, members
from datajoust_challenges.teams.viewer import Viewer
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, id_list
from tests.support.pages import form_on, go_ahead
from tests.support.site import ago, change, confirming

DEADLINE = datetime(2090, 3, 10, 14, 59, 59, 999999, tzinfo=UTC)  # the end of that day in Tokyo
REVEAL = DEADLINE + timedelta(days=7)


@pytest.fixture
def round_(board):
    board.baseline_runs.all().delete()
    return change(board.round, zone="Asia/Tokyo", opens_at=ago(days=9), closes_at=DEADLINE, reveal_at=REVEAL)


def ranked(board):
    return [[(row.team, row.submission_id, row.score) for row in standings(board, at)] for at in ("public", "private")]


@pytest.mark.any_database
def test_closing_asks_first_and_reopening_puts_all_back(round_, board, submit, console, organize):
    submit("ada", score=True)
    before = ranked(board), round_.as_spec()
    asked, _ = go_ahead(console("console-round-step", "round-1", "close"), "Close now")
    assert "closes at once, and not on 10 Mar 2090, 23:59 (Asia/Tokyo). It takes no more submissions" in asked.text
    assert "reopen it until its private scores are shown on 17 Mar 2090" in asked.text
    page = console("console-reopen", "round-1")
    assert "has passed" in form_on(page, "Reopen").send(until_0="2020-01-01").text
    assert "is open again" in go_ahead(page, "Reopen", until_0="2090-03-10")[1].text
    assert (ranked(board), change(round_).as_spec()) == before

    assert "add --yes" in organize.refusal("close", "round-1")
    organize("close", "round-1", "--yes")
    with pytest.raises(NotAccepted, match="has closed"):
        submit("ada")
    assert "must be a date" in organize.refusal("reopen", "round-1", "--until", "soon", "--yes")
    organize("reopen", "round-1", "--until", "2090-03-10", "--yes")
    assert "has not closed" in organize.refusal("reopen", "round-1", "--until", "2090-03-10", "--yes")
    assert (ranked(board), change(round_).as_spec()) == before
    said = [str(event) for event in round_.challenge.events.filter(action__in=["round-closed", "round-reopened"])]
    assert sorted(said) == ['olga closed the round "Round 1".'] * 2 + ['olga reopened the round "Round 1".'] * 2


@pytest.mark.any_database
def test_a_deadline_in_the_past_needs_confirming_from_anywhere(round_, folder, console, organize):
    assert (
        "closes at once"
        in form_on(console("console-round", "round-1"), "Save round").send(closes_0=f"{ago(days=3):%F}").text
    )
    assert "closes at once" in organize.refusal("edit-round", "round-1", "--closes", f"{ago(days=3):%F}")
    assert "closes at once" in organize.refusal("add-round", "old", "--opens", "2020-01-01", "--closes", "2020-02-01")
    with editing(folder) as document:
        document["rounds"][0] |= {"opens": "2020-01-01T00:00Z", "closes": "2020-02-01T00:00Z"}
    with pytest.raises(NeedsConfirmation, match="closes at once"):
        publish_folder(folder)
    assert [one.is_open for one in Round.objects.all()] == [True]


@pytest.mark.any_database
def test_the_reveal_never_comes_before_the_new_deadline(round_, olga):
    change(round_, closes_at=(closed := ago(days=1)), reveal_at=closed + timedelta(days=2))
    confirming(rounds.reopen, olga, round_, DEADLINE)
    assert change(round_).reveal_at == DEADLINE + timedelta(days=2)
    change(round_, closes_at=closed)
    confirming(rounds.reopen, olga, round_, None)
    assert (change(round_).closes_at, round_.reveal_at) == (None, None)


@pytest.mark.any_database
def test_a_round_stays_closed_once_a_teams_private_score_is_out(round_, submit, olga):
    change(round_, closes_at=ago(days=1), reveal_at=ago(days=1))
    confirming(rounds.reopen, olga, round_, None)  # It had none to show.
    submit("ada")
    for reveal, words in [(ago(seconds=-5), "are about to be shown"), (ago(seconds=0), "have been shown")]:
        change(round_, closes_at=ago(seconds=0), reveal_at=reveal)
        with pytest.raises(NotAccepted, match=words):
            confirming(rounds.reopen, olga, round_, DEADLINE)


def test_reopening_cancels_a_review_and_its_fixes(round_, board, submit, olga, person):
    change(round_, finalists=2, per_round=2)
    ada = submit("ada", range(4), score=True).submission.team
    submit("bob", score=True)
    before = ranked(board)
    change(round_, closes_at=ago(minutes=1))
    periods.advance_reviews()
    objection = objections.raise_objection(olga, entry := Entry.objects.get(team=ada), "A rule", "Grounds")
    objections.decide(olga, objection, "to-fix", "A reason")
    fix = source_of(board.version).take("fix.csv", io.BytesIO(id_list(range(30))))
    finalists.submit_fix(person("ada"), entry, fix, About())
    run_queued_here()
    assert ranked(board) != before
    with pytest.raises(NeedsConfirmation, match=r"cancels the review of Round 1.*\nThe fixes") as asked:
        rounds.reopen(olga, round_, DEADLINE)
    assert Entry.objects.count() == 3
    rounds.reopen(olga, round_, DEADLINE, asked.value.token)
    periods.advance_reviews()
    assert (Review.objects.count(), Entry.objects.count(), ranked(change(board))) == (0, 0, before)
    assert allowance(ada, board, timezone.now()).this_round == 1
    again = submit("ada", range(30), score=True, repeat=True).submission
    change(round_, closes_at=ago(minutes=1))
    periods.advance_reviews()
    assert Entry.objects.get(team=ada).submission == again


def test_picks_that_were_carried_are_withdrawn_until_the_next_close(round_, submit, organize, olga, monkeypatch):
    submit("ada", score=True)
    organize("add-round", "second", "--opens", "now", "--carry-picks", "--yes")
    carried = Round.objects.get(name="second").boards.get().submissions.filter(disqualification="")

    def close_and_carry():
        confirming(rounds.close_now, olga, round_)
        upkeep.carry_due_picks()
        return carried.count()

    assert close_and_carry() == 1
    confirming(rounds.reopen, olga, round_, DEADLINE)
    upkeep.carry_due_picks()
    assert carried.count() == 0

    def reopened_first(challenge, lock=upkeep.locked):
        confirming(rounds.reopen, olga, round_, DEADLINE)
        return lock(challenge)

    with monkeypatch.context() as patch:  # between the sweeper's first look and its lock
        patch.setattr(upkeep, "locked", reopened_first)
        assert close_and_carry() == 0
    assert close_and_carry() == 1


def test_a_round_with_only_carried_picks_can_be_removed(round_, submit, organize, console, command):
    pick = submit("ada", score=True).submission
    organize("close", "round-1", "--yes")
    organize("add-round", "second", "--opens", "now", "--carry-picks", "--yes")
    upkeep.carry_due_picks()
    organize("reopen", "round-1", "--until", "none", "--yes")
    assert "withdrawn" in command("ada", "submissions", "pets").out
    assert ">Withdrawn<" in console("console-submissions").text
    assert "/second/remove/" in console("console-rounds").text
    assert "picks that were carried into it go too" in organize.refusal("remove-round", "second")
    organize("remove-round", "second", "--yes")
    assert list(pick.team.submissions.all()) == [pick]


def test_moving_the_opening_of_a_round_with_entries_ahead_asks_first(round_, submit, organize):
    submit("ada")
    assert "takes no more until it opens" in organize.refusal("edit-round", "round-1", "--opens", "2089-01-01")


@pytest.mark.parametrize("decision", ["ban", "disqualification"])
def test_a_carried_pick_does_not_come_back_while_its_round_is_open_again(round_, submit, organize, olga, decision):
    def rule_out(is_out):
        if decision == "ban":
            admission.set_ban(olga, pick.team, "A reason", banned=is_out)
        else:
            decisions.set_disqualified(olga, pick, "A reason", disqualified=is_out)
        upkeep.carry_due_picks()

    pick = submit("ada", score=True).submission
    organize("add-round", "second", "--opens", "now", "--carry-picks", "--yes")
    carried = Submission.objects.filter(carried_from=pick, disqualification="")
    confirming(rounds.close_now, olga, round_)
    upkeep.carry_due_picks()
    rule_out(True)
    confirming(rounds.reopen, olga, round_, DEADLINE)
    rule_out(False)
    assert carried.count() == 0
    confirming(rounds.close_now, olga, round_)
    upkeep.carry_due_picks()
    assert carried.count() == 1


@pytest.mark.any_database
def test_what_a_new_round_copies_is_shown_and_an_empty_one_can_go(round_, submit, console, organize):
    submit("ada")
    change(round_, finalists=3, per_day=2)
    assert "shown 7 days later, on " in (page := console("console-new-round").text)
    assert "3 finalists on each track hold a review" in page
    rules = organize.json("add-round", "next", "--opens", "2091-01-01", "--running", "1", "--yes")
    assert [rules[name] for name in ("opens", "closes", "reveal")] == ["2090-12-31T15:00:00Z", None, None]
    assert [rules[name] for name in ("finalists", "per_day", "running")] == [3, 2, 1]
    assert "finalists: none" in organize("edit-round", "next", "--finalists", "none")
    assert all(organize.refusal("edit-round", "next", "--per-day", bad).startswith("per_day: ") for bad in "0x")
    assert "no track other" in organize.refusal("edit-round", "next", "--track", "other")
    change(Round.objects.get(name="next"), opens_at=ago(days=2), closes_at=ago(days=1))
    assert "/next/remove/" in (page := console("console-rounds").text)
    assert "/round-1/remove/" not in page
    assert "for good" in organize.refusal("remove-round", "next")
    assert 'olga removed the round "next".' in organize("remove-round", "next", "--yes")
    assert "has submissions" in organize.refusal("remove-round", "round-1", "--yes")
    assert [one["name"] for one in organize.json("rounds")] == ["round-1"]


@pytest.mark.any_database
def test_a_date_form_starts_in_the_rounds_zone_or_else_in_the_readers(board, console, submit):
    def zones():
        pages = [console("console-settings"), console("console-new-round"), console("console-round", "round-1")]
        return ["reader" if "data-suggest-zone" in one.text else one.context["form"]["zone"].value() for one in pages]

    assert zones() == ["reader"] * 3
    submit("ada")
    assert zones() == ["reader", "reader", "UTC"]  # Her quota renews by it.
    change(board.round, zone="Asia/Tokyo")
    assert zones() == ["Asia/Tokyo"] * 3
    assert "It was so already" in form_on(console("console-settings"), "Save settings").send().text


@pytest.mark.parametrize("way", ["reopened", "carried"])
def test_a_closed_rounds_entry_follows_its_author_out_of_a_team(round_, submit, team_up, person, olga, way):
    challenge, hers = round_.challenge, submit("ada", score=True).submission
    change(round_, closes_at=ago())
    team_up("bo", "ada")
    members.leave(person("ada"), challenge)
    if way == "reopened":
        confirming(rounds.reopen, olga, round_, DEADLINE)
    else:
        second = challenge.rounds.create(name="second", title="Second", opens_at=ago(), carry_picks=True)
        second.boards.create(track=hers.board.track, version=hers.board.version)
        upkeep.carry_due_picks()
    newest = Submission.objects.filter(sha256=hers.sha256).latest("pk")
    assert (newest == hers) == (way == "reopened")
    assert [may_open(Viewer(person(name), challenge), newest) for name in ("ada", "bo")] == [True, False]
