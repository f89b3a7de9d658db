"""An entry of the audit log, in words. They are plain text, which whoever shows them must escape."""

from typing import Any

from datajoust_challenges.audit.actions import Action


def sentence(event: Any) -> str:
    _, before, after = event.changes[0] if event.changes else ("", "", "")
    said = Action(event.action).label.format(
        actor=event.actor or "The site",
        subject=event.subject,
        person=event.person or event.subject,  # Someone without an account is known by their address.
        team=event.team,
        before=before,  # These two are of the first change.
        after=after,
    )
    return _ended(said) + (_ended(f" Reason: {event.reason}") if event.reason else "")


def _ended(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
