"""The review"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import RoundName
from datajoust.cli.review import EntryId, ObjectionId
from datajoust.cli.scoring import TrackName
from datajoust.cli.verbs import TeamName, verb

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome

_DECISIONS = "dismiss or, to uphold it, to-fix, moved or withdrawn."


@verb(ask="Add {team}? Other finalists will see it, and may guess that it did well in private.")
def add_finalist(
    challenge: Organizing, team: TeamName, round_name: RoundName = None, track: TrackName = None
) -> Outcome:
    """Add a team to the review. The organizers review its entries.

    \b
    Example:
      datajoust organize my-challenge add-finalist larks
    """
    return challenge.add_finalist(team, round=round_name, track=track)


@verb()
def audit_entry(challenge: Organizing, entry: EntryId) -> Outcome:
    """Run an entry again, and compare the results.

    \b
    Example:
      datajoust organize my-challenge audit-entry 3
    """
    return challenge.audit_entry(entry)


@verb()
def decide(
    challenge: Organizing,
    objection: ObjectionId,
    decision: Annotated[str, typer.Argument(metavar="DECISION", help=_DECISIONS)],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The finalists are shown this.")],
) -> Outcome:
    """Decide an objection. Until the reveal, you can decide again.

    \b
    Example:
      datajoust organize my-challenge decide 2 dismiss --reason "The rules allow it."
    """
    return challenge.decide(objection, decision, reason)
