"""Adding and removing workers. A token without a challenge is site-wide. Without `by`, the operator acts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from datajoust.core.errors import quoted, suggestion
from datajoust.core.tokens import worker_name
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted, hold
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.models import State, Worker
from datajoust_challenges.jobs.workers import report_stopped
from datajoust_challenges.own_workers.models import WorkerToken
from datajoust_challenges.submissions.models import Evaluation

MAX_TOKENS = 50


class WasRevoked(NotAccepted):
    pass


@contextmanager
def _changing(by: Person | None, challenge: Challenge | None) -> Iterator[None]:
    with organizing(by, challenge, even_archived=True) if challenge else transaction.atomic():
        hold("worker tokens")
        yield


def add(
    by: Person | None, challenge: Challenge | None, name: str, digest: str, queues: Sequence[str] = ()
) -> WorkerToken:
    """`digest` is the hash of its secret. Given again, it returns the token that it made."""
    name, valid = worker_name(name), WorkerToken.valid(challenge)
    with _changing(by, challenge):
        if made := valid.filter(name=name, digest=digest).first():
            return made
        if WorkerToken.objects.filter(digest=digest).exists():
            raise WasRevoked("That token has been used before. Make a new one.")
        if valid.filter(name=name).exists():
            raise NotAccepted(f"There is already a worker named {name}. To replace its token, remove it first.")
        if valid.count() >= MAX_TOKENS:
            raise NotAccepted(f"There are at most {MAX_TOKENS} workers' tokens. Several machines can share one.")
        if challenge:
            record(by, challenge, Action.WORKER_ADDED, name)
        fields = {"name": name, "digest": digest, "queues": list(queues), "made_by_id": by.pk if by else None}
        return WorkerToken.objects.create(challenge=challenge, **fields)


def remove(by: Person | None, challenge: Challenge | None, name: str) -> int:
    """Returns how many jobs went back to the queue."""
    with _changing(by, challenge):
        tokens = {token.name: token for token in WorkerToken.valid(challenge)}
        if (token := tokens.get(worker_name(name))) is None:
            advice = f"; {suggestion(name, tokens)}" if tokens else "."
            raise NotAccepted(f"There is no worker {quoted(name)}{advice}")
        return revoke(by, token)


def revoke(by: Person | None, token: WorkerToken, reason: str = "") -> int:
    WorkerToken.objects.filter(pk=token.pk).update(revoked_at=timezone.now())
    if token.challenge:
        record(by, token.challenge, Action.WORKER_REMOVED, token.name, reason=reason)
    return dismiss_workers(token)


def dismiss_workers(token: WorkerToken) -> int:
    """Their jobs go back to the queue, at no cost. Returns how many those are."""
    held = Evaluation.objects.filter(state=State.RUNNING, worker__endswith=token.suffix)
    holders = list(held.values_list("worker", flat=True))
    for name in set(holders):
        report_stopped(name)
    Worker.objects.filter(name__endswith=token.suffix).delete()
    return len(holders)


def revoke_those_of_former_organizers() -> None:
    """Whoever made a token knows its secret, and with that could go on reading hidden data."""
    made = WorkerToken.objects.filter(revoked_at=None, challenge__isnull=False, made_by__isnull=False)
    for token in made.exclude(pk__in=made.filter(challenge__organizers=F("made_by"))):
        revoke(None, token, "The organizer who added it has left.")


def revoke_those_made_by(person: Person, **_: object) -> None:
    """Whoever had their old password, or a token of theirs, may have added a worker."""
    for token in WorkerToken.objects.filter(revoked_at=None, made_by=person.pk):
        revoke(None, token, "The organizer who added it has a new password.")
