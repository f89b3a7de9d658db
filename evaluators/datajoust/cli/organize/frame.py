"""What the verbs share."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import connected

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


@contextmanager
def organizing(context: typer.Context) -> Iterator[Organizing]:
    """The challenge that was named before the verb."""
    with connected() as client:
        yield client.organizing(context.obj)


def ask_first(question: str, *, yes: bool) -> None:
    """Only a person at a terminal is asked."""
    if not yes and sys.stdin.isatty():
        typer.confirm(question, abort=True, err=True)
