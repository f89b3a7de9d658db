import json

import numpy as np
import pytest
from django.test import Client

from datajoust.data.submission import Submission
from datajoust.scoring.work import run
from datajoust_challenges.submissions.models import Score
from datajoust_challenges.submissions.scoring import work_order
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.teams.admission import set_ban
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, written
from tests.support.closed_division import all_about, signed_in
from tests.support.failures import pool_facts, table, write_test_creation
from tests.support.own_workers import claim, own_worker, report
from tests.support.site import ago, change, send_upload, worked

API = "/api/v1/challenges/pets/leaderboard"


@pytest.fixture
def folder(tmp_path):
    with editing(folder := written(write_test_creation, tmp_path / "pets")) as document:
        document["rounds"][0] |= {"quota": "none", "final_picks": 1}
    return folder


@pytest.fixture
def find(folder, board, person):
    """Send rows that both models get wrong, with their true labels. They are given as numbers among such rows."""
    facts = {task: pool_facts(folder, task) for task in ("open", "final")}

    def send(name, public, private=(0,)):
        files = {}
        for (task, (truth, missed)), numbers in zip(facts.items(), (public, private), strict=True):
            rows = np.flatnonzero(missed == 1)[list(numbers)]
            files[f"{task}.csv"] = table(rows, truth[rows])
        return worked(send_upload(person(name), board, Submission.of_files(files)).current_evaluation()).submission

    return send


def shares(client=None, **query):
    rows = (client or Client()).get(API, {"by": "shared_credit", **query}).json()["items"]
    return [(row["team"], row["score"]) for row in rows]


def test_a_row_is_shared_among_the_teams_that_found_it(find, board, client):
    find("ada", [0, 1, 2])
    assert shares() == [("ada", 3)]
    find("bob", [0, 1, 2, 3])
    find("cy", [4, 5, 6])
    assert shares() == [("cy", 3), ("bob", 2.5), ("ada", 1.5)]
    assert [row["team"] for row in client.get(API).json()["items"]] == ["bob", "ada", "cy"]
    page = client.get(board.get_absolute_url(), {"by": "shared_credit"}).text
    for part in ('<th class="number">Shared credit', '<th class="number">Failures found', "2.50", "divided equally"):
        assert part in page


def test_an_own_worker_reports_credits_that_make_up_the_score(find, board):
    evaluation = find("ada", [0, 1]).evaluations.get()
    document = json.loads(run(*work_order(evaluation)).model_dump_json())
    evaluation.scores.all().delete()
    change(evaluation, state="queued")
    lease, _ = claim(lab := own_worker(board.round.challenge))
    [task] = document["results"]["public"]["tasks"].values()
    statuses = []
    for found in ({"a": 1}, {"a": 3, "b": -1}, {"a\0": 2}, {"a": 1e308, "b": 1e308}, task["found"]):
        task["found"] = found
        statuses.append(report(lab, lease, json.dumps(document)).status_code)
    assert (statuses, shares()) == ([422] * 4 + [200], [("ada", 2)])


def test_only_the_entry_that_stands_for_a_team_takes_credit(find):
    find("ada", [0, 1])
    find("bob", [2, 3])
    find("bob", [0])
    find("bob", [4, 5])
    assert shares() == [("ada", 2), ("bob", 2)]
    find("bob", [0, 1, 2])
    assert shares() == [("bob", 2), ("ada", 1)]


def test_a_baseline_takes_no_credit_and_has_no_row(find):
    find("ada", range(8))
    run_queued_here()
    scores = Score.objects.filter(split="public").order_by("pk")
    found = [set(one) for one in scores.values_list("found", flat=True)]
    assert found[0] & set().union(*found[1:])
    assert shares() == [("ada", 8)]


def test_credit_returns_to_the_others_when_an_entry_or_a_team_is_put_out(find, olga):
    find("ada", [0, 1])
    find("bob", [0])
    best = find("bob", [0, 1, 2])
    decisions.set_disqualified(olga, best, "Copied", disqualified=True)
    assert shares() == [("ada", 1.5), ("bob", 0.5)]
    decisions.set_disqualified(olga, best, "Cleared", disqualified=False)
    assert shares() == [("bob", 2), ("ada", 1)]
    set_ban(olga, best.team, "Two accounts", banned=True)
    assert shares() == [("ada", 2)]


def test_private_credit_follows_the_final_picks_and_waits_for_the_reveal(find, board, olga, person, client):
    find("ada", [0], [0, 1])
    find("bob", [0, 1], [0, 1])
    other = find("bob", [0], [2, 3, 4])
    public = shares()
    assert shares(signed_in(olga), split="private") == [("ada", 1), ("bob", 1)]
    decisions.set_pick(person("bob"), other, picked=True)
    assert shares() == public  # Or a team could try its entries against the others' at no cost.
    assert signed_in(person("bob")).get(API, {"by": "shared_credit", "split": "private"}).status_code == 404
    change(board.round, closes_at=ago(seconds=2), reveal_at=ago(seconds=1))
    assert shares() == [("bob", 3), ("ada", 2)]


def test_no_page_or_answer_says_which_labels_were_right_while_the_round_runs(find, board, person):
    evaluation, ada = find("ada", [0, 1]).current_evaluation(), signed_in(person("ada"))

    def seen():
        boards = (ada.get(address, {"by": "shared_credit"}).text for address in (API, board.get_absolute_url()))
        return all_about(ada, evaluation) + "".join(boards)

    assert [part for part in ("pool-", '"labels_right":', "<dt>Labels right") if part in seen()] == []
    change(board.round, closes_at=ago(seconds=1))
    assert [part for part in ("pool-", '"labels_right":', "<dt>Labels right") if part not in seen()] == ["pool-"]
