"""`datajoust organize CHALLENGE VERB`. Each module here has the verbs of one topic, and is found by being here."""

import typer

from datajoust.cli.online import ChallengeName
from datajoust.cli.verbs import group


def _choose_challenge(context: typer.Context, challenge: ChallengeName) -> None:
    """Run a challenge that you organize.

    \b
    Example:
      datajoust organize my-challenge status
    """
    context.obj = challenge


organize = group(_choose_challenge, "organizing", "datajoust.cli.review")
