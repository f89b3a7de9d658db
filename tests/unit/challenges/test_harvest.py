import json
import re
import zipfile

import pytest
from django.test import Client

import datajoust
from datajoust_challenges.api.models import Token
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.harvest import services
from datajoust_challenges.harvest.models import Consensus, DatasetExport
from datajoust_challenges.hosting import builds
from datajoust_challenges.hosting.folders import Export, publish_folder
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.models import BaselineRun
from datajoust_challenges.submissions.services import decisions
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, selection_folder, write_acquisition, written
from tests.support.croissant import read_back
from tests.support.pages import form_on
from tests.support.site import ago, change, confirmation_in, send_upload, set_scores, worked

BOARD = ("round-1", "main")
TERMS = {"licence": "CC-BY-4.0", "credit": "The pet owners"}


@pytest.fixture
def entries(board, submit):
    """A closed round. The private split ranks its teams the other way round."""
    BaselineRun.objects.update(state="cancelled")
    picks = {"ada": range(12), "bo": range(6, 18), "cy": range(9, 21)}
    scored = {name: submit(name, rows, score=True) for name, rows in picks.items()}
    for place, evaluation in enumerate(scored.values()):
        set_scores(evaluation, public=0.9 - place / 10, private=0.1 + place / 10)
    change(board.round, closes_at=ago(seconds=0))
    return {name: evaluation.submission for name, evaluation in scored.items()}


@pytest.fixture
def consensus(entries, console):
    console("harvest", *BOARD, teams=3)
    run_queued_here()
    return Consensus.objects.get()


def teams_of(consensus):
    return [one.team.name for one in consensus.sources()]


def test_the_consensus_is_scored_like_any_submission_and_takes_no_rank(consensus, board, folder, console):
    offline = datajoust.load(folder).track().evaluate([f"p{row}" for row in range(6, 18)]).score
    assert f'strong">{offline:.4f}' in console("harvest", *BOARD).text
    assert [row.team for row in standings(board)] == teams_of(consensus) == ["ada", "bo", "cy"]
    assert "/harvest/round-1/main/" in console("console-rounds").text
    console("harvest", *BOARD, teams=50)
    assert board.round.challenge.events.filter(action="harvested").count() == Consensus.objects.count() == 1


def test_private_scores_choose_the_teams_only_once_they_are_revealed(entries, board, olga, console):
    assert teams_of(worked(services.request_consensus(olga, board, 2))) == ["ada", "bo"]
    run_queued_here()
    change(board.round, reveal_at=ago(seconds=0))
    assert "have changed since" in console("harvest", *BOARD).text
    assert teams_of(services.request_consensus(olga, board, 2)) == ["cy", "bo"]


def test_the_page_says_why_there_is_nothing_to_merge(board, submit, console, folder):
    def said():
        page = console("harvest", *BOARD, teams=3)
        assert (page.status_code, Consensus.objects.count()) == (400, 0)
        return page.text

    assert "once Round 1 has closed" in said()
    waiting = submit("ada")
    change(board.round, closes_at=ago(seconds=0))
    assert "still being scored" in said()
    change(worked(waiting).submission, disqualification="Copied")
    assert "No team has a score" in said()
    with editing(folder) as document:
        document["tracks"][0]["division"] = "closed"
    board.submissions.all().delete()
    change(board.round, closes_at=None)
    publish_folder(folder)
    assert "keeps containers and not their answers" in said()


def test_answers_that_merge_into_an_invalid_one_are_explained(db, sent, tmp_path, person):
    challenge = publish_folder(selection_folder(tmp_path / "pets", labels="supplied")).challenge
    challenge.organizers.add(person("olga"))
    board = challenge.rounds.get().boards.get()
    for odd, name in enumerate(["ada", "bo", "cy"]):
        answer = {f"p{row}": "dog" if row == odd else "cat" for row in range(3)}
        worked(send_upload(person(name), board, board.version.scorer.submission(answer)).evaluations.get())
    change(board.round, closes_at=ago(seconds=0))
    assert worked(services.request_consensus(person("olga"), board, 3)).state == "rejected"
    (client := Client()).force_login(person("olga"))
    assert "needs at least two classes" in client.get("/challenges/pets/harvest/round-1/main/").text


def test_the_export_needs_terms_and_credits_the_teams_as_they_are_now(consensus, entries, console, challenge, tmp_path):
    assert console("harvest-dataset", *BOARD).status_code == 302
    assert console("harvest", *BOARD, licence="MIT", credit="").status_code == 400
    change(entries["bo"].team, name="Renamed")
    assert "being built" in console("harvest", *BOARD, **TERMS).text
    run_queued_here()
    dataset, records = read_back(console("harvest-dataset", *BOARD).getvalue(), out := tmp_path / "out")
    assert (dataset.metadata.license, len(records)) == (["CC-BY-4.0"], 12)
    assert {one["id"] for one in records if one["votes"] == 3} == {"p9", "p10", "p11"}
    metadata, readme = json.loads((out / "croissant.json").read_text()), (out / "README.md").read_text()
    assert [team["name"] for team in metadata["creator"]] == ["ada", "Renamed", "cy"]
    assert (metadata["license"], metadata["creditText"]) == tuple(TERMS.values())
    assert "3 best teams on the public leaderboard" in metadata["description"]
    assert "About the data." in readme
    assert "CC-BY-4.0" in challenge.events.get(action="exported").subject
    DatasetExport.objects.update(asked_at=ago(days=15))
    builds.discard_unused()
    assert not DatasetExport.objects.exists()


def test_a_disqualified_answer_is_neither_exported_nor_entered(consensus, entries, console, olga, challenge):
    decisions.set_disqualified(olga, entries["bo"], "Copied", disqualified=True)
    assert "disqualified or withdrawn submission" in console("harvest", *BOARD, **TERMS).text
    assert "disqualified or withdrawn submission" in console("harvest-next-round", "round-1", go="yes").text
    assert (DatasetExport.objects.count(), challenge.rounds.count()) == (0, 1)


def run_without_other_baselines():
    BaselineRun.objects.exclude(name__startswith="consensus").update(state="cancelled")
    run_queued_here()


def baseline_on(board):
    return next((row for row in standings(board) if row.team == "consensus-of-round-1"), None)


def test_one_action_starts_the_next_round_with_it_as_a_baseline(consensus, console, challenge, client):
    change(consensus.board.round, per_day=4)
    assert "Round 2 has the consensus" in console("harvest-next-round", "round-1", go="yes").text
    run_without_other_baselines()
    board = challenge.current_round().boards.get()
    assert (board.round.name, board.round.is_open, board.round.per_day) == ("round-2", True, 4)
    row = baseline_on(board)
    assert (row.is_baseline, row.score) == (
        True,
        consensus.submission.evaluations.get().scores.get(split="public").value,
    )
    assert "With credit to ada, bo, cy" in client.get(f"/submissions/{row.submission_id}/").text
    assert "already has each consensus of Round 1" in console("harvest-next-round", "round-1", go="yes").text
    assert (challenge.rounds.count(), challenge.events.filter(action="consensus-entered").count()) == (2, 1)


def test_spent_private_data_must_be_confirmed(consensus, console, challenge):
    change(consensus.board.round, reveal_at=ago(seconds=0))
    asked = console("harvest-next-round", "round-1", go="yes")
    assert ("were revealed in Round 1" in asked.text, challenge.rounds.count()) == (True, 1)
    console("harvest-next-round", "round-1", confirmed=confirmation_in(asked))
    assert challenge.rounds.count() == 2


def test_it_joins_a_planned_round_and_follows_its_versions_while_it_fits(consensus, folder, olga, challenge):
    def publish(cap):
        with editing(folder) as document:
            document["tracks"][0]["cap"] = cap
            first = Export(challenge).document["rounds"][0]
            document["rounds"] = [first, {"name": "final", "opens": "2999-01-01T00:00Z"}]
        publish_folder(folder)
        run_without_other_baselines()
        return challenge.rounds.get(name="final").boards.get()

    publish(10)
    with pytest.raises(NotAccepted, match="the cap is 10"):
        services.start_next_round(olga, consensus.board.round)
    publish(20)
    assert services.start_next_round(olga, consensus.board.round)[0].name == "final"
    assert baseline_on(publish(15))
    assert not baseline_on(publish(11))


def test_participants_never_get_the_baselines_answers(db, sent, tmp_path, person):
    challenge = publish_folder(written(write_acquisition, tmp_path / "market", trials=1)).challenge
    challenge.organizers.add(olga := person("olga"))
    board = challenge.rounds.get().boards.get()
    worked(send_upload(person("ada"), board, board.version.scorer.submission([17, 3, 29])).evaluations.get())
    change(board.round, closes_at=ago(seconds=0))
    trial = worked(services.request_consensus(olga, board, 5)).submission
    following, _ = services.start_next_round(olga, board.round)
    run_without_other_baselines()
    client = Client(HTTP_AUTHORIZATION=f"Bearer {Token.issue(person('bo'), 'test')}")
    client.force_login(person("bo"))

    def seen(submission_id):
        paths = [f"/submissions/{submission_id}/{end}" for end in ("", "file/")]
        paths += [f"/api/v1/submissions/{submission_id}{end}" for end in ("", "/file")]
        answers = [client.get(path) for path in paths]
        return {one.status_code for one in answers}, b"".join(one.getvalue() for one in answers).decode()

    codes, text = seen(baseline_on(following.boards.get()).submission_id)
    assert (codes, text.count("Its answers are not given out")) == ({200}, 3)
    assert [part for part in ("17,3,29", "17 of 20", trial.sha256) if part in text] == []
    assert "17 of 20" in str(trial.evaluations.get().scores.get().result)
    assert seen(trial.pk)[0] == {404}


def test_the_table_has_the_boards_scores_and_tells_the_merged_submissions_from_them(board, submit, person, console):
    BaselineRun.objects.update(state="cancelled")
    set_scores(submit("ada", score=True), public=0.9, private=0.2)
    pick = set_scores(submit("ada", range(20), score=True), public=0.6, private=0.7).submission
    decisions.set_pick(person("ada"), pick, picked=True)
    change(board.round, closes_at=ago(seconds=1))

    def cells():
        console("harvest", *BOARD, teams=1)
        run_queued_here()
        row = re.search(r'<tr class="baseline">.*?</tr>', console("harvest", *BOARD).text)[0]
        return re.findall(r"(?:merged: )?0\.\d+", row)

    assert cells() == ["0.9000", "0.7000", "merged: 0.2000"]
    change(board.round, reveal_at=ago(seconds=0))
    assert cells() == ["0.9000", "merged: 0.6000", "0.7000"]


def test_an_entered_consensus_is_replaced_and_taken_back(entries, organize, challenge, console, tmp_path):
    def entered(teams):
        organize("harvest", "--teams", teams, "--round", "round-1")
        run_without_other_baselines()
        said = organize("enter-consensus", "round-1")
        run_without_other_baselines()
        return said, organize.json("consensus", "--round", "round-1")

    said, first = entered(3)
    board = challenge.current_round().boards.get()
    assert "olga entered the consensus of main, Round 1, in Round 2, as a baseline.\nRound 2 is open." in said
    assert (first["teams"], baseline_on(board).score) == (["ada", "bo", "cy"], first["scores"]["public"])
    earlier = baseline_on(board).submission_id
    said, second = entered(1)
    assert (second["teams"], second["baseline_in"]) == (["ada"], ["round-2"])
    assert "in the place of an earlier one" in said
    assert [(row.score, row.submission_id != earlier) for row in standings(board)] == [
        (second["scores"]["public"], True)
    ]

    export = ["export-consensus", tmp_path / "best.zip", "--round", "round-1"]
    assert "State the dataset's licence" in organize.refusal(*export)
    console("harvest", *BOARD, **TERMS)
    run_queued_here()
    organize(*export)
    with zipfile.ZipFile(tmp_path / "best.zip") as archive:
        assert "consensus.parquet" in archive.namelist()

    assert "made again since" in console("harvest", *BOARD, take_back=1_000_000).text
    form_on(console("harvest", *BOARD), "Take the consensus back").send()
    assert (standings(board), board.submissions.count()) == ([], 0)
    assert organize("audit").endswith("took back the consensus of main, Round 1, and its baseline in Round 2.")
    assert not organize.json("take-back-consensus", "--round", "round-1")["changed"]
    assert "There is no consensus" in organize.refusal(*export)
    assert entered(1)[1]["scores"] == second["scores"]
    assert organize.json("take-back-consensus", "--round", "round-1")["changed"]
    assert standings(board) == []
