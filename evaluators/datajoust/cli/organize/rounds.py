"""Rounds"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.verbs import Shown, cell, lines, table, verb

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome, RoundInfo
    from datajoust.client.records.rounds import RoundRules

RoundName = Annotated[str, typer.Argument(metavar="ROUND", help="The round's name, as in challenge.yaml.")]
_OPENS = "Such as 2030-01-31 or '2030-01-31 18:00' in the round's zone, or now."
Closes = Annotated[str | None, typer.Option(metavar="TIME", help="The deadline, or none.")]
Reveal = Annotated[str | None, typer.Option(metavar="TIME", help="When private scores are shown, or none.")]
Zone = Annotated[str | None, typer.Option(metavar="NAME", help="The round's time zone, such as Europe/Paris.")]
Title = Annotated[str | None, typer.Option(metavar="TEXT", help="The name that pages show.")]
Tracks = Annotated[list[str] | None, typer.Option("--track", metavar="T", help="Give it for each of its tracks.")]
PerDay = Annotated[str | None, typer.Option(metavar="N", help="A team's submissions a day, or none.")]
PerRound = Annotated[str | None, typer.Option(metavar="N", help="A team's submissions in the round, or none.")]
Running = Annotated[str | None, typer.Option(metavar="N", help="A team's submissions at once, or none.")]
FinalPicks = Annotated[int | None, typer.Option(metavar="N", help="How many final picks a team has.")]
CarryPicks = Annotated[bool | None, typer.Option(help="Whether the final picks of the round before are entered.")]
Finalists = Annotated[str | None, typer.Option(metavar="N", help="How many teams are reviewed, or none.")]


def _in_full(rules: RoundRules) -> Shown:
    """Every rule, so that none that was copied goes unseen."""
    said = (f"{name}: {'none' if value is None else cell(value)}" for name, value in rules)
    return lines(rules, *said)


def _times(round_: RoundInfo, state: str) -> Shown:
    deadline, reveal = cell(round_.closes or "none"), cell(round_.reveal or "when you say so")
    return lines(round_, f"{round_.title} is {state}. Deadline: {deadline}. Reveal: {reveal}.")


@verb()
def rounds(challenge: Organizing) -> Shown:
    """List the rounds. With --json, it gives all their rules.

    \b
    Example:
      datajoust organize my-challenge rounds
    """
    columns = {"Round": "name", "State": "state", "Opens": "opens", "Closes": "closes", "Reveal": "reveal"}
    return table(challenge.rounds(), columns | {"Tracks": "tracks"}, "")


@verb()
def add_round(
    challenge: Organizing,
    name: RoundName,
    opens: Annotated[str, typer.Option(metavar="TIME", help=_OPENS)],
    closes: Closes = None,
    reveal: Reveal = None,
    zone: Zone = None,
    title: Title = None,
    tracks: Tracks = None,
    per_day: PerDay = None,
    per_round: PerRound = None,
    running: Running = None,
    final_picks: FinalPicks = None,
    carry_picks: CarryPicks = None,
    finalists: Finalists = None,
) -> Shown:
    """Add a round. Its times are its own, and any other rule that you leave out is the last round's.

    \b
    Example:
      datajoust organize my-challenge add-round final --opens 2030-02-01 --closes 2030-02-28
    """
    rules = {field: value for field, value in locals().items() if field not in ("challenge", "name")}
    return _in_full(challenge.add_round(name, **rules))


@verb()
def edit_round(
    challenge: Organizing,
    name: RoundName,
    opens: Annotated[str | None, typer.Option(metavar="TIME", help=_OPENS)] = None,
    closes: Closes = None,
    reveal: Reveal = None,
    zone: Zone = None,
    title: Title = None,
    tracks: Tracks = None,
    per_day: PerDay = None,
    per_round: PerRound = None,
    running: Running = None,
    final_picks: FinalPicks = None,
    carry_picks: CarryPicks = None,
    finalists: Finalists = None,
) -> Shown:
    """Change a round's rules. What you leave out stays as it is.

    \b
    Example:
      datajoust organize my-challenge edit-round final --closes 2030-03-07 --per-day 3
    """
    rules = {field: value for field, value in locals().items() if field not in ("challenge", "name")}
    return _in_full(challenge.edit_round(name, **rules))


@verb()
def close(challenge: Organizing, name: RoundName) -> Shown:
    """Close a round now. You can reopen it until its private scores are shown.

    \b
    Example:
      datajoust organize my-challenge close round-1
    """
    return _times(challenge.close(name), "closed")


@verb()
def reopen(
    challenge: Organizing,
    name: RoundName,
    until: Annotated[str, typer.Option(metavar="TIME", help="The new deadline, in the round's zone, or none.")],
) -> Shown:
    """Open a closed round again, unless its private scores have been shown.

    \b
    Example:
      datajoust organize my-challenge reopen round-1 --until "2030-01-31 18:00"
    """
    return _times(challenge.reopen(name, until), "open again")


@verb()
def reveal(challenge: Organizing, name: RoundName) -> Shown:
    """Show a closed round's private scores to everyone. It cannot be undone.

    \b
    Example:
      datajoust organize my-challenge reveal round-1
    """
    return _times(challenge.reveal(name), "revealed")


@verb()
def remove_round(challenge: Organizing, name: RoundName) -> Outcome:
    """Remove a round to which no team has submitted.

    \b
    Example:
      datajoust organize my-challenge remove-round round-2
    """
    return challenge.remove_round(name)
