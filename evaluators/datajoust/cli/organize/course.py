"""Invitations and courses"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import say
from datajoust.cli.verbs import Reason, Shown, TeamName, lines, table, verb
from datajoust.core.errors import counted
from datajoust.data.tables.delimited import write_spreadsheet

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome

Who = Annotated[str, typer.Argument(metavar="WHO", help="An e-mail address, an id of the roster, or a username.")]
RoundName = Annotated[str | None, typer.Option("--round", metavar="NAME", help="Default: the current round.")]
Output = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write it to this file, as CSV.")]


def _saved(answer: object, output: Path, columns: Sequence[str], rows: Sequence[object], what: str) -> Shown:
    output.write_bytes(write_spreadsheet(columns, ([getattr(row, name) for name in columns] for row in rows)))
    return lines(answer, f"Wrote {what} to {output}.")


@verb()
def invite(
    challenge: Organizing, names: Annotated[list[str], typer.Argument(help="Usernames or e-mail addresses.")]
) -> Shown:
    """Invite people. Each gets a personal link, which is also e-mailed if the site sends mail.

    \b
    Example:
      datajoust organize my-challenge invite ada@example.org bo
    """
    done = challenge.invite(names)
    said = done.sentences or ["They had all been invited or admitted already."]
    return lines(done, *said, f"For their links, run: datajoust organize {challenge.name} links")


@verb()
def links(challenge: Organizing, output: Output = None) -> Shown:
    """List the personal links that are still unused, to hand them out.

    \b
    Example:
      datajoust organize my-challenge links --output links.csv
    """
    from datajoust.client.records.course import LINK_COLUMNS

    unused = [one for one in challenge.invitees().people if one.link]
    if output:
        return _saved(unused, output, LINK_COLUMNS, unused, counted(len(unused), "link"))
    # Not as a table, which would fold a link over several lines.
    said = [f"{one.link}  {one.name or one.email or one.username or one.id}" for one in unused]
    return lines(unused, *said or ["No link is unused."])


@verb()
def replace_link(challenge: Organizing, who: Who) -> Shown:
    """Make a new personal link, and end the old one. It also renews a withdrawn invitation.

    \b
    Example:
      datajoust organize my-challenge replace-link ada@example.org
    """
    done = challenge.replace_link(who)
    return lines(done, f"The new link: {done.link}")


@verb()
def withdraw_invitation(challenge: Organizing, who: Who) -> Outcome:
    """Withdraw the invitation of someone who has not joined, and end their link.

    \b
    Example:
      datajoust organize my-challenge withdraw-invitation ada@example.org
    """
    return challenge.withdraw_invitation(who)


@verb()
def roster(challenge: Organizing) -> Shown:
    """List everyone who is on the roster or invited, and whether they have joined.

    \b
    Example:
      datajoust organize my-course roster
    """
    found = challenge.invitees()
    columns = {"Name": "name", "Id": "id", "E-mail": "email", "State": "state", "Username": "username", "Team": "team"}
    people = table(found.people, columns, "Nobody is invited. Use import-roster or invite.")

    def show() -> None:
        people.show()
        if found.last_import:
            say(f"The last import has the number {found.last_import}.")

    return Shown(found, show)


@verb()
def import_roster(
    challenge: Organizing,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Names, ids, addresses and any teams.")],
    replace: Annotated[bool, typer.Option("--replace", help="Also remove those who are not in the file.")] = False,
    no_teams: Annotated[bool, typer.Option("--no-teams", help="Ignore its teams or groups.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")] = False,
) -> Shown:
    """Import a class list, as Canvas, Moodle, Blackboard or a spreadsheet exports it.

    \b
    Example:
      datajoust organize my-course import-roster class.csv --dry-run
    """
    done = challenge.import_roster(file, replace=replace, with_teams=not no_teams, dry_run=dry_run)
    columns = {"Change": "action", "Name": "name", "Id": "id", "E-mail": "email", "Team": "team", "Was": "was"}

    def show() -> None:
        table(done.changes, columns, "Nothing differs from the roster.").show()
        say(f"Columns read: {', '.join(done.columns)}.", *done.notes)
        say(f"{'A preview, and nothing has changed' if dry_run else 'Imported'}: {done.summary}.")
        if done.number:
            say(f"To take it back: datajoust organize {challenge.name} take-back-import {done.number}")

    return Shown(done, show)


@verb(ask="Take back import {number}, and end the links that it made?")
def take_back_import(
    challenge: Organizing, number: Annotated[int, typer.Argument(help="As import-roster and roster print it.")]
) -> Outcome:
    """Put the roster back as it was before its last import.

    \b
    Example:
      datajoust organize my-course take-back-import 3
    """
    return challenge.take_back_import(number)


@verb()
def extend(
    challenge: Organizing,
    team: TeamName,
    until: Annotated[str, typer.Option(metavar="TIME", help="In the round's zone. A date means the end of that day.")],
    round_name: RoundName = None,
    reason: Reason = "",
) -> Outcome:
    """Give one team a later deadline. Private scores stay hidden until the last extension ends.

    \b
    Example:
      datajoust organize my-course extend "Team 4" --until "2030-01-31 18:00"
    """
    return challenge.extend(team, until, round=round_name, reason=reason)


@verb()
def take_back_extension(challenge: Organizing, team: TeamName, round_name: RoundName = None) -> Outcome:
    """Take back a team's extension. One that it has already used ends now.

    \b
    Example:
      datajoust organize my-course take-back-extension "Team 4"
    """
    return challenge.take_back_extension(team, round=round_name)


@verb()
def extensions(challenge: Organizing) -> Shown:
    """List the teams that have a later deadline.

    \b
    Example:
      datajoust organize my-course extensions
    """
    columns = {"Team": "team", "Round": "round", "Until": "until"}
    return table(challenge.extensions(), columns, "No team has an extension.")


@verb()
def gradebook(
    challenge: Organizing,
    round_name: RoundName = None,
    track: Annotated[str | None, typer.Option(metavar="NAME", help="Needed where there are several.")] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: public, and private once the round has closed.")
    ] = None,
    output: Output = None,
) -> Shown:
    """Show one row for each person, with their team's rank, score and lateness.

    \b
    Example:
      datajoust organize my-course gradebook --output grades.csv
    """
    from datajoust.client.records.course import Grade

    book = challenge.gradebook(round=round_name, track=track, split=split)
    if output:
        what = f"{counted(len(book.rows), 'row')}, with {book.split} scores,"
        return _saved(book, output, list(Grade.model_fields), book.rows, what)
    columns = {"Name": "name", "Id": "id", "Username": "username", "Team": "team", "Status": "status", "Rank": "rank"}
    columns |= {f"{book.split.capitalize()} score": "score", "Minutes late": "minutes_late"}
    return Shown(book, table(book.rows, columns, "Nobody is invited or has joined.").show)
