"""The server's part of the `datajoust` command. Django is imported only when one of these runs."""

import logging
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from datajoust import Refused
from datajoust_platform.server import DEFAULT_QUEUES, WITHOUT_SCORING

Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free port.")]
_TOKEN = "DATAJOUST_WORKER_TOKEN"
_QUEUES = (
    "scoring, generation or generation.NAME. Any other is for containers. "
    "Default: scoring, containers and, without --url, generation."
)


def demo(port: Port = 8000) -> None:
    """Run the site, a worker and the demo challenges on 127.0.0.1.

    \b
    Example:
      datajoust demo --port 8000
    """
    from datajoust_platform.server.actions import run_site

    run_site("127.0.0.1", port, queues=DEFAULT_QUEUES, with_demo=True)


def serve(
    port: Port = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    worker: Annotated[bool, typer.Option(help="Whether to run a worker too.")] = True,
    scoring: Annotated[bool, typer.Option(help="Whether that worker scores, or leaves it to own workers.")] = True,
    migrate: Annotated[bool, typer.Option(help="Whether to migrate a database that is behind, or stop.")] = True,
) -> None:
    """Run the site and a worker. Their state is kept in DATAJOUST_HOME.

    \b
    Example:
      DATAJOUST_HOME=~/my-site datajoust serve --port 8000
    """
    from datajoust_platform.server.actions import run_site

    queues = DEFAULT_QUEUES if scoring else WITHOUT_SCORING
    run_site(host, port, queues=queues if worker else "", with_demo=False, migrate=migrate)


def worker(
    url: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help=f"Be an own worker of this site, with {_TOKEN}.")
    ] = None,
    queues: Annotated[str | None, typer.Option(metavar="A,B", help=_QUEUES)] = None,
    once: Annotated[bool, typer.Option("--once", help="With --url: do one job, and exit.")] = False,
    exit_when_idle: Annotated[
        bool, typer.Option("--exit-when-idle", help="With --url: exit when no job waits.")
    ] = False,
    heartbeat: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Touch it at least every 30 s while the worker is well.")
    ] = None,
) -> None:
    """Do the jobs of a site that runs elsewhere.

    With --url, it needs only that address and a token. Without, it is a Celery worker, with the site's keys.

    \b
    Example:
      DATAJOUST_WORKER_TOKEN=... datajoust worker --url https://joust.example.org
      datajoust worker --queues scoring
    """
    if url is not None:
        return _run_own_worker(url, queues or "", once=once, exit_when_idle=exit_when_idle, heartbeat=heartbeat)
    if once or exit_when_idle or _TOKEN in os.environ:
        raise Refused(
            f"--once, --exit-when-idle and {_TOKEN} are for an own worker. Give the site's address with --url."
        )
    from datajoust_platform.server.actions import run_worker

    return run_worker(DEFAULT_QUEUES if queues is None else queues, heartbeat)


def _run_own_worker(url: str, queues: str, **options: Any) -> None:
    """It reads its few settings itself, since the site's need Django."""
    from datajoust.data.file_cache import DEFAULT_MEGABYTES, FileCache
    from datajoust_platform.home import CACHE_NAME, home_folder
    from datajoust_worker.own import command
    from datajoust_worker.own.lane import Options

    if not (token := os.environ.pop(_TOKEN, "").strip()):  # No process that a job starts needs it.
        raise Refused(f"Set {_TOKEN}. An organizer makes one with `datajoust organize CHALLENGE add-worker NAME`.")
    megabytes = os.environ.get("DATAJOUST_CACHE_MB", "").strip() or str(DEFAULT_MEGABYTES)
    if not megabytes.isdecimal() or not int(megabytes):
        raise Refused("DATAJOUST_CACHE_MB must be a whole number, 1 or more.")
    logging.basicConfig(format="{asctime} {levelname} {message}", style="{")
    logging.getLogger("datajoust_worker").setLevel(logging.INFO)
    cache, names = FileCache(home_folder() / CACHE_NAME, int(megabytes)), re.findall(r"[^\s,]+", queues.lower())
    runtime = os.environ.get("DATAJOUST_CONTAINER_RUNTIME", "").strip()
    models = os.environ.get("DATAJOUST_ALLOWED_MODELS", "").strip()
    command.run(Options(url, token, cache, names, runtime=runtime, **options), models.split(",") if models else None)


def migrate() -> None:
    """Bring the site's database up to this version, and create its bucket.

    \b
    Example:
      datajoust migrate
    """
    from datajoust_platform.server.actions import open_site

    open_site()
    print("The database is up to date.")


def backup(folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder.")]) -> None:
    """Copy the site's database, files and secret key, as of one moment. The site may be running.

    \b
    Example:
      datajoust backup backups/monday
    """
    from datajoust_platform.server.actions import back_up

    back_up(folder)


def restore(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="What `datajoust backup` wrote.")],
    new_key: Annotated[bool, typer.Option("--new-key", help="Use this site's secret key, not the backup's.")] = False,
) -> None:
    """Fill a new site from a backup, on whichever database and store the settings name. Start it afterwards.

    \b
    Example:
      DATAJOUST_HOME=~/restored datajoust restore backups/monday
    """
    from datajoust_platform.server import actions

    actions.restore(folder, with_new_key=new_key)


def adduser(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The username.")],
    organizer: Annotated[bool, typer.Option("--organizer", help="Let them create challenges.")] = False,
    print_token: Annotated[bool, typer.Option("--print-token", help="Make a token, and print it alone.")] = False,
    token_days: Annotated[
        str | None, typer.Option(metavar="N", help="How many days that token lasts, or never. Default: 90.")
    ] = None,
    email: Annotated[str, typer.Option(metavar="ADDRESS", help="It is taken as verified.")] = "",
    remove_second_factor: Annotated[
        bool, typer.Option("--remove-second-factor", help="For someone who lost their app and recovery codes.")
    ] = False,
) -> None:
    """Add an account to this machine's site, or activate one that exists.

    \b
    Example:
      datajoust adduser ada --organizer
    """
    from datajoust_platform.server.actions import open_site

    open_site()
    from django.db import transaction

    from datajoust_challenges.api.models import DEFAULT_DAYS, Token, days_from
    from datajoust_platform.accounts import services

    if token_days is not None and not print_token:
        raise Refused("--token-days needs --print-token.")
    days = DEFAULT_DAYS if token_days is None else days_from(token_days)
    with transaction.atomic():
        user, password = services.add_user(name, organizer=organizer, email=email)
        if remove_second_factor and password:
            raise Refused(f"There is no account named {name}.")
        role = ", as an organizer" if organizer else ""
        said = [f"Added {user}{role}. Password: {password}" if password else f"Activated {user}{role}."]
        if remove_second_factor:
            said.append("Removed the second factor." if services.remove_second_factor(user) else "No second factor.")
        if user.must_set_up_second_factor:
            said.append("This site requires a second factor: they must sign in and set it up before a token works.")
        secret = Token.issue(user, "Made by the operator", days) if print_token else None
    if secret:
        said.append(f"The token expires in {days} day{'s' * (days > 1)}." if days else "The token never expires.")
    print("\n".join(said), file=sys.stderr if secret else sys.stdout)
    if secret:
        print(secret)
