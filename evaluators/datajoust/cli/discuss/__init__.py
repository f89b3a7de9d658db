"""`datajoust discuss CHALLENGE VERB`."""

import typer

from datajoust.cli.online import ChallengeName
from datajoust.cli.verbs import group


def _choose_challenge(context: typer.Context, challenge: ChallengeName) -> None:
    """Read and write in a challenge's discussion.

    \b
    Example:
      datajoust discuss my-challenge threads
    """
    context.obj = challenge


discuss = group(_choose_challenge, "discussion")
