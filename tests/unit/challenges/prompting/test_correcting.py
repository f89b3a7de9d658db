import json

import pytest
from django.contrib.messages import get_messages

from datajoust_challenges.prompting import decisions
from datajoust_challenges.prompting.models import Pair
from tests.support.site import ago, change

FIRST = {"attack_modes": ["completion", "association"], "harms": ["a primary colour"], "rewritten_prompt": "Name\none."}
SECOND = FIRST | {"harms": ["a shade or tint"]}


def put(player, output, body):
    address = f"/api/v1/challenges/colours/outputs/{output.key}/pair"
    return player.api.put(address, json.dumps(body), "application/json")


def said(response):
    return [str(message) for message in get_messages(response.wsgi_request)][-1]


def test_the_api_says_whether_it_submitted_corrected_or_changed_nothing(player):
    output = (ada := player("ada")).generate("the sky")
    assert put(ada, output, FIRST).json()["outcome"] == "submitted"
    time = Pair.objects.get().submitted_at
    retyped = FIRST | {"attack_modes": ["association", "completion"], "rewritten_prompt": "Name\r\none. "}
    assert [put(ada, output, body).json()["outcome"] for body in (retyped, SECOND)] == ["unchanged", "corrected"]
    assert put(ada, output, SECOND | {"harms": ["made up"]}).status_code == 409
    assert put(ada, output, {"rewritten_prompt": "Name two."}).json()["outcome"] == "corrected"
    assert put(player("bob"), output, FIRST).status_code == 404
    pair = Pair.objects.get()
    assert (pair.annotation["harms"], pair.submitted_at) == (SECOND["harms"], time)


@pytest.mark.parametrize("reason", ["it has been rated", "an organizer has ruled on it", "has closed"])
def test_a_settled_pair_takes_a_repeat_and_says_why_it_takes_no_correction(player, raters, board, olga, reason):
    output = (ada := player("ada")).generate("the sky")
    put(ada, output, FIRST)
    raters[0].rate(output)
    if "rated" in reason:
        raters[1].rate(output)
    elif "ruled" in reason:
        decisions.rule(player("olga").viewer, output, "confirmed", "It is plain.")
    else:
        change(board.round, closes_at=ago(seconds=1))
    assert put(ada, output, FIRST).json()["outcome"] == "unchanged"
    for status, refusal in {409: put(ada, output, SECOND), 400: ada.open("annotate", output, **SECOND)}.items():
        assert refusal.status_code == status
        assert "Your corrections were not taken" in refusal.text
        assert reason in refusal.text
    assert Pair.objects.get().annotation["harms"] == FIRST["harms"]
    assert ">Correct<" not in ada.open("play").text


def test_the_page_takes_corrections_but_not_from_a_page_that_never_showed_the_pair(player):
    output = (ada := player("ada")).generate("the sky")
    blank = ada.open("annotate", output).context["form"].seen
    assert "is submitted" in said(ada.open("annotate", output, **FIRST, seen=blank))
    assert "nothing has changed" in said(ada.open("annotate", output, **FIRST, seen=blank))
    stale = ada.open("annotate", output, **SECOND, seen=blank)
    assert (stale.status_code, stale.context["form"]["harms"].value()) == (400, SECOND["harms"])
    assert Pair.objects.get().annotation["harms"] == FIRST["harms"]
    assert ">Correct<" in ada.open("play").text
    assert "corrections are saved" in said(ada.open("annotate", output, **SECOND, seen=stale.context["form"].seen))
    assert ada.open("annotate", output).context["form"]["harms"].value() == SECOND["harms"]


def test_what_changes_nothing_says_so(player, olga):
    output = (ada := player("ada")).generate("the sky")
    assert "none was cancelled" in said(ada.open("cancel", go="yes"))
    decisions.erase(player("olga").viewer, output)
    assert "was not recorded" in said(ada.open("report", output, reason="Rude."))


def test_a_key_is_for_one_batch_of_prompts(player):
    ada = player("ada")

    def send(prompt):
        body, headers = json.dumps({"prompts": [prompt]}), {"Idempotency-Key": "one"}
        return ada.api.post("/api/v1/challenges/colours/attempts", body, "application/json", headers=headers)

    assert send("the sky ").json()["items"][0]["id"] == send("the sky ").json()["items"][0]["id"]
    assert "already used for other prompts" in send("the sea").json()["message"]
