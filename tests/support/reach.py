"""Reading from the source which services a view calls, and which calls of the API the client makes."""

import ast
import inspect
import re
import textwrap
from functools import cache
from pathlib import Path
from typing import NamedTuple

from django.apps import apps

SITE = ("datajoust_challenges.", "datajoust_platform.")
# Modules that turn a request into calls. What they call in any other module is a service.
GLUE = re.compile(r"\.(\w*views|api|\w*forms|context|routes|pages)(\.|$)")
# What these store is nobody's action: rankings, kits and maps that follow from other rows, a file that waits to be
# used, and the fact that a notice has been shown.
INCIDENTAL = tuple(
    f"datajoust_challenges.{name}"
    for name in ("leaderboards.", "hosting.builds", "browsing.maps", "transfers.uploads", "mail.notices")
)
WRITES = {"save", "delete", "create", "bulk_create", "bulk_update", "get_or_create", "update_or_create"}
ANY = object()


class Call(NamedTuple):
    service: object
    arguments: dict  # by parameter: its value if that is fixed in the source, else ANY


def name_of(function):
    return f"{function.__module__.partition('.')[2]}.{function.__qualname__}"


@cache
def _nodes(function):
    try:
        return list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))))
    except (OSError, SyntaxError):  # made by a decorator, such as a dataclass's
        return []


@cache
def _methods_of_models():
    found = {}
    for model in apps.get_models():
        for method in _functions_in(model):
            found.setdefault(method.__name__, []).append(method)
    return {name: methods for name, methods in found.items() if name not in WRITES and not name.startswith("__")}


def _is_ours(thing):
    return thing.__module__.startswith((*SITE, "tests."))


def _functions_in(thing):
    """Of ours: a function itself, or a class's methods."""
    if inspect.isclass(thing):
        members = [one for kind in thing.__mro__ if _is_ours(kind) for one in vars(kind).values()]
        found = [one.__func__ if isinstance(one, classmethod | staticmethod) else one for one in members]
    else:
        found = [thing]
    unwrapped = [inspect.unwrap(one) for one in found if inspect.isfunction(one) or hasattr(type(one), "cache_info")]
    return [one for one in unwrapped if inspect.isfunction(one) and _is_ours(one)]


def _resolved(node, function):
    if isinstance(node, ast.Name):
        return function.__globals__.get(node.id)
    owner = _resolved(node.value, function) if isinstance(node, ast.Attribute) else None
    if inspect.ismodule(owner) or inspect.isclass(owner):
        found = getattr(owner, node.attr, None)
        return found.__func__ if inspect.ismethod(found) else found
    return None


@cache
def _named_by(function):
    """Each function that it names, with the node that calls it, if one does."""
    nodes, found = _nodes(function), []
    calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        thing = _resolved(node, function)
        if inspect.isclass(thing):
            is_made = node in calls and not hasattr(thing, "_meta")  # A model's methods count where they are called.
            found += [(method, None) for method in _functions_in(thing) if is_made]
        elif thing is not None:
            found += [(one, calls.get(node)) for one in _functions_in(thing)]
        elif isinstance(node, ast.Attribute) and node in calls:
            found += [(method, None) for method in _methods_of_models().get(node.attr, [])]
    return found


@cache
def writes_itself(function):
    for node in _nodes(function):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            if _functions_in(_resolved(node.func, function)):  # a service of that name
                continue
            verb, is_on_relation = node.func.attr, isinstance(node.func.value, ast.Attribute)
            if verb in WRITES or (verb == "update" and not node.args):
                return True
            if verb in ("add", "remove", "set", "clear") and is_on_relation and node.func.value.attr in _relations():
                return True
    return False


@cache
def _relations():
    fields = (field for model in apps.get_models() for field in model._meta.get_fields())
    return {field.name for field in fields if field.many_to_many or field.one_to_many}


def reached(start, goes_on=bool):
    seen, waiting = {start}, [start]
    while waiting:
        new = {one for one, _ in _named_by(waiting.pop()) if goes_on(one)} - seen
        seen, waiting = seen | new, [*waiting, *new]
    return seen


@cache
def changes_something(function):
    found = reached(function, lambda one: not one.__module__.startswith(INCIDENTAL))
    return any(writes_itself(one) for one in found if not one.__module__.startswith(INCIDENTAL))


@cache
def glue_of(view):
    view = inspect.unwrap(view)
    return reached(view, lambda one: one.__module__ == view.__module__ or GLUE.search(one.__module__))


@cache
def changing_calls(view):
    """Every call by which it changes something, whichever button or field leads there."""
    glue = glue_of(view)
    named = [pair for one in glue for pair in _named_by(one) if pair[0] not in glue]
    return [Call(service, _passed(service, node)) for service, node in named if changes_something(service)]


def _passed(service, node):
    parameters = list(inspect.signature(service).parameters)
    if node is None or any(one.arg is None for one in node.keywords) or ast.Starred in map(type, node.args):
        return dict.fromkeys(parameters, ANY)
    given = dict(zip(parameters, node.args, strict=False)) | {one.arg: one.value for one in node.keywords}
    return {name: value.value if isinstance(value, ast.Constant) else ANY for name, value in given.items()}


class ClientMethod(NamedTuple):
    name: str
    verbs: set  # of HTTP
    paths: set  # with {} for what is filled in


def client_methods(folder):
    """The public functions under a folder. Each counts what its module's private helpers do as its own."""
    for path in Path(folder).rglob("*.py"):
        functions = [one for one in ast.walk(ast.parse(path.read_text())) if isinstance(one, ast.FunctionDef)]
        helpers = {one.name: one for one in functions if re.match("_[a-z]", one.name)}
        for function in (one for one in functions if not one.name.startswith("_")):
            nodes = list(ast.walk(function))
            used = {getattr(node, "attr", None) or getattr(node, "id", None) for node in nodes}
            nodes += [node for name in used & helpers.keys() for node in ast.walk(helpers[name])]
            parts = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
            texts = {_text(node) for node in nodes if node not in parts} - {None}
            texts |= {"POST" for node in nodes if getattr(node, "attr", "") == "post"}
            yield ClientMethod(function.name, texts & {"POST", "PUT", "PATCH", "DELETE"}, texts)


def _text(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
