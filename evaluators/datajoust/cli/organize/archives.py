"""The report, public results, exports and imports"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.verbs import Shown, lines, verb

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome

NewFolder = Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")]
ZipFile = Annotated[Path, typer.Argument(metavar="FILE", help="The export, which is a zip.")]
Names = Annotated[list[str] | None, typer.Argument(metavar="NAME...", help="In order. Default: the organizers.")]


@verb()
def report(challenge: Organizing, folder: NewFolder) -> Shown:
    """Write the final tables, pictures, methods and files, with a script that reproduces the boards.

    \b
    Example:
      datajoust organize my-challenge report my-report
    """
    path = challenge.report(folder)
    advice = f"To reproduce its boards: python {path / 'reproduce.py'}"
    return lines({"path": str(path)}, f"Wrote the report to {path}. It holds hidden data and every entry.", advice)


@verb()
def static_archive(challenge: Organizing, folder: NewFolder) -> Shown:
    """Write a finished challenge as pages that any web host can serve.

    \b
    Example:
      datajoust organize my-challenge static-archive site
    """
    path = challenge.static_archive(folder)
    return lines({"path": str(path)}, f"Wrote the archive. Open {path / 'index.html'}, or put {path} on a web host.")


@verb()
def export(challenge: Organizing, file: ZipFile) -> Shown:
    """Write the whole challenge as a file that another site can import.

    \b
    Example:
      datajoust organize my-challenge export my-challenge.zip
    """
    path = challenge.export(file)
    return lines({"path": str(path)}, f"Wrote {path}. Keep it private: it holds hidden data, entries and people.")


@verb(name="import")
def import_(challenge: Organizing, file: ZipFile) -> Shown:
    """Make the challenge, as a draft, from another site's export.

    \b
    Example:
      datajoust organize my-challenge import my-challenge.zip
    """
    done = challenge.import_(file)
    return lines(done, f"Imported {done.name}, as a draft: {challenge.url}/challenges/{done.name}/console/")


@verb()
def publish_results(challenge: Organizing) -> Outcome:
    """Show a finished challenge's final boards to anyone, even if it ran by invitation.

    \b
    Example:
      datajoust organize my-challenge publish-results
    """
    return challenge.publish_results()


@verb()
def withdraw_results(challenge: Organizing) -> Outcome:
    """Show the results only to those who may see the challenge.

    \b
    Example:
      datajoust organize my-challenge withdraw-results
    """
    return challenge.withdraw_results()


@verb()
def authors(challenge: Organizing, names: Names = None) -> Outcome:
    """Set the authors of the leaderboards' citations.

    \b
    Example:
      datajoust organize my-challenge authors "Ada Lovelace" "Charles Babbage"
    """
    return challenge.authors(names or [])
