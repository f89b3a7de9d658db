"""The one lock of each challenge."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import PermissionDenied
from django.db import transaction

from datajoust_challenges.base.rules import hold
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.models import Challenge


@contextmanager
def locked(challenge: Challenge) -> Iterator[None]:
    """A transaction in which nobody else changes this challenge's teams, rounds or submissions.

    Rows read before it may be stale, so read again what a rule depends on. `challenge` itself is refreshed.
    """
    with transaction.atomic():
        hold(f"challenge {challenge.pk}")
        challenge.refresh_from_db(from_queryset=Challenge.objects.select_for_update(no_key=True))
        yield


@contextmanager
def sharing_lock(challenge: Challenge) -> Iterator[None]:
    """A transaction that keeps `locked` ones out, and runs beside its like: uploads, and the recording of scores.

    Each must `hold` the team or board that it changes, and must not enter `locked`.
    """
    with transaction.atomic():
        hold(f"challenge {challenge.pk}", is_shared=True)
        yield


@contextmanager
def organizing(by: Person | None, challenge: Challenge, *, even_archived: bool = False) -> Iterator[None]:
    """`locked`, for one of the challenge's organizers. None is the operator, at the server's shell.

    An archived challenge refuses it, except for what must stay possible there, such as taking away someone's access.
    """
    with locked(challenge):
        if by is not None and not challenge.is_organized_by(by):
            raise PermissionDenied
        if not even_archived:
            challenge.require_unarchived()
        yield
