"""The site's API as a job source. A site that is down is no fault of a job's, so this waits for it."""

import hashlib
import io
import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from ipaddress import ip_address
from math import inf
from pathlib import Path
from typing import IO, Any, TypeVar

import httpx

from datajoust import Refused
from datajoust.client import transfers
from datajoust.client.connection import ApiError, Connection, SiteUnreachable
from datajoust.client.login import site_address
from datajoust.client.worker_records import SOFTWARE_HEADER, ClaimRequest, Job, Offer, Renewal, TimedCores, software
from datajoust.data.file_cache import FileCache
from datajoust.scoring.progress import Training
from datajoust.scoring.work import LeaseLost, Progress, Report
from datajoust_worker.loop import Lease

logger = logging.getLogger(__name__)
T = TypeVar("T")
RETRY_SECONDS = 20
_JSON, _BYTES = {"Content-Type": "application/json"}, {"Content-Type": "application/octet-stream"}
_CLAIM_SECONDS = 45  # The site holds a claim for 25 at most.


def connect(url: str, token: str) -> Connection:
    """It follows no redirect, so the token goes to this address alone."""
    url = site_address(url)
    if (is_plain := url.lower().startswith("http:")) and not _is_loopback(url):
        raise Refused(f"{url} is not encrypted, so anyone on the way could read the token. Use its https:// address.")
    connection = Connection(url, token, may_use_proxy=not is_plain)
    connection.http.headers[SOFTWARE_HEADER] = software()
    return connection


def _is_loopback(url: str) -> bool:
    with suppress(ValueError, httpx.InvalidURL):
        return (host := httpx.URL(url).host) == "localhost" or ip_address(host).is_loopback
    return False


def _is_final(refusal: Refused) -> bool:
    """Whether asking again cannot help: the site itself has said no to this worker."""
    return isinstance(refusal, ApiError) and refusal.status < 500


@contextmanager
def _holding() -> Iterator[None]:
    try:
        yield
    except ApiError as refusal:
        if refusal.code in ("lease-lost", "bad-token", "other-software"):
            raise LeaseLost from None
        raise


class Site:
    """`next_request` gives the next claim to make, or None to stop."""

    job: Job  # the one that is held

    def __init__(
        self,
        connection: Connection,
        next_request: Callable[[], ClaimRequest | None],
        cache: FileCache,
        patience_seconds: float,
        on_contact: Callable[[], None] = lambda: None,
    ) -> None:
        self._connection, self._next_request, self._cache = connection, next_request, cache
        self._patience_seconds, self._on_contact = patience_seconds, on_contact
        self._task, self._quiet_until = "", -inf

    def claim(self) -> Lease | None:
        while request := self._next_request():
            offer = self._offer_for(request)
            self._on_contact()
            if offer.job:
                job = self.job = offer.job
                self._task, self._quiet_until = "", -inf
                return Lease("Evaluation", job.id, str(request.lease), job.renewal_seconds, job.time_limit, job.order)
            if offer.retry_seconds and not (request.wait or offer.has_job_soon):
                break
            time.sleep(offer.retry_seconds)
        return None

    def _offer_for(self, request: ClaimRequest) -> Offer:
        """The same request until it is answered, so that a job whose answer was lost is not lost with it."""
        options: dict[str, Any] = {"content": request.model_dump_json(), "headers": _JSON, "timeout": _CLAIM_SECONDS}
        while True:
            try:
                answer = self._connection.request("POST", "/worker/claims", **options)
                return Offer() if answer.status_code == 204 else self._connection.parsed(Offer, answer)
            except Refused as refusal:
                if _is_final(refusal) or not request.wait:
                    raise
                logger.warning("%s This worker will try again.", refusal)
                if not isinstance(refusal, SiteUnreachable):  # which comes only after many tries
                    time.sleep(RETRY_SECONDS)

    def renew(self, lease: Lease, progress: Progress | Training | None = None) -> bool:
        options: dict[str, Any] = {"content": Renewal(progress=progress).model_dump_json(), "headers": _JSON}
        if isinstance(progress, Progress) and (progress.usage or progress.task != self._task):
            # Quotas depend on the task that it has come to, so this one must arrive.
            try:
                self._patiently(partial(self._connection.request, "PUT", _at(lease), **options))
            except LeaseLost:
                return False
            self._task = progress.task
            return True
        if progress and time.monotonic() < self._quiet_until:
            return True
        return self._try_once(lease, "", timeout=max(lease.renewal_seconds, 5), **options)

    def keep(self, lease: Lease, fit: str, checkpoint: bytes) -> bool:
        query = {"sha256": hashlib.sha256(checkpoint).hexdigest()}
        return self._try_once(lease, f"/checkpoints/{fit}", params=query, content=checkpoint, headers=_BYTES)

    def reserve(self, lease: Lease, cores: TimedCores) -> None:
        self._try_once(lease, "/cores", content=cores.model_dump_json(), headers=_JSON, timeout=2)

    def _try_once(self, lease: Lease, path: str, **options: Any) -> bool:
        """Whether the lease may still be held. The next such request makes up for one that fails."""
        try:
            with _holding():
                self._connection.require_success(self._connection.http.put(_at(lease, path), **options))
        except LeaseLost:
            return False
        except (httpx.TransportError, Refused) as error:
            logger.warning("Could not tell the site of evaluation %s: %s", lease.job_id, error)
            self._quiet_until = time.monotonic() + 2 * lease.renewal_seconds  # or each step would wait for the site
        else:
            self._on_contact()
        return True

    def fetch(self, lease: Lease, sha256: str) -> Path | IO[bytes]:
        path = _at(lease, f"/files/{sha256}")
        if (size := self.job.sizes.get(sha256)) is None:
            return io.BytesIO(self._patiently(partial(transfers.fetch, self._connection, path)))

        def append(copy: Path) -> None:
            rest = partial(transfers.download_rest, self._connection, path, {}, copy, sha256, size, lambda *_: None)
            self._patiently(rest)

        return self._cache.copy_of(sha256, lambda: (size, append))

    def finish(self, lease: Lease, report: Report) -> None:
        try:
            self._patiently(partial(send_report, self._connection, lease.token, report))
        except LeaseLost:
            logger.info("Evaluation %s is no longer this worker's", lease.job_id)
        except Refused as refusal:
            logger.warning("The site did not take the report of evaluation %s: %s", lease.job_id, refusal)
            if report.ending != "failed" and not isinstance(refusal, SiteUnreachable):
                self.finish(lease, Report(ending="failed", reason=str(refusal)))
        else:
            logger.info("Evaluation %s is %s", lease.job_id, report.ending)

    def _patiently(self, attempt: Callable[[], T]) -> T:
        deadline = time.monotonic() + self._patience_seconds
        while True:
            try:
                with _holding():
                    return attempt()
            except SiteUnreachable as error:
                if time.monotonic() > deadline:
                    raise
                logger.warning("%s This worker will try again.", error)


def _at(lease: Lease, rest: str = "") -> str:
    return f"/worker/leases/{lease.token}{rest}"


def send_report(connection: Connection, lease: str, report: Report) -> None:
    connection.request("POST", f"/worker/leases/{lease}/report", content=report.model_dump_json(), headers=_BYTES)


def is_held(connection: Connection, lease: str) -> bool:
    """By any worker that has this token."""
    with suppress(LeaseLost), _holding():
        connection.request("GET", f"/worker/leases/{uuid.UUID(lease)}")
        return True
    return False
