"""`datajoust organize CHALLENGE VERB`. A verb is a function in a module here, and is listed in VERBS."""

import typer

from datajoust.cli.online import ChallengeName
from datajoust.cli.organize import workers

VERBS = (workers.add_worker, workers.remove_worker, workers.workers)


def _choose_challenge(context: typer.Context, challenge: ChallengeName) -> None:
    """Run a challenge that you organize.

    \b
    Example:
      datajoust organize my-challenge workers
    """
    context.obj = challenge


organize = typer.Typer(callback=_choose_challenge, no_args_is_help=True, subcommand_metavar="VERB [ARGS]...")
for _verb in VERBS:
    organize.command()(_verb)
