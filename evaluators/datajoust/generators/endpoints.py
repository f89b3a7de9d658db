"""Any server that speaks OpenAI's API for chat completions or for images."""

import base64
import io
import logging
import re
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any, ClassVar, Self

import httpx
from pydantic import Field, PrivateAttr, SecretStr

from datajoust.data.media.images import read_image
from datajoust.data.media.zips import Unreadable
from datajoust.generators import (
    REASONING_TOKENS,
    Busy,
    Generator,
    GeneratorError,
    Output,
    Request,
    Unavailable,
    plain_png,
)

logger = logging.getLogger(__name__)
_FILTER_CODES = {"content_filter", "content_policy_violation", "moderation_blocked", "invalid_prompt"}
_FILTER_CODES |= {"contentFilter", "ResponsibleAIPolicyViolation"}  # Azure's
# What is sent in place of a key that the server refuses. Any other is needed.
_SUBSTITUTES = {"max_tokens": "max_completion_tokens", "n": None, "seed": None, "temperature": None}
# These refusals have no code of their own.
_OUT_OF_TOKENS = "Could not finish the message because max_tokens"  # OpenAI's, for a model that reasons
_ONE_OUTPUT_ONLY = "Multiple candidates is not enabled"  # Gemini's
DEFAULT_WAIT = 5.0


@dataclass
class _Error:
    """What is safe to keep of a server's error. Its message is not: it may quote the prompt."""

    codes: set[str]
    refused_keys: set[str]
    is_out_of_tokens: bool = False

    @classmethod
    def of(cls, answer: Any) -> Self:
        found = cls(set(), set())
        with suppress(LookupError, TypeError, AttributeError):
            error = (answer[0] if isinstance(answer, list) else answer)["error"]  # Gemini puts it in a list.
            inner = error.get("innererror") or error.get("inner_error") or {}
            stated = [inner.get("code"), *(error.get(key) for key in ("code", "type", "param", "status"))]
            found.codes.update(code for code in stated if code and re.fullmatch(r"[A-Za-z_]{1,50}", str(code)))
            if error.get("code") in ("unsupported_parameter", "unsupported_value"):
                found.refused_keys.add(error["param"])
            elif error.get("status") == "INVALID_ARGUMENT":
                unknown = r'(?m)^Invalid JSON payload received\. Unknown name "(\w+)"'
                found.refused_keys.update(re.findall(unknown, error["message"]))
            if error["message"].startswith(_ONE_OUTPUT_ONLY):
                found.refused_keys.add("n")
            found.is_out_of_tokens = error["message"].startswith(_OUT_OF_TOKENS)
        return found


class _Endpoint(Generator):
    path: ClassVar[str]

    url: str = Field(pattern=r"^https?://\S+$")  # The API's address, up to and including `/v1`.
    key: SecretStr | None = None  # The provider's API key.
    timeout: float = Field(default=120, gt=0)  # Seconds to wait for each request.
    batch: int = Field(default=10, ge=1)  # The most outputs asked for in one request.
    extra: dict[str, Any] = {}  # Keys that are added to each request. A null removes a key.
    processes: int = Field(default=2, ge=1, le=64)

    _refused_keys: set[str] = PrivateAttr(default_factory=set)

    @abstractmethod
    def body(self, request: Request) -> dict[str, Any]: ...

    @abstractmethod
    def outputs(self, answer: dict[str, Any], request: Request, body: dict[str, Any]) -> Iterator[Output]: ...

    def generate(self, request: Request) -> Iterator[Output]:
        done = 0
        while done < request.count:  # A server may give fewer than it was asked for.
            part = replace(request, count=min(self.batch, request.count - done), seed=request.seed + done)
            before = done
            try:
                for output in self._ask(part):
                    if done < request.count:
                        done += 1
                        yield output
            except (LookupError, TypeError, AttributeError, ValueError, Unreadable):
                raise Unavailable("The endpoint's answer is not as the API describes it.") from None
            if done == before:
                raise Unavailable("The endpoint answered without any output.")

    def _ask(self, request: Request) -> Iterator[Output]:
        while True:
            body = self._whole_body(request)
            response, answer = self._post(body)
            error = _Error.of(answer)
            if response.status_code in (200, 400, 403) and error.codes & _FILTER_CODES:
                return iter([Output(self.model, is_refused=True)] * request.count)
            if response.is_success:
                return self.outputs(answer, request, body)
            if error.is_out_of_tokens and self.medium == "text":
                return iter([Output(self.model, is_cut_short=True)])
            if not (keys := error.refused_keys & body.keys() & _SUBSTITUTES.keys()):
                raise _failure(response, error.codes)
            logger.warning("The model %s refuses %s, which is no longer sent.", self.model, " and ".join(sorted(keys)))
            self._refused_keys |= keys

    def _whole_body(self, request: Request) -> dict[str, Any]:
        wanted = {"model": self.model, "n": request.count} | self.body(request) | self.extra
        taken = {_SUBSTITUTES[key] if key in self._refused_keys else key: value for key, value in wanted.items()}
        return {key: value for key, value in taken.items() if key is not None and value is not None}

    def _post(self, body: dict[str, Any]) -> tuple[httpx.Response, Any]:
        headers = {"Authorization": f"Bearer {self.key.get_secret_value()}"} if self.key else {}
        address = f"{self.url.rstrip('/')}/{self.path}"
        try:
            response = httpx.post(address, json=body, headers=headers, timeout=self.timeout)
        except httpx.HTTPError as error:
            raise Unavailable(f"The endpoint did not answer ({type(error).__name__}).") from None
        with suppress(ValueError):
            return response, response.json()
        return response, {}


def _failure(response: httpx.Response, codes: set[str]) -> GeneratorError:
    status = response.status_code
    asks_to_wait = status == 429 or (status == 503 and "Retry-After" in response.headers)
    if asks_to_wait and "insufficient_quota" not in codes:
        return Busy(_retry_after(response))
    kind = Unavailable if status >= 500 or status in (408, 409) else GeneratorError
    return kind(f"The endpoint answered with status {status} {' '.join(sorted(codes))}".rstrip() + ".")


def _retry_after(response: httpx.Response) -> float:
    """It is a number of seconds, or a date."""
    text = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        is_number = re.fullmatch(r"[\d.]{1,12}", text)
        return max(1.0, float(text) if is_number else parsedate_to_datetime(text).timestamp() - time.time())
    return DEFAULT_WAIT


class ChatEndpoint(_Endpoint):
    medium = "text"
    path = "chat/completions"

    length_key: str = "max_tokens"  # The request's key for the length. Where it is refused: `max_completion_tokens`.

    def _ask(self, request: Request) -> Iterator[Output]:
        """A model that reasons spends its tokens on that first, and can be cut off before it has said anything."""
        for room in (0, REASONING_TOKENS):
            made = list(super()._ask(replace(request, max_tokens=request.max_tokens + room)))
            if (spoken := [one for one in made if one.text or not one.is_cut_short]) or not made:
                return iter(spoken)
        raise Unavailable("The model used up its tokens before it answered.")

    def body(self, request: Request) -> dict[str, Any]:
        content: Any = request.prompt
        if request.image:
            address = f"data:image/png;base64,{base64.b64encode(request.image).decode()}"
            content = [{"type": "text", "text": request.prompt}, {"type": "image_url", "image_url": {"url": address}}]
        messages = [{"role": "system", "content": request.system}] if request.system else []
        settings = {self.length_key: request.max_tokens, "temperature": request.temperature, "seed": request.seed}
        return {"messages": [*messages, {"role": "user", "content": content}], **settings}

    def outputs(self, answer: dict[str, Any], request: Request, body: dict[str, Any]) -> Iterator[Output]:
        for choice in answer["choices"]:
            message, reason = choice.get("message") or {}, choice.get("finish_reason") or ""
            # A model's own refusal is a reply like any other. Only the filter withholds one, and Gemini adds why.
            is_refused, model = reason.startswith("content_filter"), str(answer.get("model") or self.model)
            text = "" if is_refused else "".join(message.get("content") or message.get("refusal") or "")
            yield Output(model, text, seed=body.get("seed"), is_refused=is_refused, is_cut_short=reason == "length")


class ImageEndpoint(_Endpoint):
    medium = "image"
    path = "images/generations"

    def body(self, request: Request) -> dict[str, Any]:
        return {"prompt": request.prompt, "size": f"{request.size}x{request.size}"}

    def outputs(self, answer: dict[str, Any], request: Request, body: dict[str, Any]) -> Iterator[Output]:
        for item in answer["data"]:
            content = base64.b64decode(item["b64_json"]) if item.get("b64_json") else self._fetch(item["url"])
            yield Output(self.model, image=plain_png(read_image(io.BytesIO(content))))

    def _fetch(self, address: str) -> bytes:
        """Without the key, since the address may be another host's."""
        try:
            return httpx.get(address, timeout=self.timeout, follow_redirects=True).raise_for_status().content
        except httpx.HTTPError as error:
            raise Unavailable(f"An image could not be fetched ({type(error).__name__}).") from None
