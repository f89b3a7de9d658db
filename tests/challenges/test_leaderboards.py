import pytest

from datajoust_challenges.leaderboards.standings import standings
from datajoust_worker.tasks import run_queued_here
from tests.site import ago, change


def set_scores(evaluation, **values):
    for split, value in values.items():
        evaluation.scores.filter(split=split).update(value=value)
    return evaluation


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


def test_baselines_are_on_the_board_and_marked(board, client):
    run_queued_here()
    assert {row.team for row in standings(board) if row.is_baseline} == set(board.version.scorer.baselines)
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


@pytest.mark.parametrize("teams", [1, 8])
def test_the_query_count_does_not_grow_with_the_board(board, submit, client, django_assert_num_queries, teams):
    for number in range(teams):
        submit(f"team{number}", score=True)
    with django_assert_num_queries(5):
        client.get(board.get_absolute_url())
