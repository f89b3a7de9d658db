"""HTTP with retries, and failures as single sentences. Every request of the API is safe to repeat."""

import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from datajoust.client.records import UNFINISHED, Error, Page
from datajoust.core.errors import Refused, printable
from datajoust.core.version import VERSION

T = TypeVar("T")
RecordT = TypeVar("RecordT", bound=BaseModel)
JobT = TypeVar("JobT", bound="_Job")
PAUSES = (0.2, 0.5, 1, 2, 4, 8, 15)
UNSTARTED_SECONDS = 20  # after which a wait that nobody watches says why it may last
TIMEOUT = httpx.Timeout(120, connect=10)
_PASSING = (502, 503, 504)


class _Job(Protocol):
    @property
    def state(self) -> str: ...


class SiteUnreachable(Refused):
    pass


class SiteUnavailable(SiteUnreachable):
    """The site itself says that a service of its own is down."""


class SiteBusy(SiteUnavailable):
    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ApiError(Refused):
    """The site said no."""

    def __init__(self, status: int, error: Error, retry_after: int | None = None) -> None:
        lines = [*error.message.splitlines(), *map(str, error.problems)]
        super().__init__("\n".join(printable(line, 2000) for line in lines))
        self.status, self.retry_after = status, retry_after
        self.code, self.problems, self.confirmation = error.code, error.problems, error.confirmation


class Connection:
    def __init__(self, url: str, token: str | None, *, may_use_proxy: bool = True) -> None:
        self.url, self.has_answered = url, False
        if token and not (token.strip().isascii() and token.strip().isprintable()):
            raise Refused("That is not a Datajoust token; make one on your account page.")
        headers = {"User-Agent": f"datajoust/{VERSION}"}
        if token:
            headers["Authorization"] = f"Bearer {token.strip()}"
        try:
            self.http = httpx.Client(
                base_url=f"{url}/api/v1", headers=headers, timeout=TIMEOUT, trust_env=may_use_proxy
            )
        except httpx.InvalidURL:
            raise Refused(f"{url} is not a site's address.") from None

    def persistently(self, attempt: Callable[[], T]) -> T:
        """A site that has answered before is waited for. One that never has is reported soon."""
        for turn, pause in enumerate((*PAUSES, None)):
            try:
                return _once_there_is_room(attempt)
            except (httpx.TransportError, SiteUnreachable) as error:
                if pause is None and isinstance(error, SiteUnavailable):
                    raise
                if pause is None or (turn > 0 and not self.has_answered):
                    reason = str(error).rpartition("] ")[2].rstrip(".") or "no answer"
                    message = f"Cannot reach {self.url} ({reason}); check the address, or try again later."
                    raise SiteUnreachable(message) from None
                time.sleep(pause)
        raise AssertionError

    def require_success(self, response: httpx.Response) -> None:
        if response.status_code in _PASSING:
            with suppress(ValidationError):
                said = Error.model_validate_json(response.read())
                self.has_answered = True
                if said.code == "busy":
                    raise SiteBusy(printable(said.message, 2000), _retry_after(response) or 5)
                raise SiteUnavailable(printable(said.message, 2000))
            raise SiteUnreachable(f"status {response.status_code}")
        self.has_answered = True
        if response.status_code == 413 and "json" not in response.headers.get("Content-Type", ""):
            size = int(response.request.headers.get("Content-Length", 0))
            message = f"A proxy in front of {self.url} refuses a request of {size:,} bytes; tell the site's operator."
            raise ApiError(413, Error(code="too-large", message=message))
        if not response.is_success:
            response.read()
            raise ApiError(response.status_code, self.parsed(Error, response), _retry_after(response))

    def request(self, method: str, path: str, params: dict[str, Any] | None = None, **options: Any) -> httpx.Response:
        def attempt() -> httpx.Response:
            self.require_success(response := self.http.request(method, path, params=given(params), **options))
            return response

        return self.persistently(attempt)

    def call(
        self, shape: type[RecordT], method: str, path: str, params: dict[str, Any] | None = None, **options: Any
    ) -> RecordT:
        if method != "GET":  # One key for all tries, so that a lost answer does not have the work done twice.
            options["headers"] = {"Idempotency-Key": uuid.uuid4().hex} | options.get("headers", {})
        return self.parsed(shape, self.request(method, path, params, **options))

    def get(self, shape: type[RecordT], path: str, **params: Any) -> RecordT:
        return self.call(shape, "GET", path, params)

    def post(self, shape: type[RecordT], path: str, body: dict[str, Any] | None = None, **params: Any) -> RecordT:
        return self.call(shape, "POST", path, params, json=body)

    def every(self, shape: type[T], path: str, **params: Any) -> list[T]:
        found: list[T] = []
        while True:
            page = self.get(Page[shape], path, **params, offset=len(found), limit=500)  # type: ignore[valid-type]
            found += page.items
            if not page.items or len(found) >= page.count:
                return found

    def parsed(self, shape: type[RecordT], response: httpx.Response) -> RecordT:
        try:
            return shape.model_validate_json(response.content)
        except ValidationError:
            message = f"{self.url} does not answer as a Datajoust site (status {response.status_code})"
            if response.has_redirect_location:
                message += f"; it points to {printable(response.headers['Location'])}"
            elif response.is_success and "json" in response.headers.get("Content-Type", ""):
                message = f"This version of Datajoust cannot read the answer of {self.url}. Install the site's version"
            raise Refused(f"{message}.") from None


def _retry_after(response: httpx.Response) -> int | None:
    return int(wait) if (wait := response.headers.get("Retry-After", "")).isdecimal() else None


def _once_there_is_room(attempt: Callable[[], T]) -> T:
    """A busy site is asked again when it says, for a minute. Only then does that count as a try that failed."""
    waited = 0
    while True:
        try:
            return attempt()
        except SiteBusy as busy:
            if (waited := waited + busy.retry_after) > 60:
                raise
            time.sleep(busy.retry_after)


def given(params: dict[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (params or {}).items() if value is not None}


def finished(
    fetch: Callable[[], JobT], timeout: float | None = None, watch: Callable[[JobT], None] | None = None
) -> JobT:
    """Ask about a job, ever less often, until it has ended."""
    start, is_told = time.monotonic(), watch is not None
    while (job := fetch()).state in UNFINISHED:
        if watch:
            watch(job)
        waited = time.monotonic() - start
        if timeout is not None and waited > timeout:
            break
        if not is_told and job.state == "queued" and waited > UNSTARTED_SECONDS:
            logging.getLogger(__name__).warning("No worker of the site has begun this yet. All are busy, or none runs.")
            is_told = True
        time.sleep(min(3, 0.1 + waited / 10))
    return job
