"""`datajoust participate CHALLENGE VERB`. Each module here has the verbs of one topic, and is found by being here."""

import typer

from datajoust.cli.online import ChallengeName
from datajoust.cli.verbs import group


def _choose_challenge(context: typer.Context, challenge: ChallengeName) -> None:
    """Manage your team, take part in a review, and rate.

    \b
    Example:
      datajoust participate my-challenge team
    """
    context.obj = challenge


participate = group(_choose_challenge, "participating", "datajoust.cli.review")
