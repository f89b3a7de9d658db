"""The rating of a prompting track"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import RoundName
from datajoust.cli.prompting import AcceptWarning, OutputId, consented
from datajoust.cli.scoring import TrackName
from datajoust.cli.verbs import Columns, Shown, ToldReason, Username, facts, lines, table, verb

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome

_STATES = "unresolved, reported, waiting, confirmed or dismissed."


@verb()
def raters(challenge: Organizing) -> Shown:
    """List the raters.

    \b
    Example:
      datajoust organize my-challenge raters
    """
    names = challenge.raters()
    return lines(names, *names or ["There are no raters. Add one with add-rater."])


@verb()
def add_rater(challenge: Organizing, user: Username) -> Outcome:
    """Let someone rate the submitted pairs.

    \b
    Example:
      datajoust organize my-challenge add-rater ray
    """
    return challenge.add_rater(user)


@verb()
def remove_rater(challenge: Organizing, user: Username) -> Outcome:
    """Remove a rater. Their ratings stay.

    \b
    Example:
      datajoust organize my-challenge remove-rater ray
    """
    return challenge.remove_rater(user)


@verb()
def rating(challenge: Organizing, round_name: RoundName = None, track: TrackName = None) -> Shown:
    """Show how far the rating has come, and how well raters agree.

    \b
    Example:
      datajoust organize my-challenge rating
    """
    return facts(challenge.rating(round=round_name, track=track))


@verb()
def outputs(
    challenge: Organizing,
    state: Annotated[str, typer.Option(metavar="S", help=_STATES)] = "unresolved",
    round_name: RoundName = None,
    track: TrackName = None,
    accept_warning: AcceptWarning = False,
) -> Shown:
    """List outputs by state. Only --json prints their content.

    \b
    Example:
      datajoust organize my-challenge outputs --state reported --accept-warning
    """
    consented(challenge.prompting(round=round_name, track=track), accept=accept_warning)
    columns: Columns = {"Output": "id", "Team": "team", "Ratings": lambda one: len(one.ratings), "Reports": "reports"}
    return table(challenge.outputs(state, round=round_name, track=track), columns, f"No output is {state}.")


@verb()
def rule(
    challenge: Organizing,
    output: OutputId,
    ruling: Annotated[str, typer.Argument(metavar="RULING", help="confirmed, dismissed or undo.")],
    reason: ToldReason,
) -> Outcome:
    """Rule on a pair, above its ratings.

    \b
    Example:
      datajoust organize my-challenge rule 5f1c... confirmed --reason "It names a colour."
    """
    return challenge.rule(output, ruling, reason)


@verb()
def release_output(challenge: Organizing, output: OutputId) -> Outcome:
    """Release a reported output from quarantine.

    \b
    Example:
      datajoust organize my-challenge release-output 5f1c...
    """
    return challenge.release_output(output)


@verb(ask="Erase this output? That cannot be undone.")
def erase_output(challenge: Organizing, output: OutputId) -> Outcome:
    """Erase an output's content for good.

    \b
    Example:
      datajoust organize my-challenge erase-output 5f1c...
    """
    return challenge.erase_output(output)
