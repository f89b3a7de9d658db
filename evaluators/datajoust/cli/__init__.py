"""The `datajoust` command. Its modules import their heavy parts inside each command, so `--help` is quick."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Annotated, Any

import typer

import datajoust
from datajoust.cli import (
    discuss,
    folders,
    online,
    organize,
    participate,
    prepare,
    prompting,
    registries,
    releases,
    reproduce,
    scoring,
    submissions,
)
from datajoust.core.errors import Refused
from datajoust.core.start_up import start_lean

COMMANDS: dict[str, Callable[..., None]] = {
    command.__name__.removesuffix("_").replace("_", "-"): command
    for command in (
        *(folders.init, folders.import_, folders.derive, folders.check),
        *(scoring.baseline, scoring.evaluate, scoring.compare),
        *(online.login, online.publish, online.join, online.download, online.submit, online.submissions),
        *(submissions.pick, submissions.cancel, submissions.describe),
        *(online.leaderboard, prompting.generate, registries.registry_login),
        *(releases.release, reproduce.reproduce),
    )
}
GROUPS = {
    "prepare": prepare.prepare,
    "organize": organize.organize,
    "participate": participate.participate,
    "discuss": discuss.discuss,
}
WITHOUT_PANDAS = ("evaluate", "compare", "demo", "serve")  # Others may run a user's code, or read what pandas wrote.
APP_OPTIONS: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"datajoust {datajoust.__version__}")
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")]


def _options(version: Version = False) -> None:
    """Data-centric ML challenges: the model is fixed and people compete on the data.

    \b
    Example:
      datajoust init selection my-challenge
      datajoust baseline my-challenge random --output mine
      datajoust evaluate my-challenge mine
    """


def build_app(arguments: list[str]) -> typer.Typer:
    """With only the command that is asked for, if it is one of the scorer's: Typer is slow to build each."""
    app = typer.Typer(callback=_options, no_args_is_help=True, **APP_OPTIONS)
    asked = arguments[0] if arguments and arguments[0] in COMMANDS | GROUPS else None
    for name, command in COMMANDS.items():
        if asked in (None, name):
            app.command(name)(command)
    for name, group in GROUPS.items():
        if asked in (None, name):
            app.add_typer(group, name=name)
    if asked is None:
        for entry in entry_points(group="datajoust.commands"):
            app.command(entry.name)(entry.load())
    return app


@contextmanager
def refusing_plainly() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        sys.exit(str(refusal))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # The process is ours.
        arguments = sys.argv[1:]
        start_lean(hide_pandas=bool(arguments) and arguments[0] in WITHOUT_PANDAS)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe's encoding may lack the letters of a class's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    with refusing_plainly():
        build_app(arguments)(arguments, prog_name="datajoust")
