"""An entry of the audit log, in words. They are plain text, which whoever shows them must escape."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from datajoust_challenges.audit.actions import Action

MOST_CHANGES, LONGEST_VALUE = 6, 80
# For an action that also records its own reversal, by the value that it leaves.
_REVERSALS = {
    (Action.PICK_CHANGED, "False"): "{actor} took back {thing} as a final pick of the team {team}",
    (Action.PAIR_RULED, ""): "{actor} took back the ruling on {thing} of the team {team}",
}
_UNKNOWN = "{actor} did something that this version has no words for: {action} {subject}"
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)")


def sentence(event: Any) -> str:
    _, before, after = event.changes[0] if event.changes else ("", "", "")
    wording = Action(event.action).label if event.action in Action.values else _UNKNOWN
    said = _REVERSALS.get((event.action, str(after)), wording).format(
        actor=event.actor or "The site",
        action=event.action,
        subject=event.subject,
        thing=_in_mid_sentence(event.subject),
        person=event.person or event.subject,  # Someone without an account is known by their address.
        team=event.team,
        changes=_listed(event.changes),
        before=before,  # These two are of the first change.
        after=after,
    )
    return _ended(said.rstrip(": ")) + (_ended(f" Reason: {event.reason}") if event.reason else "")


def _in_mid_sentence(subject: str) -> str:
    """For one that the site has worded, such as "Submission 7"."""
    lowered = re.sub(r"^\w|(?<= )Entry(?= \d)", lambda found: found[0].lower(), subject)
    return f"the {lowered}" if lowered.startswith("consensus of ") else lowered


def _ended(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _listed(changes: list[list[str]]) -> str:
    more = [f"and {len(changes) - MOST_CHANGES:,} more"] if len(changes) > MOST_CHANGES else []
    return "; ".join([*(_change(*map(str, one)) for one in changes[:MOST_CHANGES]), *more])


def _change(key: str, before: str, after: str) -> str:
    what = re.sub(r"[._]", " ", key)
    if max(len(before), len(after)) > LONGEST_VALUE or "\n" in before + after:
        return f"new {what}" if after else f"no {what}"
    return f"{what} from {_value(before)} to {_value(after)}"


def _value(text: str) -> str:
    if _MOMENT.fullmatch(text):
        with suppress(ValueError, OverflowError):  # A title, for one, may only look like a time.
            return f"{datetime.fromisoformat(text).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    return {"": "none", "True": "yes", "False": "no"}.get(text) or (text if text.isdecimal() else f'"{text}"')
