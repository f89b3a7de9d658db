from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db.models import Model

from datajoust_challenges.audit.actions import Action
from datajoust_challenges.audit.models import Event
from datajoust_challenges.base.web import Person

__all__ = ["Action", "differences", "erase_log", "record", "recorded"]
_listening: ContextVar[list[Event] | None] = ContextVar("listening", default=None)


def record(by: Person | None, challenge: Model, action: Action, subject: object = "", **fields: Any) -> None:
    """Call it in the transaction that makes the change."""
    event = Event.objects.create(
        challenge_id=challenge.pk, actor_id=by.pk if by else None, action=action, subject=str(subject), **fields
    )
    if by and (events := _listening.get()) is not None:
        events.append(event)


def erase_log(challenge: Model) -> None:
    """Only as the challenge itself is deleted. This manager lacks the guard that keeps the log append-only."""
    Event._base_manager.filter(challenge=challenge.pk).delete()


@contextmanager
def recorded() -> Iterator[list[Event]]:
    """Collects what people do inside it, which tells whether a service has changed anything."""
    events: list[Event] = []
    token = _listening.set(events)
    try:
        yield events
    finally:
        _listening.reset(token)


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[list[str]]:
    old, new = _flat(before), _flat(after)
    return [[key, old.get(key, ""), new.get(key, "")] for key in new | old if old.get(key, "") != new.get(key, "")]


def _flat(value: Any, path: str = "") -> dict[str, str]:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = {item.get("name", position): item for position, item in enumerate(value)}
    if isinstance(value, Mapping):
        parts = (_flat(item, f"{path}.{key}" if path else key) for key, item in value.items())
        return {key: text for part in parts for key, text in part.items()}
    return {path: ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)}
