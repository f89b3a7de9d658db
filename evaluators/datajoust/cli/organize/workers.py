"""The verbs for a challenge's own workers."""

import json
from datetime import UTC, datetime
from typing import Annotated

import typer

from datajoust.cli.online import print_json, say
from datajoust.cli.organize.frame import Yes, ask_first, organizing
from datajoust.cli.scoring import AsJson
from datajoust.cli.terminal import print_table, warn
from datajoust.core.errors import counted

WorkerName = Annotated[str, typer.Argument(metavar="NAME", help="The worker's name, which its results show.")]


def add_worker(
    context: typer.Context,
    name: WorkerName,
    print_token: Annotated[bool, typer.Option("--print-token", help="Print the token alone.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Make a token with which your own machines score the challenge.

    \b
    Example:
      datajoust organize my-challenge add-worker lab-gpu --print-token
    """
    with organizing(context) as challenge:
        token = challenge.add_worker(name)
    if as_json:
        print(json.dumps({"name": name, "token": token, "url": challenge.url}, indent=2))
    elif print_token:
        warn(f"Added {name}. Its token gives the challenge's hidden data, and is not shown again.")
        print(token)
    else:
        say(f"Added {name}. Run this on its machine:", "")
        say(f"  DATAJOUST_WORKER_TOKEN={token} datajoust worker --url {challenge.url}", "")
        say("The token gives the challenge's hidden data, and is not shown again.")


def remove_worker(context: typer.Context, name: WorkerName, yes: Yes = False, as_json: AsJson = False) -> None:
    """Revoke a worker's token. Its jobs go back to the queue.

    \b
    Example:
      datajoust organize my-challenge remove-worker lab-gpu
    """
    ask_first(f"Revoke the token of {name}?", yes=yes)
    with organizing(context) as challenge:
        removal = challenge.remove_worker(name)
    if as_json:
        print(removal.model_dump_json(indent=2))
    else:
        say(f"Removed {removal.name}. {counted(removal.jobs_queued_again, 'job')} went back to the queue.")


def workers(context: typer.Context, as_json: AsJson = False) -> None:
    """List the challenge's own workers, with their state, job and last contact.

    \b
    Example:
      datajoust organize my-challenge workers
    """
    with organizing(context) as challenge:
        tokens = challenge.workers()
    if as_json:
        return print_json(tokens)
    rows: list[tuple[str, ...]] = []
    for token in tokens:
        for one in token.workers:
            scoring = ", ".join(map(str, one.submissions))
            rows.append((token.name, one.instance, one.state, scoring, _moment(one.seen_at), one.machine))
        if not token.workers:
            rows.append((token.name, "", "not running", "", _moment(token.seen_at), ""))
    headings = ["Worker", "Instance", "State", "Submission", "Last contact", "Machine"]
    return print_table(headings, rows, "The challenge has no workers of its own. Add one with add-worker.")


def _moment(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC" if moment else "never"
