"""The `datajoust` command. Its modules import their heavy parts inside each command, so `--help` is quick."""

import sys
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Annotated

import typer

import datajoust
from datajoust.cli import organizing, scoring
from datajoust.errors import Refused

COMMANDS: dict[str, Callable[..., None]] = {
    "init": organizing.init,
    "import": organizing.import_,
    "derive": organizing.derive,
    "check": organizing.check,
    "baseline": scoring.baseline,
    "evaluate": scoring.evaluate,
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"datajoust {datajoust.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Data-centric ML challenges: the model is fixed and people compete on the data.

    \b
    Example:
      datajoust init selection my-challenge
      datajoust baseline my-challenge random --output mine
      datajoust evaluate my-challenge mine
    """


def build_app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, command in COMMANDS.items():
        app.command(name)(command)
    app.add_typer(organizing.prepare, name="prepare")
    if not arguments or arguments[0] not in {*COMMANDS, "prepare"}:
        for entry in entry_points(group="datajoust.commands"):
            app.command(entry.name)(entry.load())
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        build_app(arguments)(arguments, prog_name="datajoust")
    except Refused as refusal:
        sys.exit(str(refusal))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
