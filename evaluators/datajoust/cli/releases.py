"""`datajoust release`."""

from typing import Annotated

import typer

from datajoust.cli.online import ChallengeName, connected, say

Licence = Annotated[str, typer.Option(metavar="NAME", help="The licence to show beside them, such as CC-BY-4.0.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take the release back.")]


def release(challenge: ChallengeName, licence: Licence = "", undo: Undo = False) -> None:
    """Give your team's final entries to whoever may see a finished challenge's results.

    \b
    Example:
      datajoust release my-challenge --licence CC-BY-4.0
    """
    with connected() as client:
        done = client.withdraw_entries(challenge) if undo else client.release_entries(challenge, licence=licence)
    say(*done.sentences or ["It was so already, and nothing has changed."])
