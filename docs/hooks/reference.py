"""Generates the reference for `challenge.yaml`, settings and commands, in place of the quoted note on each page.

A key's or setting's meaning is the comment beside the line that declares it, or directly above. An option's is its
`help`. One that has none stops the build.
"""

import ast
import inspect
import io
import os
import re
import sys
import tempfile
import tokenize
from argparse import ArgumentParser, HelpFormatter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any, get_args

import django
import typer
from django.core.management import get_commands, load_command_class
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from datajoust.benchmarks.creation.spec import EmbedderSpec
from datajoust.benchmarks.time_to_accuracy.timed.spec import TimedSpec
from datajoust.cli import build_app
from datajoust.core.registry import Registry
from datajoust.folder.fields import DataFile
from datajoust.folder.hosting_spec import ChallengeSpec, KitSpec, RoundSpec
from datajoust.folder.spec import ModelSpec, RowFiles, TrackSpec
from datajoust.generators import GENERATORS
from datajoust.models import MODELS
from datajoust.prepare.embedders import EMBEDDERS
from datajoust.sandbox.spec import ContainerSpec
from datajoust.scoring.benchmark import BENCHMARKS

HELP_WIDTH = 100
# The keys of any other nested spec are listed where it is used.
_LINKED: dict[type[BaseModel], str] = {
    KitSpec: "a mapping",
    RowFiles: "[a set of rows](#a-set-of-rows)",
    ContainerSpec: "[container settings](#containers)",
    ModelSpec: "[a model](#models)",
    EmbedderSpec: "[an embedder](#embedders)",
}
_TYPES = {
    "array": "a list",
    "boolean": "`true` or `false`",
    "integer": "a whole number",
    "number": "a number",
    "object": "a mapping",
    "string": "text",
}
_BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to", "exclusiveMaximum": "and below"}


class Undocumented(Exception):
    pass


def on_startup(**_: object) -> None:
    """The defaults must not be those of whoever builds the docs, and their own site must stay untouched."""
    for name in [name for name in os.environ if name.startswith("DATAJOUST_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(DATAJOUST_HOME=home, DJANGO_SETTINGS_MODULE="datajoust_platform.settings")
        django.setup()


def on_page_markdown(markdown: str, page: Any, **_: object) -> str:
    if page.file.src_uri not in PAGES:
        return markdown
    return "\n\n".join([re.sub(r"(?m)^> .*$", "", markdown), *PAGES[page.file.src_uri]()])


# Meanings


class Source:
    def __init__(self, text: str) -> None:
        self.tree = ast.parse(text)
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        self._comments = {token.start[0]: token for token in tokens if token.type == tokenize.COMMENT}

    def comment_on(self, node: ast.stmt | ast.expr) -> str:
        first = node.lineno
        while (above := self._comments.get(first - 1)) and above.line.lstrip().startswith("#"):
            first -= 1
        lines = range(first, (node.end_lineno or node.lineno) + 1)
        return " ".join(self._comments[line].string.lstrip("# ") for line in lines if line in self._comments)


@cache
def _source(module: str) -> Source:
    return Source(inspect.getsource(sys.modules[module]))


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:].removesuffix(".") + "."


def meaning_of(spec: type[BaseModel], key: str) -> str:
    """A subclass that declares a key again keeps its meaning, unless it gives another."""
    for owner in spec.__mro__:
        if key in inspect.get_annotations(owner):
            source = _source(owner.__module__)
            body = next(one.body for one in ast.walk(source.tree) if getattr(one, "name", "") == owner.__name__)
            line = next(one for one in body if isinstance(one, ast.AnnAssign) and ast.unparse(one.target) == key)
            if comment := source.comment_on(line):
                return _sentence(comment)
    raise Undocumented(f"{spec.__module__}.{spec.__name__}.{key} needs a comment that gives its meaning.")


# challenge.yaml


def _table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _literal(value: object) -> str:
    if isinstance(value, ModelSpec):
        return _literal(value.name)
    if isinstance(value, BaseModel):
        return ", ".join(f"`{key}={item:g}`" for key, item in value)
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _nested(annotation: Any) -> type[BaseModel] | None:
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_nested, get_args(annotation))), None)


def _values(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(_values(one) for one in schema["anyOf"] if one.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return " or ".join(map(_literal, schema.get("enum") or [schema["const"]]))
    kind = "a time" if schema.get("format") == "date-time" else _TYPES[schema.get("type", "object")]
    bounds = [f"{word} {schema[name]:,}".removesuffix(".0") for name, word in _BOUNDS.items() if name in schema]
    return " ".join([kind, *bounds])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "Required"
    has_own_table = isinstance(field.default, BaseModel) and not isinstance(field.default, ModelSpec)
    return "" if has_own_table or field.default in (None, "", [], {}) else _literal(field.default)


def _key_rows(spec: type[BaseModel], prefix: str = "", known: Iterable[str] = ()) -> Iterator[list[str]]:
    schemas = spec.model_json_schema()["properties"]
    # Plain keys come before those that have keys of their own.
    for key in sorted(
        spec.model_fields, key=lambda key: _nested(spec.model_fields[key].annotation) not in (None, *_LINKED)
    ):
        field = spec.model_fields[key]
        if key in known or field.annotation is type(None):
            continue
        nested = _nested(field.annotation)
        is_path = DataFile in get_args(field.annotation) or get_args(DataFile)[1] in field.metadata
        values = "a path" if is_path else _LINKED.get(nested) or _values(schemas[key])
        yield [f"`{prefix}{key}`", meaning_of(spec, key), values, _default(field)]
        if nested and nested not in _LINKED:
            yield from _key_rows(nested, f"{prefix}{key}{'[]' if values == _TYPES['array'] else ''}.")


def _keys(spec: type[BaseModel], known: Iterable[str] = ()) -> str:
    rows = list(_key_rows(spec, known=known))
    return _table(["Key", "Meaning", "Value", "Default"], rows) if rows else "It has no parameters."


def _entries(registry: Registry[Any]) -> Iterator[str]:
    """Each built-in entry, with its parameters."""
    for name in registry.names():
        if not registry.provider(name):
            spec = registry.get(name)
            about = [f"{spec.title}."] if hasattr(spec, "title") else []
            if hasattr(spec, "description"):
                about.append(f"Each vector holds {re.sub('[{}]', '`', spec.description)}.")
            yield from [f"### `{name}`", " ".join([*about, spec.__doc__ or ""]), _keys(spec)]


def challenge_yaml() -> Iterator[str]:
    shared = set(TrackSpec.model_fields) - {"tasks"}
    yield from ["## The top level", _keys(ChallengeSpec), "## A round", _keys(RoundSpec)]
    yield from ["## Every track", _keys(TrackSpec, known=["tasks"])]
    for name in BENCHMARKS.names():
        if not BENCHMARKS.provider(name):
            benchmark = BENCHMARKS.get(name)
            is_plain = "mode" not in benchmark.track_spec.model_fields
            modes: dict[type[TrackSpec], list[str]] = {benchmark.track_spec: []} if is_plain else {}
            for mode, form in benchmark.modes.items():
                modes.setdefault(form.track_spec, []).append(f"`{mode}`")
            yield f"## `{name}` tracks"
            for spec, names in modes.items():
                refused = {"model", "seeds"} if issubclass(spec, TimedSpec) else set()  # Teams bring their own model.
                yield from [f"### Mode {' or '.join(names)}" if names else "", _keys(spec, known=shared | refused)]
    yield from ["## A set of rows", _keys(RowFiles), "## Containers", _keys(ContainerSpec)]
    yield from ["## Models", _keys(ModelSpec), *_entries(MODELS)]
    yield from ["## Embedders", _keys(EmbedderSpec), *_entries(EMBEDDERS)]


# Settings


def _setting_rows() -> Iterator[list[str]]:
    """From each `env.KIND("NAME", ...)`. Of several for one name, the first that has a comment declares it."""
    module = sys.modules["datajoust_platform.settings"]
    source, rows = _source(module.__name__), dict[str, list[str]]()
    calls = [one for one in ast.walk(source.tree) if isinstance(one, ast.Call)]
    for call in sorted(calls, key=lambda call: call.lineno):
        if not (function := ast.unparse(call.func)).startswith(("env.", "home_folder")):
            continue
        name = f"DATAJOUST_{ast.literal_eval(call.args[0]) if call.args else 'HOME'}"
        rows.setdefault(name, [])
        if not rows[name] and (comment := source.comment_on(call)):
            # A comment states the default itself where that depends on the machine, or on other settings.
            meaning, _, default = _sentence(comment).partition(" Default: ")
            if not default and function != "env.required":
                value = eval(ast.unparse(call), dict(vars(module)))
                default = "" if value in ("", [], {}) else _literal(value)
            rows[name] = [f"`{name}`", meaning, default.removesuffix(".")]
    if missing := [name for name, row in rows.items() if not row]:
        raise Undocumented(f"In settings.py, {', '.join(missing)} needs a comment that gives its meaning.")
    yield from rows.values()


def settings() -> Iterator[str]:
    yield _table(["Variable", "Meaning", "Default"], _setting_rows())
    yield from ["## Kinds of generator", "Each entry of `DATAJOUST_GENERATORS` has a `kind`, and that kind's keys."]
    yield from _entries(GENERATORS)


# Commands


def _command_help(command: Any, name: str) -> Iterator[str]:
    for child_name, child in getattr(command, "commands", {}).items():
        arguments = [one.metavar for one in command.params if one.param_type_name == "argument"]
        yield from _command_help(child, " ".join([name, *arguments, child_name]))
    if not hasattr(command, "commands"):
        if missing := [one.name for one in command.params if not one.help]:
            raise Undocumented(f"In `{name}`, {', '.join(missing)} needs a `help`.")
        context = command.context_class(command, info_name=name, terminal_width=HELP_WIDTH, help_option_names=[])
        yield f"## `{name}`\n\n```text\n{command.get_help(context)}\n```"


def _management_help() -> Iterator[str]:
    for name, app in sorted(get_commands().items()):
        if app.startswith("datajoust_"):
            command, formatter = load_command_class(app, name), partial(HelpFormatter, width=HELP_WIDTH)
            prog = f"python manage.py {name}"
            parser = ArgumentParser(prog, description=command.help, add_help=False, formatter_class=formatter)
            command.add_arguments(parser)
            yield f"## `manage.py {name}`\n\n```text\n{parser.format_help()}```"


def commands() -> Iterator[str]:
    yield from _command_help(typer.main.get_command(build_app([])), "datajoust")
    yield from _management_help()


PAGES = {
    "reference/challenge-yaml.md": challenge_yaml,
    "reference/settings.md": settings,
    "reference/commands.md": commands,
}
