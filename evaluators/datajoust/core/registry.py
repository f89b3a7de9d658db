"""Names that a challenge may use, and the installed code behind them."""

from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from importlib.metadata import EntryPoint, PackageNotFoundError, entry_points, version
from typing import Generic, TypeVar, cast

from datajoust.core.errors import Refused, quoted, suggestion

T = TypeVar("T")


class UnknownName(Refused, ValueError):
    """Also a ValueError, so that pydantic reports it beside the other mistakes of a file."""


def fold_name(name: str) -> str:
    """Letter case and the choice of hyphen, underscore or space do not tell names apart."""
    return name.strip().casefold().replace("_", "-").replace(" ", "-")


def one_named(items: Mapping[str, T], name: str, refusal: str) -> T:
    """`refusal` opens the sentence for a name that is none of them."""
    for known, item in items.items():
        if fold_name(known) == fold_name(name):
            return item
    raise Refused(f"{refusal} {quoted(name)}; {suggestion(name, list(items))}")


@cache
def has_plug_ins() -> bool:
    return any(group.startswith("datajoust.") and group != "datajoust.commands" for group in entry_points().groups)


class Registry(Generic[T]):
    """Built-in entries plus the plug-ins of one entry-point group, each imported on first use."""

    def __init__(self, kind: str, group: str, built_in: dict[str, str]) -> None:
        self.kind = kind
        self._group, self._loaded = group, dict[str, T]()
        self._built_in = {fold_name(name): EntryPoint(name, target, group) for name, target in built_in.items()}

    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        # Built-in entries win: a plug-in must not change what an existing track means.
        return {fold_name(entry.name): entry for entry in entry_points(group=self._group)} | self._built_in

    def _entry(self, name: str) -> EntryPoint:
        # Looking for plug-ins reads a file of every installed package, so it is the last resort.
        if not (entry := self._built_in.get(fold_name(name)) or self._entries.get(fold_name(name))):
            raise UnknownName(f"there is no {self.kind} {quoted(name)}; {suggestion(name, self.names())}")
        return entry

    def names(self) -> list[str]:
        return sorted(entry.name for entry in self._entries.values())

    def canonical(self, name: str) -> str:
        return self._entry(name).name

    def provider(self, name: str) -> list[str]:
        """The distribution that a plug-in comes from. Nothing, for a built-in name."""
        distribution = self._entry(name).dist
        return [distribution.name] if distribution else []

    def get(self, name: str) -> T:
        if name in self._loaded:
            return self._loaded[name]
        entry = self._entry(name)
        try:
            return self._loaded.setdefault(name, cast(T, entry.load()))
        except ImportError as error:
            if entry.dist is None:
                raise
            advice = "If it was written for an earlier Datajoust, CHANGELOG.md says how to upgrade it"
            raise UnknownName(f"the plug-in {entry.dist.name} cannot be loaded: {error}. {advice}") from error


def why_missing(distributions: Iterable[str], subject: str) -> str:
    """Empty where all are installed."""
    for name in distributions:
        try:
            version(name)
        except PackageNotFoundError:
            advice = 'From a checkout, run: pip install ".[models]"'
            return f'{subject} needs the "models" extra ({name} is missing). {advice}'
    return ""
