"""Your own workers"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.terminal import print_table, warn
from datajoust.cli.verbs import Shown, cell, lines, table, verb
from datajoust.core.errors import counted

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome

WorkerName = Annotated[str, typer.Argument(metavar="NAME", help="The worker's name, which its results show.")]
PrintToken = Annotated[bool, typer.Option("--print-token", help="Print the token alone.")]


@verb()
def add_worker(challenge: Organizing, name: WorkerName, print_token: PrintToken = False) -> Shown:
    """Make a token with which your own machines score the challenge.

    \b
    Example:
      datajoust organize my-challenge add-worker lab-gpu --print-token
    """
    token = challenge.add_worker(name)
    answer = {"name": name, "token": token, "url": challenge.url}
    if print_token:
        warn(f"Added {name}. Its token gives the challenge's hidden data, and is not shown again.")
        return lines(answer, token)
    command = f"  DATAJOUST_WORKER_TOKEN={token} datajoust worker --url {challenge.url}"
    caution = "The token gives the challenge's hidden data, and is not shown again."
    return lines(answer, f"Added {name}. Run this on its machine:", "", command, "", caution)


@verb(ask="Revoke the token of {name}?")
def remove_worker(challenge: Organizing, name: WorkerName) -> Shown:
    """Revoke a worker's token. Its jobs go back to the queue.

    \b
    Example:
      datajoust organize my-challenge remove-worker lab-gpu
    """
    removal = challenge.remove_worker(name)
    jobs = counted(removal.jobs_queued_again, "job")
    return lines(removal, f"Removed {removal.name}. {jobs} went back to the queue.")


@verb()
def workers(challenge: Organizing) -> Shown:
    """List the challenge's own workers, with their state, job and last contact.

    \b
    Example:
      datajoust organize my-challenge workers
    """
    tokens = challenge.workers()
    rows: list[tuple[object, ...]] = []
    for token in tokens:
        for one in token.workers:
            rows.append((token.name, one.instance, one.state, cell(one.submissions), cell(one.seen_at), one.machine))
        if not token.workers:
            rows.append((token.name, "", "not running", "", cell(token.seen_at or "never"), ""))
    headings = ["Worker", "Instance", "State", "Submission", "Last contact", "Machine"]
    if_empty = "The challenge has no workers of its own. Add one with add-worker."
    return Shown(tokens, partial(print_table, headings, rows, if_empty))


@verb()
def ties(challenge: Organizing) -> Shown:
    """List the timed tracks, each with the class of machine that it must run on.

    \b
    Example:
      datajoust organize my-challenge ties
    """
    columns = {"Id": "id", "Track": "track", "Version": "version", "Machine": "machine_class"}
    return table(challenge.ties(), columns, "No track is tied to a class of machine.")


@verb(ask="Untie it? Times from another class of machine cannot be compared with earlier ones.")
def untie(
    challenge: Organizing, tie: Annotated[int, typer.Argument(metavar="ID", help="As `ties` lists it.")]
) -> Outcome:
    """Let a timed track run on another class of machine.

    \b
    Example:
      datajoust organize my-challenge untie 1
    """
    return challenge.untie(tie)
