"""Commands of the form `datajoust GROUP CHALLENGE VERB`, and what they share: `--yes`, `--json` and output."""

from __future__ import annotations

import inspect
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from importlib import import_module
from pkgutil import iter_modules
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar, get_type_hints

import typer
from typer.core import TyperGroup

from datajoust.cli.online import connected, say
from datajoust.cli.scoring import AsJson
from datajoust.cli.terminal import print_table, warn
from datajoust.core.errors import Refused, printable

if TYPE_CHECKING:
    from pydantic import BaseModel

    from datajoust.client.records import Outcome

VerbT = TypeVar("VerbT", bound="Callable[..., Outcome | Shown]")
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first, even about warnings.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes in the audit log.")]
ToldReason = Annotated[str, typer.Option(metavar="TEXT", help="Why. The team is shown this.")]
Columns = Mapping[str, str | Callable[[Any], object]]  # for each heading: a field's name, or a function of the record
TeamName = Annotated[str, typer.Argument(metavar="TEAM", help="The team's name.")]
Username = Annotated[str, typer.Argument(metavar="USER", help="A username.")]


class Shown(NamedTuple):
    """A verb's answer for `--json`, and how to print it for a person."""

    answer: object
    show: Callable[[], None]


def lines(answer: object, *text: str) -> Shown:
    return Shown(answer, partial(say, *text))


def document(answer: object, text: str) -> Shown:
    """A pipe or a file gets the text exactly. A terminal gets its control characters spelled out."""
    shown = "\n".join(printable(line, len(line)) for line in text.expandtabs(4).splitlines())
    return Shown(answer, partial(print, shown if sys.stdout.isatty() else text))


def facts(record: BaseModel) -> Shown:
    return lines(record, *fact_lines(dict(record)))


def fact_lines(values: Mapping[str, object]) -> list[str]:
    return [f"{name.replace('_', ' ').capitalize()}: {cell(one)}" for name, one in values.items() if one is not None]


def table(records: Sequence[Any], columns: Columns, if_empty: str) -> Shown:
    rows = [[cell(getattr(one, of) if isinstance(of, str) else of(one)) for of in columns.values()] for one in records]
    return Shown(records, partial(print_table, list(columns), rows, if_empty))


def cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    if isinstance(value, dict):
        return ", ".join(
            f"{name} {one:.4f}" if isinstance(one, float) else f"{name} {one}" for name, one in value.items()
        )
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def verb(*, ask: str | Callable[..., str] = "", name: str = "") -> Callable[[VerbT], VerbT]:
    """The function takes the client's object for the challenge, and then the verb's own arguments.

    A person at a terminal is first asked `ask`: a text that those arguments fill in, or a function of them that may
    give no question. `name` defaults to the function's.
    """

    def mark(function: VerbT) -> VerbT:
        vars(function)["verb"] = (
            name or function.__name__.replace("_", "-"),
            ask.format if isinstance(ask, str) else ask,
        )
        return function

    return mark


class _Verbs(Mapping[str, Any]):
    """A group's commands by name. There are about a hundred, so each is built only when it is asked for."""

    def __init__(self, package: str, shared: Sequence[str], opener: str) -> None:
        own = [f"{package}.{one.name}" for one in iter_modules(sys.modules[package].__path__)]
        self._modules, self._opener = [*own, *shared], opener

    @cached_property
    def functions(self) -> dict[str, Callable[..., Any]]:
        everything = (one for module in self._modules for one in vars(import_module(module)).values())
        return {vars(one)["verb"][0]: one for one in everything if inspect.isfunction(one) and "verb" in vars(one)}

    def __getitem__(self, name: str) -> Any:
        function, app = self.functions[name], typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(name, help=inspect.getdoc(function))(_command(function, vars(function)["verb"][1], self._opener))
        return typer.main.get_command(app)

    def __iter__(self) -> Iterator[str]:
        return iter(self.functions)

    def __len__(self) -> int:
        return len(self.functions)


def group(callback: Callable[..., None], opener: str, *shared: str) -> typer.Typer:
    """With the verbs of each module in the callback's package, and of the `shared` modules.

    `callback` leaves the challenge's name in `context.obj`. `opener` names the client's method that takes it.
    """
    verbs = _Verbs(callback.__module__, shared, opener)

    class Group(TyperGroup):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            vars(self)["commands"] = verbs

        def format_commands(self, ctx: Any, formatter: Any) -> None:
            """Under their modules' docstrings."""
            topics: dict[str, list[tuple[str, str]]] = {}
            for name, function in verbs.functions.items():
                summary = re.split(r"(?<=\.)\s", function.__doc__ or "", maxsplit=1)[0]
                topics.setdefault(sys.modules[function.__module__].__doc__ or "", []).append((name, summary))
            for heading, rows in topics.items():
                with formatter.section(heading.rstrip(".")):
                    formatter.write_dl(rows)

    return typer.Typer(cls=Group, callback=callback, no_args_is_help=True, subcommand_metavar="VERB [ARGS]...")


def _command(function: Callable[..., Outcome | Shown], ask: Callable[..., str], opener: str) -> Callable[..., None]:
    def command(context: typer.Context, *, yes: Yes = False, as_json: AsJson = False, **arguments: Any) -> None:
        if not yes and sys.stdin.isatty() and (question := ask(**arguments)):
            typer.confirm(question, abort=True, err=True)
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
