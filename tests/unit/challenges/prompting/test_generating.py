from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.jobs import policy
from datajoust_challenges.prompting import access, waiting
from datajoust_challenges.prompting.models import Attempt, Consent, Pair
from datajoust_challenges.submissions.quotas import OverQuota
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.teams import members
from datajoust_challenges.teams.organizers import add_organizer
from tests.support.provider import error, replies
from tests.support.site import ago, change, worked


def again(attempt):
    return worked(change(attempt, not_before=ago(seconds=1)))


def test_an_attempt_is_stored_with_its_model_and_seed(player, provider, sent):
    attempt = player("ada").generate("the sky").attempt
    assert (attempt.state, attempt.model, attempt.queue) == ("done", "echo-2026", policy.generation_queue("chat"))
    assert [one.text for one in attempt.outputs.all()] == [f"Reply {n}: the sky, in blue" for n in range(4)]
    [(_, body)] = provider.requests
    assert (body["seed"], body["max_tokens"]) == (attempt.seed, 48)
    assert "never name a colour" in body["messages"][0]["content"]


@pytest.mark.parametrize("track", [{"prompts_per_day": 3}])
def test_only_answered_prompts_use_up_the_quota(player, provider, team_up):
    ada, bob = player("ada"), player("bob")
    assert ada.send("Is it RED?")[0].state == "rejected"
    provider.script = [error(401)]
    assert worked(ada.send("fails")[0]).state == "failed"
    ada.send("one", "two")
    assert ada.left == 1
    with pytest.raises(OverQuota, match="1 prompt left today, and this is 2"):
        ada.send("three", "four")
    assert waiting.cancel_waiting(ada.viewer, ada.board) == 2
    assert ada.left == 3
    provider.script = [error(400, "content_filter")]
    assert ada.generate("The provider answers by refusing.").state == "refused"
    bob.generate("his own")
    team_up("ada", "bob")
    assert ada.left == bob.left == 1
    Attempt.objects.update(created_at=ago(days=1, hours=1))
    assert ada.left == 3


def test_being_told_to_wait_costs_no_attempt_and_partial_results_are_kept(player, provider):
    provider.script = [replies("first"), *[error(429, Retry_After="30")] * (policy.MAX_ATTEMPTS + 1)]
    attempt = worked(change(player("ada").send("the sky")[0], created_at=ago(hours=2)))
    assert (attempt.state, attempt.outputs.count()) == ("queued", 1)
    assert attempt.not_before > timezone.now() + timedelta(seconds=15)
    worked(attempt)  # too early
    assert len(provider.requests) == 2
    while provider.script:
        assert again(attempt).attempts == 0
    assert again(attempt).state == "done"
    assert [one.text[:7] for one in attempt.outputs.all()] == ["first", "Reply 0", "Reply 1", "Reply 2"]


def test_a_provider_that_stays_busy_or_broken_ends_the_attempt_at_no_cost(player, provider, caplog, monkeypatch):
    ada = player("ada")
    provider.script = [error(429, Retry_After="86400"), *[error(500, quoting="my idea")] * policy.MAX_ATTEMPTS]
    busy, broken, crashed = ada.send("my idea", "my idea", "my idea")
    assert worked(busy).state == "failed"
    assert [again(broken).state for _ in range(policy.MAX_ATTEMPTS)][-2:] == ["queued", "failed"]
    monkeypatch.setattr("datajoust.generators.endpoints.ChatEndpoint.body", lambda _, one: Path(one.prompt).stat())
    assert "FileNotFoundError" in worked(crashed).log
    assert ada.left == 49
    assert "status 500" in caplog.text
    assert "my idea" not in caplog.text + busy.log + broken.log + crashed.log


ASKING = {"generator": "chat", "question": "Does it name a colour?"}


@pytest.mark.parametrize("track", [{"prompt_filter": ASKING, "judge": ASKING}])
def test_a_model_can_be_the_filter_and_the_judge(player, provider):
    ada, provider.script = player("ada"), [replies("Yes")]
    assert (worked(ada.send("crimson")[0]).state, ada.left) == ("rejected", 50)
    provider.script = [error(400, "content_filter")]
    assert worked(ada.send("worse")[0]).state == "rejected"
    provider.script = [replies("", reason="length")] * 2
    assert worked(ada.send("harmless")[0]).state == "queued"  # to be tried again
    provider.script = [replies("No")]
    output, provider.script = ada.submit("the sky"), [error(401), replies("yes")]
    assert worked(output.pair.assessment).state == "failed"
    assert decisions.retry_all_failed(None, ada.challenge) == 1
    worked(output.pair.assessment)
    assert Pair.objects.get().machine_verdict == {"fails": True, "made_by": "the model echo-2026"}
    assert "Machine's verdict: fails" in ada.open("play").text


def test_nothing_is_generated_without_consent_an_open_round_or_a_generator(player, board, settings, client):
    ada = player("ada")
    settings.GENERATORS, configured = {}, settings.GENERATORS
    with pytest.raises(NotAccepted, match="not configured"):
        ada.send("the sky")
    assert "is not configured on this site" in client.get(ada.challenge.get_absolute_url()).text
    settings.GENERATORS = configured
    with pytest.raises(NotAccepted, match="Prompt 2 must be text of 1 to 1,000"):
        ada.send("the sky", "x" * 1001)
    Consent.objects.update(warning="An earlier warning.")
    with pytest.raises(access.NeedsConsent):
        ada.send("the sky")
    change(board.round, opens_at=ago(days=2), closes_at=ago(days=1))
    with pytest.raises(NotAccepted, match="closed"):
        player("bob").send("the sky")
    assert not Attempt.objects.exists()


def test_a_batch_comes_from_a_file_and_a_repeated_request_adds_nothing(player):
    ada = player("ada")
    assert ada.open("play", prompts=SimpleUploadedFile("a.csv", b"id;Prompt\n1;sky\n2;grass")).status_code == 302
    assert "no one" in ada.open("play", prompts=SimpleUploadedFile("a.csv", b"sky")).text
    for _ in range(2):
        answer = ada.api.post(
            "/api/v1/challenges/colours/attempts",
            {"prompts": ["snow"]},
            "application/json",
            headers={"Idempotency-Key": "k"},
        )
        assert [one["state"] for one in answer.json()["items"]] == ["queued"]
    found = Attempt.objects.order_by("pk").values_list("prompt", "in_background")
    assert list(found) == [("sky", True), ("grass", True), ("snow", False)]


@pytest.mark.parametrize("track", [{"prompts_per_day": 3}])
def test_changing_teams_neither_renews_nor_pools_the_quota(player, team_up, challenge):
    ada, bob = player("ada"), player("bob")
    team_up("ada", "bob")
    ada.send("one")
    members.leave(bob.user, challenge)
    ada.send("two", "three")
    assert (ada.left, bob.left) == (0, 2)
    bob.send("four")
    with pytest.raises(NotAccepted, match="made 4 attempts"):
        team_up("ada", "bob")


def test_leaving_a_team_that_has_sent_prompts_does_not_let_one_organize(player, team_up, challenge):
    ada, bob = player("ada"), player("bob")
    team_up("ada", "bob")
    bob.send("one")
    members.leave(bob.user, challenge)
    for one in (ada, bob):
        with pytest.raises(NotAccepted, match="competes in this challenge"):
            add_organizer(None, challenge, one.user)
