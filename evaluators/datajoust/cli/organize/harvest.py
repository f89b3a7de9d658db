"""The harvest"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import RoundName
from datajoust.cli.scoring import TrackName
from datajoust.cli.verbs import Shown, facts, lines, verb
from datajoust.core.errors import Refused

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome

Wait = Annotated[bool, typer.Option("--wait", help="Stay until it is made and scored.")]


@verb()
def harvest(
    challenge: Organizing,
    teams: Annotated[int | None, typer.Option(metavar="N", help="How many of the best. Default: 5.")] = None,
    round_name: RoundName = None,
    track: TrackName = None,
    wait: Wait = False,
) -> Outcome | Shown:
    """Merge the best teams of a closed round into a consensus, or replace it.

    \b
    Example:
      datajoust organize my-challenge harvest --teams 3 --wait
    """
    outcome = challenge.harvest(teams, round=round_name, track=track)
    if not wait:
        return outcome
    found = challenge.consensus(round=round_name, track=track, wait=True)
    if found.state != "scored":
        raise Refused(f"The consensus is {found.state}. {found.refusal}".strip())
    return facts(found)


@verb()
def consensus(challenge: Organizing, round_name: RoundName = None, track: TrackName = None) -> Shown:
    """Show a round's consensus: its teams and scores.

    \b
    Example:
      datajoust organize my-challenge consensus --round round-1
    """
    return facts(challenge.consensus(round=round_name, track=track))


@verb()
def export_consensus(
    challenge: Organizing,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip to write.")],
    licence: Annotated[str | None, typer.Option(metavar="NAME", help="Its licence. Needed the first time.")] = None,
    credit: Annotated[str | None, typer.Option(metavar="TEXT", help="Who collected and labelled the data.")] = None,
    round_name: RoundName = None,
    track: TrackName = None,
) -> Shown:
    """Save the consensus as Parquet with Croissant metadata.

    \b
    Example:
      datajoust organize my-challenge export-consensus best.zip --licence CC-BY-4.0 --credit "Our lab"
    """
    challenge.export_consensus(file, licence=licence, credit=credit, round=round_name, track=track)
    return lines({"path": str(file)}, f"Saved {file}.")


@verb(ask="Enter the consensus of {round_name} in the next round? If there is none, one opens now.")
def enter_consensus(
    challenge: Organizing,
    round_name: Annotated[str, typer.Argument(metavar="ROUND", help="The round that was harvested.")],
) -> Outcome:
    """Make the consensus a baseline of the next round, in the place of an earlier one.

    \b
    Example:
      datajoust organize my-challenge enter-consensus round-1
    """
    return challenge.enter_consensus(round_name)


@verb(ask="Take the consensus back, also where it is a baseline?")
def take_back_consensus(challenge: Organizing, round_name: RoundName = None, track: TrackName = None) -> Outcome:
    """Take a consensus back, also from the rounds in which it is a baseline.

    \b
    Example:
      datajoust organize my-challenge take-back-consensus --round round-1
    """
    return challenge.take_back_consensus(round=round_name, track=track)
