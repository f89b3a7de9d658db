"""`datajoust organize CHALLENGE VERB`. Each module here has the verbs of one topic, and is found by being here."""

from importlib import import_module
from pkgutil import iter_modules

import typer

from datajoust.cli.online import ChallengeName
from datajoust.cli.verbs import group


def _choose_challenge(context: typer.Context, challenge: ChallengeName) -> None:
    """Run a challenge that you organize.

    \b
    Example:
      datajoust organize my-challenge workers
    """
    context.obj = challenge


_topics = [import_module(f"{__name__}.{one.name}") for one in iter_modules(__path__)]
organize = group(_choose_challenge, _topics, "organizing")
