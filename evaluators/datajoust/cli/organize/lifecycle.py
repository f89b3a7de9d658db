"""The challenge as a whole"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.verbs import verb

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome


@verb()
def create(
    challenge: Organizing,
    benchmark: Annotated[str, typer.Argument(metavar="BENCHMARK", help="Such as selection or debugging.")],
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Default: its name.")] = None,
) -> Outcome:
    """Create the challenge as a draft, from a benchmark's template.

    \b
    Example:
      datajoust organize my-challenge create selection --title "My challenge"
    """
    return challenge.create(benchmark, title)


@verb()
def rename(
    challenge: Organizing, name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")]
) -> Outcome:
    """Rename the challenge. The old name goes on working, and no other challenge can take it.

    \b
    Example:
      datajoust organize my-challenge rename better-name
    """
    return challenge.rename(name)


@verb()
def archive(challenge: Organizing) -> Outcome:
    """Take the challenge off the home page, and keep it as it is, to be read.

    \b
    Example:
      datajoust organize my-challenge archive
    """
    return challenge.archive()


@verb()
def unarchive(challenge: Organizing) -> Outcome:
    """Undo archive.

    \b
    Example:
      datajoust organize my-challenge unarchive
    """
    return challenge.unarchive()


@verb()
def delete(challenge: Organizing) -> Outcome:
    """Delete a challenge to which no team has submitted. It cannot be undone.

    \b
    Example:
      datajoust organize my-challenge delete
    """
    return challenge.delete()
