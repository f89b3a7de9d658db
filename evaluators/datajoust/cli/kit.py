"""The scripts of a kit, such as `evaluate.py`, and of a report: the same commands, on their own folder."""

import inspect
from pathlib import Path
from typing import Any

import typer

from datajoust.cli import APP_OPTIONS, COMMANDS, WITHOUT_PANDAS, refusing_plainly
from datajoust.core.start_up import start_lean


def run(name: str, kit: Path) -> None:
    start_lean(hide_pandas=name in WITHOUT_PANDAS)
    original = COMMANDS[name]

    def command(**options: Any) -> None:
        original(kit, **options)

    signature = inspect.signature(original)
    command.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])  # type: ignore[attr-defined]
    command.__annotations__ = original.__annotations__
    command.__doc__ = (original.__doc__ or "").replace(f"datajoust {name} my-challenge", f"python {name}.py")
    app = typer.Typer(**APP_OPTIONS)
    app.command(no_args_is_help=name != "reproduce")(command)  # The others need an argument.
    with refusing_plainly():
        app(prog_name=f"python {name}.py")
