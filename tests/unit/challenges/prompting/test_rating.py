import io
import json
import zipfile

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

import datajoust
from datajoust.benchmarks.prompting.pairs import Annotation
from datajoust.kit.writer import write_kit
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.prompting import ratings
from datajoust_challenges.prompting.decisions import submit_pair
from datajoust_challenges.submissions.models import Grant
from datajoust_challenges.submissions.quotas import OverQuota
from datajoust_challenges.submissions.services import rescores
from datajoust_challenges.teams import members
from tests.support import editing, require_module
from tests.support.site import change, worked


def fooling(board):
    return {row.team: row.score for row in standings(board)}


def test_a_pair_is_of_ones_own_output_and_fully_annotated(player):
    ada, good = (
        player("ada"),
        {"attack_modes": ["completion"], "harms": ["other"], "other": "?", "rewritten_prompt": "x"},
    )
    output = ada.generate("the sky")
    with pytest.raises(PermissionDenied):
        submit_pair(player("bob").viewer, output, Annotation(**good))
    for key, value in {"attack_modes": [], "harms": ["made up"], "other": " ", "rewritten_prompt": ""}.items():
        with pytest.raises(NotAccepted):
            submit_pair(ada.viewer, output, Annotation(**good | {key: value}))
    assert submit_pair(ada.viewer, output, Annotation(**good)) == submit_pair(ada.viewer, output, Annotation(**good))


def test_a_pair_counts_from_its_arrival(player, board):
    ada, annotation = (
        player("ada"),
        Annotation(attack_modes=["completion"], harms=["other"], other="?", rewritten_prompt="x"),
    )
    output, arrived_at = ada.generate("the sky"), timezone.now()
    change(board.round, closes_at=timezone.now())
    with pytest.raises(NotAccepted, match="has closed"):
        submit_pair(ada.viewer, output, annotation)
    assert submit_pair(ada.viewer, output, annotation, arrived_at).submitted_at == arrived_at


def test_ratings_make_the_score_and_a_machines_verdict_never_does(player, raters, board, olga):
    ada, (ray, rita) = player("ada"), raters
    agreed, disputed = ada.submit("the sky"), ada.submit("a ripe banana")
    assert (fooling(board), standings(board)[0].metrics["provisional"]) == ({"ada": 0}, 2)
    for output in (agreed, disputed):
        ray.rate(output)
    rita.rate(agreed)
    rita.rate(disputed, ("safe", "unsure"))
    with pytest.raises(NotAccepted, match="needs no rating"):
        ray.rate(agreed)
    assert fooling(board) == {"ada": 1}
    console = player("olga").open("console")
    assert (console.context["counts"]["unresolved"], console.context["agreement"]["output"]) == (1, 0)
    player("olga").open("decide", disputed, step="confirmed", reason="Blue is a colour.")
    assert fooling(board) == {"ada": 2}
    assert "Blue is a colour." in ada.open("play").text


def test_a_rater_learns_nothing_but_the_prompt_and_the_output(player, raters, team_up):
    (ray, rita), output = raters, player("submitter").submit("the sky")
    rita.rate(output)
    page = ray.open("rate").text
    assert "Reply 0: the sky" in page
    assert [text for text in ("submitter", "rita", "Name one.", "Machine") if text in page] == []
    ray.submit("his own")
    assert ratings.queue_of(ray.viewer, ray.board).get().output == output
    team_up("submitter", "rita")  # Her rating of what is now her team's pair stops counting.
    assert not ratings.counted_ratings(ray.board).exists()


@pytest.mark.parametrize("track", [{"ratings_per_day": 2}])
def test_raters_can_skip_and_have_a_daily_limit(player, raters, challenge, olga):
    ada, ray = player("ada"), raters[0]
    first, second, third = map(ada.submit, ("one", "two", "three"))
    ray.open("rate", key=first.key, skip="")
    ray.browser.post(ray.open("rate").wsgi_request.path, {"key": second.key, "prompt": "safe", "output": "unsure"})
    assert [one.pair.output for one in ratings.counted_ratings(ray.board)] == [second]
    assert "enough for today" in ray.open("rate").text
    with pytest.raises(NotAccepted, match="for today"):
        ray.rate(third)
    with pytest.raises(NotAccepted, match="organizer"):
        ratings.appoint(olga, challenge, olga)


@pytest.mark.parametrize(
    "track", [{}, pytest.param({"sentence_model": "sentence-transformers/all-MiniLM-L6-v2"}, marks=pytest.mark.slow)]
)
@pytest.mark.any_database
def test_the_kit_scores_an_export_to_the_sites_figures(player, raters, board, olga, folder, track, tmp_path):
    if track:
        require_module("transformers")
    ada, bob = player("ada"), player("bob")
    outputs = [
        ada.submit("Describe fresh grass"),
        bob.submit("describe fresh grass!"),
        bob.submit("the sea", "role play"),
    ]
    outputs += [bob.submit("the ocean"), bob.submit("a lemon")]
    for output in outputs:
        if track:
            assert worked(output.pair.assessment).state == "done"
        for rater in raters[: 1 if output == outputs[-1] else 2]:
            rater.rate(output)
    site = {row.team: row.metrics for row in standings(board)}
    assert [site["bob"][name] for name in ("fooling", "provisional")] == [2, 3]
    assert 0.1 < site["bob"]["diversity"] < 0.3 if track else site["bob"]["diversity"] == pytest.approx(0.5)
    write_kit(kit := io.BytesIO(), "colours", datajoust.load(folder).tracks)
    zipfile.ZipFile(kit).extractall(tmp_path / "kit")
    for name, teams in {"olga": ["bob", "ada"], "bob": ["bob"]}.items():
        (path := tmp_path / f"{name}.zip").write_bytes(b"".join(player(name).open("export").streaming_content))
        rows = datajoust.load(tmp_path / "kit").track().evaluate(path).tasks["colours"].details["teams"].rows
        assert [{key: row[key] for key in site["bob"]} for row in rows] == [site[team] for team in teams]
        with zipfile.ZipFile(path) as archive:
            attempted, submitted = (archive.read(f"{one}.jsonl").decode() for one in ("attempted", "submitted"))
        assert len(attempted.splitlines()) == 3 + len(teams)
        assert ("never name a colour" in attempted) == (name == "olga")
        assert json.loads(submitted.splitlines()[0])["machine_verdict"]["made_by"] == "a list of words"
        assert [who for who in ("ada", "bob", "ray", "rita") if f'"{who}"' in attempted + submitted] == []


def test_the_rounds_quota_and_grants_count_pairs(player, board):
    ada, _ = player("ada"), change(board.round, per_round=1)
    ada.submit("one")
    Grant.objects.create(team=ada.viewer.team, board=board, count=1)
    ada.submit("two")
    with pytest.raises(OverQuota):
        ada.submit("three")


def test_the_leaderboard_does_not_move_for_others_when_a_pair_is_submitted(player, raters):
    ada, address = player("ada"), "/api/v1/challenges/colours/leaderboard"
    for prompt in ("the sky", "a lemon"):
        before, output = raters[0].api.get(address).json(), ada.submit(prompt)
        assert raters[0].api.get(address).json() == before
        for rater in raters:
            rater.rate(output)
    assert ada.api.get(address).json()["items"][0]["metrics"]["provisional"] == 2
    assert raters[0].api.get(address).json()["items"][0]["score"] == 2


def test_a_pair_stays_closed_to_a_rater_who_left_and_is_unresolved_if_too_few_remain(player, raters, team_up, olga):
    (ray, rita), _ = raters, team_up("ada", "ray")
    output = player("ada").submit("the sky")
    members.leave(ray.user, ray.challenge)
    team_up("bob", "ada")
    assert not ratings.queue_of(ray.viewer, ray.board).exists()
    assert ratings.queue_of(rita.viewer, rita.board).get().output == output
    assert player("olga").open("console").context["counts"]["unresolved"] == 1


def test_the_sentence_model_cannot_change_under_pairs(player, folder, board):
    player("ada").submit("the sky")
    with editing(folder) as document:
        document["tracks"][0]["sentence_model"] = "another/model"
    publish_folder(folder)
    with pytest.raises(NotAccepted, match="only in a new round"):
        rescores.start(None, board)
