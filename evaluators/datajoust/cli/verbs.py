"""Commands of the form `datajoust GROUP CHALLENGE VERB`, and what they share: `--yes`, `--json` and output."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar, get_type_hints

import typer

from datajoust.cli.online import connected, say
from datajoust.cli.scoring import AsJson
from datajoust.cli.terminal import print_table, warn
from datajoust.core.errors import Refused

if TYPE_CHECKING:
    from datajoust.client.records import Outcome

T = TypeVar("T")
VerbT = TypeVar("VerbT", bound="Callable[..., Outcome | Shown]")
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first, even about warnings.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes in the audit log.")]
TeamName = Annotated[str, typer.Argument(metavar="TEAM", help="The team's name.")]
Username = Annotated[str, typer.Argument(metavar="USER", help="A username.")]


class Shown(NamedTuple):
    """A verb's answer for `--json`, and how to print it for a person."""

    answer: object
    show: Callable[[], None]


def lines(answer: object, *text: str) -> Shown:
    return Shown(answer, partial(say, *text))


def table(records: Sequence[T], columns: Mapping[str, str | Callable[[T], object]], if_empty: str) -> Shown:
    """`columns` gives each heading a field's name, or a function of the record."""
    rows = [[cell(getattr(one, of) if isinstance(of, str) else of(one)) for of in columns.values()] for one in records]
    return Shown(records, partial(print_table, list(columns), rows, if_empty))


def cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def verb(*, ask: str = "", name: str = "") -> Callable[[VerbT], VerbT]:
    """The function takes the client's object for the challenge, and then the verb's own arguments.

    A person at a terminal is first asked `ask`, filled in with those arguments. `name` defaults to the function's.
    """

    def mark(function: VerbT) -> VerbT:
        vars(function)["verb"] = (name or function.__name__.replace("_", "-"), ask)
        return function

    return mark


def group(callback: Callable[..., None], topics: Sequence[ModuleType], opener: str) -> typer.Typer:
    """`callback` leaves the challenge's name in `context.obj`. `opener` names the client's method that takes it."""
    app = typer.Typer(callback=callback, no_args_is_help=True, subcommand_metavar="VERB [ARGS]...")
    for topic in topics:
        for function in vars(topic).values():
            if inspect.isfunction(function) and "verb" in vars(function):
                name, question = vars(function)["verb"]
                app.command(name, help=inspect.getdoc(function))(_command(function, question, opener))
    return app


def _command(function: Callable[..., Outcome | Shown], question: str, opener: str) -> Callable[..., None]:
    def command(context: typer.Context, *, yes: Yes = False, as_json: AsJson = False, **arguments: Any) -> None:
        if question and not yes and sys.stdin.isatty():
            typer.confirm(question.format(**arguments), abort=True, err=True)
        with connected() as client:
            done = function(getattr(client, opener)(context.obj, confirm=partial(_confirm, yes=yes)), **arguments)
        if not isinstance(done, Shown):
            done = lines(done, *done.sentences or ["It was so already, and nothing has changed."])
        if as_json:
            from pydantic_core import to_jsonable_python

            print(json.dumps(to_jsonable_python(done.answer), indent=2))
        else:
            done.show()

    # Typer reads a command's options from its signature. The client's types are not imported yet, so they stay out.
    context, yes, as_json, _ = inspect.signature(command, eval_str=True).parameters.values()
    own = list(inspect.signature(function).parameters.values())[1:]
    written = SimpleNamespace(__annotations__={one.name: one.annotation for one in own})
    hints = get_type_hints(written, function.__globals__, include_extras=True)
    parameters = [context, *(one.replace(annotation=hints[one.name]) for one in own), yes, as_json]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    return command


def _confirm(warnings: str, *, yes: bool) -> bool:
    """A script must say `--yes` to go ahead despite the site's warnings."""
    for line in warnings.splitlines():
        warn(f"Warning: {line}")
    if not yes and not sys.stdin.isatty():
        raise Refused("Nothing was done. To go ahead despite the warning, add --yes.")
    return yes or typer.confirm("Go ahead?", abort=True, err=True)
