import csv

import pytest
from django.urls import reverse

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.services import decisions
from datajoust_worker.tasks import run_queued_here
from tests.support.site import ago, change, set_scores


def ranking(board, split="public"):
    return [(row.rank, row.team, row.score) for row in standings(board, split)]


def test_best_per_team_with_shared_ranks_and_the_earlier_first(board, submit):
    for name, value in [("zoe", 0.2), ("bob", 0.7), ("zoe", 0.7), ("ada", 0.7), ("bob", 0.7), ("cy", 0.1), ("di", 0.9)]:
        set_scores(submit(name, score=True), public=value)
    assert ranking(board) == [(1, "di", 0.9), (2, "bob", 0.7), (2, "zoe", 0.7), (2, "ada", 0.7), (5, "cy", 0.1)]


def test_time_received_orders_a_tie_and_not_time_scored(board, submit):
    submit("early")
    submit("late", score=True)
    run_queued_here()
    assert [row.team for row in standings(board) if not row.is_baseline] == ["early", "late"]


def test_an_entry_without_a_score_never_ranks(board, submit):
    submit("queued")
    assert submit("rejected", [999]).state == "rejected"
    change(submit("failed"), state="failed")
    assert standings(board) == []


def test_baselines_are_on_the_board_marked_and_take_no_rank(board, client, submit):
    set_scores(submit("ada", score=True), public=0.01)
    run_queued_here()
    assert ranking(board)[-1] == (1, "ada", 0.01)
    assert {row.team for row in standings(board) if row.is_baseline} == set(board.version.scorer.baselines.methods)
    assert '<span class="badge">Baseline</span>' in client.get(board.get_absolute_url()).text


def test_the_private_board_opens_at_the_reveal_and_ranks_the_public_best(board, submit, client):
    set_scores(submit("ada", score=True), public=0.9, private=0.1234)
    set_scores(submit("ada", score=True), public=0.1, private=0.9)
    set_scores(submit("bob", score=True), public=0.5, private=0.5)
    assert ranking(board, "private") == [(1, "bob", 0.5), (2, "ada", 0.1234)]
    change(board.round, closes_at=ago(seconds=1), reveal_at=ago(days=-1))
    assert client.get(board.get_absolute_url(), {"split": "private"}).status_code == 404
    assert "0.1234" not in client.get(board.get_absolute_url()).text
    change(board.round, reveal_at=ago(seconds=1))
    assert "0.1234" in client.get(board.get_absolute_url()).text


def test_final_picks_are_filled_up_by_public_score_and_the_best_of_them_ranks(board, submit, person, client):
    change(board.round, final_picks=2)
    scores = [(0.9, 0.2), (0.8, 0.99), (0.1, 0.3)]
    ada = [set_scores(submit("ada", score=True), public=a, private=b).submission for a, b in scores]
    set_scores(submit("bob", score=True), public=0.5, private=0.5)
    assert ranking(board, "private") == [(1, "ada", 0.99), (2, "bob", 0.5)]
    decisions.set_pick(person("ada"), ada[2], picked=True)
    assert [(row.team, row.score, row.move) for row in standings(board, "private")] == [
        ("bob", 0.5, 1),
        ("ada", 0.3, -1),
    ]
    decisions.set_pick(person("ada"), ada[0], picked=True)
    with pytest.raises(NotAccepted, match="already has its 2 final picks"):
        decisions.set_pick(person("ada"), ada[1], picked=True)
    change(board.round, closes_at=ago(seconds=1), reveal_at=ago(seconds=1))
    with pytest.raises(NotAccepted, match="final picks are fixed"):
        decisions.set_pick(person("ada"), ada[2], picked=False)
    assert 'aria-label="up 1"' in client.get(board.get_absolute_url()).text


def test_disqualified_banned_and_trial_entries_never_rank(board, submit, console):
    best, _ = (set_scores(submit("ada", score=True), public=value).submission for value in (0.9, 0.2))
    bob = set_scores(submit("bob", score=True), public=0.5).submission.team
    submit("olga", score=True)
    assert "Give a reason" in console("console-submission", best.pk, step="disqualify", reason=" ").text
    console("console-submission", best.pk, step="disqualify", reason="Used outside data")
    assert ranking(board) == [(1, "bob", 0.5), (2, "ada", 0.2)]
    console("console-team", bob.pk, ban_reason="Two accounts", banned="yes")
    assert ranking(board) == [(1, "ada", 0.2)]
    with pytest.raises(NotAccepted, match="banned"):
        submit("bob")
    console("console-team", bob.pk, ban_reason="A mistake")
    console("console-submission", best.pk, step="reinstate", reason="Appeal upheld")
    assert ranking(board) == [(1, "ada", 0.9), (2, "bob", 0.5)]
    log = console("console-audit").text
    assert all(reason in log for reason in ("Used outside data", "Two accounts", "A mistake", "Appeal upheld"))


def test_reinstating_a_pick_does_not_displace_a_later_one(board, submit, person, olga):
    first, second = (
        set_scores(submit("ada", score=True), public=a, private=b).submission for a, b in [(0.9, 0.1), (0.5, 0.8)]
    )
    decisions.set_pick(person("ada"), first, picked=True)
    decisions.set_disqualified(olga, first, "Doubts", disqualified=True)
    decisions.set_pick(person("ada"), second, picked=True)
    decisions.set_disqualified(olga, first, "Cleared", disqualified=False)
    assert ranking(board, "private") == [(1, "ada", 0.8)]


def test_no_download_or_answer_ranks_a_baseline(board, submit, client):
    run_queued_here()
    submit("ada", range(30), score=True)
    submit("bob", range(3), score=True)
    downloads = [reverse("board-download", args=[*board.url_arguments, kind]) for kind in ("csv", "json")]
    tables = [
        list(csv.DictReader(client.get(downloads[0]).content.decode("utf-8-sig").splitlines())),
        client.get(downloads[1]).json(),
    ]
    for rows in [*tables, client.get("/api/v1/challenges/pets/leaderboard").json()["items"]]:
        assert len(rows) > 2
        assert [(int(row["rank"]), row["team"]) for row in rows if row["rank"]] == [(1, "ada"), (2, "bob")]


def test_the_export_of_submissions_names_every_pick_that_counts(board, submit, person, console):
    change(board.round, final_picks=2)
    sent = [set_scores(submit("ada", score=True), public=value).submission for value in (0.1, 0.5, 0.9)]
    decisions.set_pick(person("ada"), sent[0], picked=True)
    rows = sorted(console("console-export-submissions", "json").json(), key=lambda row: row["id"])
    assert [(row["chosen_as_pick"], row["picked_by"]) for row in rows] == [
        (True, "team"),
        (False, ""),
        (True, "default"),
    ]
