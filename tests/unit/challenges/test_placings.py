"""What pages read must be what `standings` defines: after any change, and at any past moment."""

import csv
import io
import random
from contextlib import suppress

import numpy as np
import pytest
from django.contrib.auth.models import AnonymousUser
from django.core.cache import caches
from django.db import connection
from django.utils import timezone

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.leaderboards import placings, rank_index, ranking
from datajoust_challenges.leaderboards.models import Placing
from datajoust_challenges.leaderboards.pictures import pareto_front
from datajoust_challenges.leaderboards.services import BoardView, Leaderboard
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.models import Resamples, Score, Submission
from datajoust_challenges.submissions.services import decisions, rescores
from datajoust_challenges.teams import admission
from datajoust_challenges.teams.viewer import Viewer
from datajoust_worker.tasks import run_queued_here
from tests.support import editing
from tests.support.plain import of_board
from tests.support.site import ago, change, set_scores


def shown(board, visitor=None, **view):
    board = Board.objects.get(pk=board.pk)
    return list(Leaderboard(Viewer(visitor or AnonymousUser(), board.round.challenge), board, BoardView(**view)))


def certainties(rows, measure):
    """Of the whole board at once, where a page works out only its own rows."""
    if not rows or not all(row.resamples_id for row in rows):
        return [None] * len(rows)
    resamples = np.array([Resamples.objects.get(pk=row.resamples_id).as_array() for row in rows])
    return of_board(np.array([row.score for row in rows]), resamples, [row.is_baseline for row in rows], measure)


def facts(rows):
    return [(row.rank, row.team_id, row.submission_id, row.score, row.public_rank, row.entries) for row in rows]


def test_a_board_follows_every_change_and_remembers_each(board, folder, submit, olga, person, team_up, monkeypatch):
    monkeypatch.setattr(rank_index, "MOST_REVISED", 3)
    rng, names, history = random.Random(3), ["ada", "bob", "cy", "di", "eve"], []

    def any_sent():
        return rng.choice(list(Submission.objects.filter(team__is_baseline=False).order_by("pk")))

    def send():
        submit(rng.choice(names), rng.sample(range(90), rng.choice([6, 25])), score=True)

    def pick():
        if member := (sent := any_sent()).team.memberships.first():
            decisions.set_pick(member.user, sent, picked=not sent.is_pick)

    def disqualify():
        decisions.set_disqualified(olga, sent := any_sent(), "Why", disqualified=not sent.disqualification)

    def ban():
        admission.set_ban(olga, team := any_sent().team, "Why", banned=not team.ban_reason)

    def rescore():
        with editing(folder) as document:
            document["tracks"][0]["metric"] = "accuracy"
        publish_folder(folder)
        rescores.start(olga, board)
        run_queued_here()
        rescores.switch(olga, board, board.pending_version.sha256)

    steps = [send] * 14 + [pick] * 4 + [disqualify] * 4 + [ban] * 2 + [rescore, lambda: team_up("ada", "bob")]
    for step in [send] * 5 + [run_queued_here] + rng.sample(steps, len(steps)):
        with suppress(NotAccepted):
            step()
        current = Board.objects.get(pk=board.pk)
        for split in ("public", "private"):
            rows, expected = shown(board, olga, split=split), standings(current, split)
            assert facts(rows) == facts(expected), step
            assert [row.certainty for row in rows] == certainties(expected, current.version.measure)
        history.append((timezone.now(), [row[:4] for row in facts(standings(current))]))
    assert len({str(rows) for _, rows in history}) > 10
    assert current.version.measure.name == "accuracy"
    for moment, rows in history:
        assert [row[:4] for row in facts(shown(board, at=moment))] == rows


def test_a_large_board_is_derived_without_a_lock_and_takes_in_what_came_meanwhile(board, submit, olga, monkeypatch):
    zoe = set_scores(submit("zoe", score=True), public=0.9).submission
    submit("ada", score=True)
    shown(board)
    monkeypatch.setattr(placings, "_MOST_SUBMISSIONS", 1)
    Score.objects.filter(evaluation__submission__team__name="ada").update(value=0.123)
    note_change([board])
    derive, depth, depths = placings._Revision.of, len(connection.savepoint_ids), []

    def interrupted(board, team_ids):
        revision = derive(board, team_ids)
        if team_ids is None:
            depths.append(len(connection.savepoint_ids))
            submit("bob", score=True)
            decisions.set_disqualified(olga, zoe, "Why", disqualified=True)
        return revision

    monkeypatch.setattr(placings._Revision, "of", interrupted)
    assert facts(rows := shown(board)) == facts(standings(board))
    assert ([row.team for row in rows], rows[1].score, depths) == (["bob", "ada"], 0.123, [depth])


@pytest.mark.django_db(transaction=True)
def test_a_page_does_not_wait_for_another_process_that_derives_its_board(board, submit, client, monkeypatch):
    submit("early", score=True)
    submit("early", score=True)
    monkeypatch.setattr(placings, "_MOST_SUBMISSIONS", 1)
    note_change([board])
    with placings._turn_to_derive(board, waits=False):
        submit("latecomer", score=True)
        assert [row.team for row in client.get(board.get_absolute_url()).context["page"]] == ["early"]
    assert "latecomer" in client.get(board.get_absolute_url()).text


def test_upkeep_keeps_a_file_of_resamples_for_each_large_board_that_is_not_private(
    board, submit, monkeypatch, settings, tmp_path
):
    def kept():
        caches["boards"].clear()
        ranking.index_large_boards()
        return sorted(file.stem.rpartition("-")[2] for file in rank_index.folder().iterdir() if file.stat().st_size)

    settings.CACHE_FOLDER = tmp_path
    for name, count in (("ada", 12), ("bob", 30)):
        submit(name, range(count), score=True)
    expected = shown(board)
    monkeypatch.setattr(rank_index, "MOST_REVISED", 1)
    assert (kept(), shown(board)) == (["public"], expected)
    rank_index.file_for(board, "public").write_bytes(b"damaged")
    assert shown(board) == expected
    change(board.round, closes_at=ago(seconds=1), reveal_at=ago(seconds=1))
    assert kept() == ["private", "public"]
    Placing.objects.all().delete()
    assert kept() == []


@pytest.fixture
def teams(submit):
    for name, public, private in [("Zoe", 0.9, 0.6), ("ada", 0.8, 0.7), ("=bob", 0.7, 0.3)]:
        set_scores(submit(name, score=True), public=public, private=private)


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ({"sort": "-rank"}, [3, 2, 1]),
        ({"sort": "-team"}, [1, 2, 3]),
        ({"sort": "-received"}, [3, 2, 1]),
        ({"search": "ADA"}, [2]),
        ({"search": "o", "sort": "-rank"}, [3, 1]),
        ({"search": "%"}, []),
    ],
)
def test_sorting_and_filtering_change_no_rank(board, teams, client, view, expected):
    assert [row.rank for row in client.get(board.get_absolute_url(), view).context["page"]] == expected
    assert [row["rank"] for row in client.get("/api/v1/challenges/pets/leaderboard", view).json()["items"]] == expected


def test_the_permanent_link_outlasts_later_scores_and_decisions(board, teams, client, submit, olga):
    address = client.get(board.get_absolute_url()).context["address"]
    set_scores(submit("late", score=True), public=1)
    decisions.set_disqualified(olga, Submission.objects.get(team__name="Zoe"), "Why", disqualified=True)
    assert [row.team for row in client.get(board.get_absolute_url()).context["page"]] == ["late", "ada", "=bob"]
    past = client.get(address)
    assert [row.team for row in past.context["page"]] == ["Zoe", "ada", "=bob"]
    assert "data-news" not in past.text


@pytest.mark.parametrize(("moment", "message"), [("soon", "Give the moment as"), ("2999-01-01", "that has passed")])
def test_a_moment_that_cannot_be_shown_is_explained(board, client, moment, message):
    assert message in client.get(board.get_absolute_url(), {"at": moment}, follow=True).text
    for query in (moment, "0001-01-01T00:00+14:00"):
        assert client.get("/api/v1/challenges/pets/leaderboard", {"at": query}).status_code == 422


def test_the_private_board_of_before_its_reveal_stays_closed(board, teams, client):
    shown(board)
    before = timezone.now().isoformat()
    change(board.round, closes_at=timezone.now(), reveal_at=timezone.now())
    assert client.get(board.get_absolute_url(), {"split": "private", "at": before}).status_code == 404
    assert client.get(board.get_absolute_url(), {"at": before}).context["rows"].split == "public"
    assert client.get(client.get(board.get_absolute_url()).context["address"]).context["rows"].split == "private"


def test_downloads_hold_the_whole_board_and_no_formula(board, teams, client):
    rows = list(csv.DictReader(io.StringIO(client.get(f"{board.get_absolute_url()}leaderboard.csv").text[1:])))
    assert [(row["rank"], row["team"], row["score"]) for row in rows] == [
        ("1", "Zoe", "0.9"),
        ("2", "ada", "0.8"),
        ("3", "'=bob", "0.7"),
    ]
    assert all(float(row["interval_low"]) <= float(row["score"]) <= float(row["interval_high"]) for row in rows)
    as_json = client.get(f"{board.get_absolute_url()}leaderboard.json").json()
    assert as_json == client.get("/api/v1/challenges/pets/leaderboard").json()["items"]
    assert client.get(f"{board.get_absolute_url()}leaderboard.csv", {"split": "private"}).status_code == 404


def test_only_a_finished_round_has_a_citation(board, challenge, teams, client):
    change(challenge, title="R&D {100%}")
    change(board.round, closes_at=ago(seconds=1))
    assert client.get(board.get_absolute_url()).context["citation"] is None
    change(board.round, reveal_at=ago(seconds=1))
    page = client.get(board.get_absolute_url()).context
    assert r"title = {{R\&D \textbraceleft{}100\%\textbraceright{}, " in page["citation"]["bibtex"]
    assert f"url = {{{page['address']}}}" in page["citation"]["bibtex"]


def test_public_against_private_is_drawn_after_the_reveal(board, teams, client):
    def plots():
        found = client.get(f"{board.get_absolute_url()}pictures/").context["details"]
        return {part["detail"].title: part["detail"] for part in found}

    [over_time] = plots().values()
    assert [point[1] for point in over_time.series[0].points] == [0.9, 0.9]
    change(board.round, closes_at=ago(seconds=0), reveal_at=ago(seconds=0))
    series = plots()["Public against private"].series[0]
    assert dict(zip(series.labels, series.points, strict=True)) == {
        "Zoe": (0.9, 0.6),
        "ada": (0.8, 0.7),
        "=bob": (0.7, 0.3),
    }


@pytest.mark.parametrize("sign", [1, -1])
def test_the_pareto_front_is_what_nothing_beats(sign):
    points = [(x, y, str(n)) for n, (x, y) in enumerate(np.random.default_rng(0).integers(12, size=(60, 2)).tolist())]
    unbeaten = [
        one
        for one in points
        if not any(x <= one[0] and sign * y >= sign * one[1] and (x, y) != one[:2] for x, y, _ in points)
    ]
    assert sorted(pareto_front(points, higher_is_better=sign > 0)) == sorted(unbeaten)
