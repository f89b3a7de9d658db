"""A prompt that is not answered yet, and a pair that cannot be rated."""

import re

import pytest

from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import Worker
from datajoust_challenges.prompting.models import Attempt
from tests.support.pages import form_on
from tests.support.provider import error, replies
from tests.support.site import worked


def reason(player, attempt):
    text = player.api.get(f"/api/v1/challenges/colours/attempts/{attempt.pk}").json()["why_waiting"]
    assert text.replace("'", "&#x27;") in player.open("play").text
    return text


def test_it_says_why_it_waits_and_quotes_no_provider(player, provider):
    [first], [second] = (ada := player("ada")).send("the sky"), ada.send("the sea")
    assert reason(ada, first).startswith("No worker is running this generator")
    Worker.objects.create(name="one", pools={first.queue: 1})
    assert reason(ada, first) == "It is waiting for its turn at the generator."
    provider.script = [error(429, Retry_After="170"), error(500, quoting="a secret")]
    assert re.fullmatch(r"The model's provider is busy.* The next try is in about 3 min.", reason(ada, worked(first)))
    assert reason(ada, worked(second)) == "Try 1 of 3 got no answer. The next try is within a minute."


@pytest.mark.parametrize(("before", "cost"), [("busy", 0), ("half answered", 1), ("running", 1)])
def test_cancelling_is_free_until_the_model_has_begun(player, provider, before, cost):
    [attempt] = (ada := player("ada")).send("the sky")
    provider.script = [replies("first")] * (before == "half answered") + [error(429, Retry_After="170")]
    lease = Lease.claim(Attempt, attempt.pk) if before == "running" else worked(attempt) and None
    form = form_on(ada.open("play"), "Cancel it")
    assert "The prompt is cancelled." in form.send("Cancel it").text
    ada.open("cancel", attempt=attempt.pk)
    assert "It was cancelled already." in ada.open("play").text
    assert (Attempt.objects.get().state, ada.left, bool(lease and lease.is_held())) == ("cancelled", 50 - cost, False)


def test_cancelling_by_command(player, participate):
    done, (one, *_) = (ada := player("ada")).generate("the sky").attempt, ada.send("a", "b", "c")
    own, other = participate("ada"), participate(player("bob").user.username)
    assert "no such attempt" in other.refusal("cancel-prompt", one.pk)
    assert "no longer waiting: it is done" in own.refusal("cancel-prompt", done.pk)
    assert [own.json("cancel-prompt", one.pk)["state"] for _ in range(2)] == ["cancelled"] * 2
    assert (other.json("cancel-prompts")["changed"], ada.left) == (False, 47)
    assert (own("cancel-prompts"), ada.left) == ("2 prompts cancelled, at no cost.", 49)


def test_team_and_console_show_one_state_for_a_pair(player, raters, olga):
    def states():
        pages = ada.open("play"), organizer.browser.get(organizer.open("console").request["PATH_INFO"], {"show": tab})
        return [re.findall(r"pair-state[^>]*>([^<]*)", page.text) for page in pages]

    ada, organizer = player("ada"), player("olga")
    output, tab = ada.submit("the sky"), "waiting"
    assert states() == [["Waiting for raters"]] * 2
    raters[0].rate(output, None)  # With this skip, it can never get its two ratings.
    tab = "unresolved"
    assert states() == [["Unresolved: the organizers decide"]] * 2
