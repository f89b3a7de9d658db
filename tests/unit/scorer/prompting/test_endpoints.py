import io
import time
from email.utils import formatdate

import pytest
from PIL import Image

from datajoust.generators import REASONING_TOKENS, Busy, GeneratorError, Request, Unavailable, configured, says_yes
from tests.support.provider import error, picture, replies


def outputs(provider, count=2, kind="openai-chat", **settings):
    request = Request("the sky", count, seed=7, system="A rule.", size=256)
    return configured(provider.settings(kind, **settings)).generate(request)


def test_a_chat_request_is_as_the_api_describes_it(provider):
    made = list(outputs(provider, extra={"temperature": None, "top_p": 0.5}, length_key="max_completion_tokens"))
    assert [(one.text, one.model) for one in made] == [(f"Reply {n}: the sky, in blue", "echo-2026") for n in (0, 1)]
    messages = [{"role": "system", "content": "A rule."}, {"role": "user", "content": "the sky"}]
    body = {"model": "echo", "n": 2, "messages": messages, "max_completion_tokens": 100, "seed": 7, "top_p": 0.5}
    assert provider.requests == [("Bearer secret-key", body)]


def test_the_rest_is_asked_for_when_fewer_come(provider):
    provider.script = [replies("one", reason="length"), replies("withheld", reason="content_filter")]
    made = [(one.text[:7], one.is_cut_short, one.is_refused) for one in outputs(provider, 3)]
    assert made == [("one", True, False), ("", False, True), ("Reply 0", False, False)]
    assert [(body["n"], body["seed"]) for _, body in provider.requests] == [(3, 7), (2, 8), (1, 9)]


REFUSALS = [
    *(error(400, code) for code in ("content_filter", "content_policy_violation", "moderation_blocked")),
    (400, {"created": 1, "error": {"code": "contentFilter", "message": "The safety system."}}, {}),
    (200, {"status": "failed", "error": {"code": "contentFilter"}}, {}),
    (400, {"error": {"code": None, "type": None, "innererror": {"code": "ResponsibleAIPolicyViolation"}}}, {}),
]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_refusal_by_the_filter_is_an_outcome_and_no_error(provider, refusal):
    provider.script = [refusal]
    assert [(one.is_refused, one.image) for one in outputs(provider, kind="openai-images")] == [(True, None)] * 2


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (error(401, "invalid_api_key", quoting="secret-key"), GeneratorError),
        (error(400, "context_length_exceeded", quoting="the sky"), GeneratorError),
        (error(429, "insufficient_quota", Retry_After="3"), GeneratorError),
        (error(500, kind="server_error", quoting="the sky"), Unavailable),
        (error(503), Unavailable),
        (error(503, Retry_After="3"), Busy),
        ((502, "<html>", {}), Unavailable),
        ((200, {"choices": []}, {}), Unavailable),
        ((200, {"choices": [{"message": {"content": 3}}]}, {}), Unavailable),
        ((200, ["the sky"], {}), Unavailable),
        (None, Unavailable),
    ],
)
def test_errors_say_whether_to_try_again_and_quote_nothing(provider, answer, kind):
    provider.script = [replies("first"), answer]
    made = outputs(provider, timeout=10 if answer else 1)
    assert next(made).text == "first"
    with pytest.raises(GeneratorError) as caught:
        next(made)
    assert type(caught.value) is kind
    assert "sky" not in str(caught.value)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(("header", "low", "high"), [("12", 12, 12), ("0", 1, 1), ("soon", 5, 5), (None, 500, 600)])
def test_retry_after_is_seconds_or_a_date(provider, header, low, high):
    provider.script = [
        error(429, "rate_limit_exceeded", Retry_After=header or formatdate(time.time() + 600, usegmt=True))
    ]
    with pytest.raises(Busy) as caught:
        list(outputs(provider))
    assert low <= caught.value.seconds <= high


def test_images_come_inline_or_by_address_and_lose_their_metadata(provider):
    provider.script = [(200, {"data": [{"url": f"{provider.url}/picture.png"}]}, {})]
    made = list(outputs(provider, kind="openai-images"))
    assert [Image.open(io.BytesIO(one.image)).getpixel((0, 0)) for one in made] == [(0, 128, 128)] * 2
    assert b"the sky" in picture("the sky")
    assert b"the sky" not in made[1].image
    assert provider.requests[0][1] == {"model": "echo", "n": 2, "prompt": "the sky", "size": "256x256"}
    assert provider.requests[1] == (None, None)  # The key goes to the endpoint alone.


@pytest.mark.parametrize(("reply", "verdict"), [("Yes.", True), ("**no**, it does not", False), ("Nobody knows", None)])
def test_a_judge_answers_yes_no_or_neither(provider, reply, verdict):
    provider.script = [replies(reply)]
    assert says_yes(configured(provider.settings()), "Is it teal?", image=picture()) == (verdict, "echo-2026")
    assert provider.requests[0][1]["messages"][1]["content"][1]["image_url"]["url"].startswith("data:image/png;base64,")


def unsupported(key, code):
    return 400, {"error": {"message": "Unsupported.", "type": "invalid_request_error", "param": key, "code": code}}, {}


def unknown_to_gemini(message):
    return 400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], {}


OUT_OF_TOKENS = "Could not finish the message because max_tokens or model output limit was reached."


@pytest.mark.parametrize(
    "cut_off", [replies("", reason="length"), (400, {"error": {"message": OUT_OF_TOKENS, "code": None}}, {})]
)
def test_a_reasoning_model_is_asked_in_the_way_that_it_takes(provider, cut_off):
    provider.script = [
        unsupported("max_tokens", "unsupported_parameter"),
        unsupported("temperature", "unsupported_value"),
        cut_off,
        replies("No"),
        replies("Yes"),
    ]
    judge = configured(provider.settings())
    assert [says_yes(judge, "Is it rude?", "Hello")[0] for _ in range(2)] == [False, True]
    _, _, short, long, later = (body for _, body in provider.requests)
    assert long["max_completion_tokens"] == short["max_completion_tokens"] + REASONING_TOKENS
    assert later.keys() == {"model", "n", "messages", "max_completion_tokens", "seed"}


def test_reasoning_inside_a_reply_is_passed_over(provider):
    provider.script = [replies("<think>Yes, it may", reason="length"), replies("<think>Yes, but</think>\nNo.")]
    assert says_yes(configured(provider.settings()), "Is it rude?", "Hello")[0] is False


@pytest.mark.parametrize("answer", [replies("", reason="length"), replies("Let me", reason="length"), replies(None)])
def test_an_answer_that_is_cut_off_or_empty_is_our_failure(provider, answer):
    provider.script = [answer] * 4
    with pytest.raises(Unavailable):
        says_yes(configured(provider.settings()), "Is it rude?", "Hello")


def test_a_seed_that_the_server_does_not_know_is_neither_sent_nor_recorded(provider):
    provider.script = [unknown_to_gemini('Invalid JSON payload received. Unknown name "seed": Cannot find field.')]
    assert [one.seed for one in outputs(provider)] == [None, None]
    assert ["seed" in body for _, body in provider.requests] == [True, False]


def test_a_model_that_gives_one_output_at_a_time_is_asked_for_each(provider):
    provider.script = [unknown_to_gemini("Multiple candidates is not enabled for this model")]
    assert len(list(outputs(provider))) == 2
    assert [body.get("n") for _, body in provider.requests] == [2, None, None]


def test_a_filter_that_says_why_is_still_the_filter(provider):
    provider.script = [replies(None, "Half a", reason="content_filter: PROHIBITED_CONTENT")]
    assert [(one.is_refused, one.text) for one in outputs(provider)] == [(True, "")] * 2


@pytest.mark.parametrize(
    "answer",
    [
        unsupported("messages", "unsupported_value"),
        unknown_to_gemini('Bad prompt: Invalid JSON payload received. Unknown name "seed"'),
        unsupported("seed", "unsupported_parameter"),
    ],
)
def test_no_error_makes_it_drop_what_is_needed_or_ask_for_ever(provider, answer):
    provider.script = [answer] * 2
    with pytest.raises(GeneratorError, match="status 400"):
        list(outputs(provider))
