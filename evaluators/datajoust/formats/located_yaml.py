"""YAML in which every value stays text and knows its line.

Typed YAML would turn the keyword `no` into False and the task `007` into 7. The schema types values instead.
"""

from dataclasses import dataclass, field
from typing import Any

import yaml

from datajoust.errors import quoted
from datajoust.formats.text import Malformed

Location = tuple[str | int, ...]

MAX_VALUES = 200_000
MAX_DEPTH = 20
_EMPTY = {"", "~", "null", "Null", "NULL"}


@dataclass
class Document:
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    repeated_keys: list[Malformed] = field(default_factory=list)

    def line(self, location: Location) -> int:
        """The line of a value or, where it is absent, of the nearest thing around it."""
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location, 1)


def parse_yaml(text: str) -> Document:
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        reason = ", ".join(part for part in (error.context, error.problem) if part)
        raise Malformed("syntax", f"this is not valid YAML: {reason}", mark.line + 1 if mark else None) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two: an escape beyond Unicode
        raise Malformed("syntax", f"this is not valid YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise _too_large() from None
    document = Document()
    if root is not None:
        document.data = _convert(root, (), document)
    return document


def _too_large() -> Malformed:
    return Malformed("too-large", f"the YAML expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels")


def _convert(node: yaml.Node, location: Location, document: Document) -> Any:
    if len(location) > MAX_DEPTH or len(document.lines) > MAX_VALUES:
        raise _too_large()
    document.lines.setdefault(location, node.start_mark.line + 1)
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item, (*location, index), document) for index, item in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode):
        mapping = {}
        for name, (key, value) in _members(node, document, {}).items():
            document.lines[(*location, name)] = key.start_mark.line + 1
            if not (isinstance(value, yaml.ScalarNode) and value.style is None and value.value in _EMPTY):
                mapping[name] = _convert(value, (*location, name), document)
        return mapping
    return node.value


_Members = dict[str, tuple[yaml.Node, yaml.Node]]


def _members(node: yaml.MappingNode, document: Document, merged: dict[int, None]) -> _Members:
    """A mapping's own keys over those it merges in with `<<`."""
    if len(merged) > MAX_DEPTH:
        raise _too_large()
    merged[id(node)] = None
    own: _Members = {}
    inherited: _Members = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise Malformed("syntax", "a key must be plain text", line)
        if key.value == "<<":
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(source, yaml.MappingNode):
                    raise Malformed("syntax", "`<<` merges mappings only", line)
                if id(source) not in merged:
                    inherited = _members(source, document, merged) | inherited
        elif key.value in own:
            document.repeated_keys.append(Malformed("repeated-key", f"{quoted(key.value)} is set twice", line))
        else:
            own[key.value] = (key, value)
    return inherited | own
