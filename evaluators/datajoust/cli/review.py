"""The review"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import RoundName, say
from datajoust.cli.verbs import Columns, Shown, fact_lines, lines, table, verb

if TYPE_CHECKING:
    from datajoust.client.records import Outcome
    from datajoust.client.review import Review

EntryId = Annotated[int, typer.Argument(metavar="ENTRY", help="Its number, as `review` lists it.")]
ObjectionId = Annotated[int, typer.Argument(metavar="OBJECTION", help="Its number, as `entry` shows it.")]


@verb()
def review(challenge: Review, round_name: RoundName = None) -> Shown:
    """List the finalists' entries, and what the review waits for.

    \b
    Example:
      datajoust participate my-challenge review
    """
    found = challenge.review(round=round_name)
    columns: Columns = {
        "Entry": "id",
        "Team": "team",
        "Track": "track",
        "Outcome": lambda one: one.exclusion.lower() or one.outcome,
        "Reviewer": lambda one: one.reviewer or "the organizers",
        "Signed off": lambda one: one.signed_off_at is not None,
        "Open objections": lambda one: [each.id for each in one.objections if each.state == "open"],
    }
    if_empty = "No entry is open to you." if found.has_begun else "The review has not begun."

    def show() -> None:
        table(found.entries, columns, if_empty).show()
        say(*(f"It waits for: {one}." for one in found.waits_for))

    return Shown(found, show)


@verb()
def entry(challenge: Review, entry: EntryId) -> Shown:
    """Show an entry, with its method and objections.

    \b
    Example:
      datajoust participate my-challenge entry 3
    """
    found, threads = challenge.entry(entry), []
    for objection in found.objections:
        threads += ["", f"Objection {objection.id} ({objection.state}): {objection.rule}"]
        for one in objection.messages:
            threads.append(f"  {one.author or 'The site'}: {one.decision + '. ' if one.decision else ''}{one.text}")
    return lines(found, *fact_lines(found.model_dump(exclude={"objections"})), *threads)


@verb()
def sign_off(challenge: Review, entry: EntryId) -> Outcome:
    """Say that you have reviewed an entry.

    \b
    Example:
      datajoust participate my-challenge sign-off 3
    """
    return challenge.sign_off(entry)


@verb(name="object")
def object_to(
    challenge: Review,
    entry: EntryId,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Your grounds.")],
    rule: Annotated[str, typer.Option(metavar="TEXT", help="The rule that it breaks.")],
) -> Outcome:
    """Raise an objection to an entry.

    \b
    Example:
      datajoust participate my-challenge object 3 "It uses outside data." --rule "Only the pool."
    """
    return challenge.object_to(entry, rule, text)


@verb()
def reply(
    challenge: Review, objection: ObjectionId, text: Annotated[str, typer.Argument(metavar="TEXT", help="Your reply.")]
) -> Outcome:
    """Reply on an objection.

    \b
    Example:
      datajoust participate my-challenge reply 2 "Only to tune a threshold."
    """
    return challenge.reply(objection, text)
