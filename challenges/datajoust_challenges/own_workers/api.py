"""Two kinds of caller: organizers, who add and remove workers, and the workers themselves."""

from functools import partial
from typing import Annotated, Any, cast
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponseBase
from ninja import Path, Query
from ninja.errors import HttpError
from ninja.security import HttpBearer
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust.client import worker_records as spoken
from datajoust.client.records.console import TieInfo
from datajoust.core.errors import printable
from datajoust.core.tokens import digest_of
from datajoust.scoring.progress import FitName
from datajoust_challenges.api.routes import SHA256, Id, Name, Paging
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.jobs import cores, policy
from datajoust_challenges.own_workers import claims, listing, ties, tokens
from datajoust_challenges.own_workers.leases import HeldJob
from datajoust_challenges.own_workers.models import MachineTie, WorkerToken, token_with
from datajoust_challenges.teams.context import organizer_for
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Own workers")
_BYTES = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


class TokenRequest(BaseModel):
    digest: str = Field(pattern=SHA256, description="The SHA-256 of the token: 32 random bytes or more, as text.")


@router.route("GET", "/challenges/{challenge}/workers")
def list_workers(request: HttpRequest, challenge: Name, query: Query[Paging]) -> records.Page[records.WorkerTokenInfo]:
    return query.page(listing.own_workers(organizer_for(request, challenge).challenge), lambda one: one)


@router.route("PUT", "/challenges/{challenge}/workers/{worker}")
def add_worker(request: HttpRequest, challenge: Name, worker: Name, body: TokenRequest) -> records.WorkerTokenInfo:
    """You make the token, so the site never sees it until a worker uses it."""
    viewer = organizer_for(request, challenge)
    token = tokens.add(viewer.person, viewer.challenge, worker, body.digest)
    return next(one for one in listing.own_workers(viewer.challenge) if one.name == token.name)


@router.route("DELETE", "/challenges/{challenge}/workers/{worker}")
def remove_worker(request: HttpRequest, challenge: Name, worker: Name) -> records.WorkerRemoval:
    viewer = organizer_for(request, challenge)
    return records.WorkerRemoval(name=worker, jobs_queued_again=tokens.remove(viewer.person, viewer.challenge, worker))


@router.for_organizers("GET", "/ties")
def list_ties(viewer: Viewer, query: Query[Paging]) -> records.Page[TieInfo]:
    def described(tie: MachineTie) -> TieInfo:
        return TieInfo(id=tie.pk, track=tie.version.track.name, version=str(tie.version), machine_class=str(tie))

    return query.page(ties.ties_of(viewer.challenge), described)


@router.for_organizers("DELETE", "/ties/{tie_id}")
def untie(viewer: Viewer, tie_id: Id) -> None:
    """The next machine that runs the track ties it again."""
    ties.untie(viewer.person, viewer.challenge, tie_id)


class OtherSoftware(NotAccepted):
    code = "other-software"


class WorkerBearer(HttpBearer):
    """A worker's token, which is no account's. It is checked before the body, whose form may differ by version."""

    def __call__(self, request: HttpRequest) -> Any:
        request.user = AnonymousUser()
        if token := super().__call__(request):
            return token
        raise HttpError(401, "This needs a worker's token; make one with `datajoust organize CHALLENGE add-worker`.")

    def authenticate(self, request: HttpRequest, token: str) -> WorkerToken | None:
        found = token_with(digest_of(token)).first()
        if found and found.revoked_at:
            raise HttpError(401, f"The token of {found} was revoked on {found.revoked_at:%Y-%m-%d at %H:%M} UTC.")
        theirs = request.headers.get(spoken.SOFTWARE_HEADER, "other software")
        if found and theirs != spoken.software() and request.method != "DELETE":  # Any may hand its job back.
            mend = f"python -m pip install {spoken.software()}"
            raise OtherSoftware(f"This worker has {printable(theirs)}, and would score unlike the site. Run:\n  {mend}")
        return found


worker_route = partial(router.route, auth=WorkerBearer(), knows_repeats=True)


def _token(request: HttpRequest) -> WorkerToken:
    return cast(WorkerToken, vars(request)["auth"])


@worker_route("GET", "/worker")
def greet_worker(request: HttpRequest) -> spoken.Welcome:
    return spoken.Welcome(
        name=(token := _token(request)).name,
        challenge=token.challenge.name if token.challenge else None,
        queues=token.queues,
        allowed_models=settings.ALLOWED_MODELS,
        patience_seconds=policy.patience().total_seconds(),
    )


@worker_route("POST", "/worker/claims")
def claim_job(request: HttpRequest, body: spoken.ClaimRequest) -> spoken.Offer:
    return claims.claim(request, _token(request), body)


@worker_route("DELETE", "/worker/instances/{instance}")
def sign_off(request: HttpRequest, instance: Annotated[str, Path(pattern=spoken.INSTANCE)]) -> spoken.Done:
    """Its jobs go back to the queue, and lose no attempt."""
    claims.sign_off(_token(request), instance)
    return spoken.Done()


@worker_route("GET", "/worker/leases/{lease}")
def check_lease(request: HttpRequest, lease: UUID) -> spoken.Done:
    """Like every call below, it answers 409 with the code `lease-lost` unless the lease is held."""
    HeldJob.find(_token(request), lease)
    return spoken.Done()


@worker_route("PUT", "/worker/leases/{lease}")
def renew_lease(request: HttpRequest, lease: UUID, body: spoken.Renewal) -> spoken.Done:
    """With `progress`, it records that instead."""
    HeldJob.find(_token(request), lease).renew(body.progress)
    return spoken.Done()


@worker_route("GET", "/worker/leases/{lease}/files/{sha256}")
def download_job_file(
    request: HttpRequest, lease: UUID, sha256: Annotated[str, Path(pattern=SHA256)]
) -> HttpResponseBase:
    return HeldJob.find(_token(request), lease).file(request, sha256)


@worker_route("PUT", "/worker/leases/{lease}/checkpoints/{fit}", openapi_extra=_BYTES)
def keep_checkpoint(request: HttpRequest, lease: UUID, fit: Path[FitName], sha256: Query[spoken.Sha256]) -> spoken.Done:
    HeldJob.find(_token(request), lease).keep_checkpoint(request, fit, sha256)
    return spoken.Done()


@worker_route("PUT", "/worker/leases/{lease}/cores")
def reserve_cores(request: HttpRequest, lease: UUID, body: spoken.TimedCores) -> spoken.Done:
    """It is heeded only from a site-wide worker, since it slows the rest of the site."""
    HeldJob.find(token := _token(request), lease)
    if token.challenge_id is None:
        cores.reserve(body.machine, body.cores)
    return spoken.Done()


@worker_route("POST", "/worker/leases/{lease}/report", openapi_extra=_BYTES)
def send_report(request: HttpRequest, lease: UUID) -> spoken.Done:
    """The body is the scorer's report, as JSON. One that is refused changes nothing, and the lease goes on."""
    HeldJob.find(_token(request), lease).finish(request.read())
    return spoken.Done()
