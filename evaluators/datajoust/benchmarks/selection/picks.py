"""The file formats of a selection: a table, and DataPerf's lists of clips as JSON or YAML."""

import re
from collections.abc import Iterator, Sequence

from datajoust.benchmarks.id_tables import IdTable, Pick, PickList
from datajoust.benchmarks.selection.spec import SelectionSpec
from datajoust.core.errors import quoted
from datajoust.data.labels import NONTARGET
from datajoust.data.located_json import Members, Text, Value, parse_json
from datajoust.data.located_yaml import Document, Location, odd_spaces, parse_yaml
from datajoust.data.rows import ID_COLUMNS, LABEL_COLUMNS
from datajoust.data.submission import is_yaml
from datajoust.data.tables.delimited import fold_heading
from datajoust.data.text import Malformed, storable, unfenced

# Below any comments: the key `targets` or `nontargets`, or two items of a list.
_YAML_OPENING = re.compile(
    r"""(?:\s*+(?:\#|%YAML|---)[^\n]*+\n)*+\s*+(?:["']?(?:non.?)?targets["']?:[^\S\n]*[\n\[{\#]|- [^\n]*+\n\s*+- )""",
    re.IGNORECASE,
)
_YAML_CHARACTERS_PER_VALUE = 100


def rows_to_read(spec: SelectionSpec) -> int:
    """Far enough past the cap to count an honest mistake, and no further."""
    return 2 * spec.most_rows + 10_000


def read_picks(spec: SelectionSpec, file_name: str, text: str, flag_names: Sequence[str] = ()) -> PickList:
    text, limit = unfenced(text), rows_to_read(spec)
    if is_yaml(file_name) or _YAML_OPENING.match(text):
        return _read_yaml(text, limit)
    content = text.strip()
    is_json = file_name.casefold().endswith(".json") or content[:1] + content[-1:] in ("{}", "[]")
    return _read_lists(parse_json(text, limit)) if is_json else table_form(spec, flag_names).read(text, limit)


def table_form(spec: SelectionSpec, flag_names: Sequence[str] = ()) -> IdTable:
    (id_name, label_name), is_supplied = spec.columns, spec.labels == "supplied"
    # Beside given labels, a column of that name holds a model's confidence and not a class.
    label_names = (label_name, *LABEL_COLUMNS, *(["Confidence"] if is_supplied else []))
    return IdTable(label_names, is_supplied, (id_name, *ID_COLUMNS), flag_names)


def _read_yaml(text: str, limit: int) -> PickList:
    if len(text) > _YAML_CHARACTERS_PER_VALUE * limit:
        raise Malformed("too-large", "the file is far longer than a list within the cap")
    document = parse_yaml(text, limit)
    found = PickList() if document.data is None else _read_lists(_located(document, document.data, ()))
    found.faults += [*document.repeated_keys, *(odd_spaces(text) if found.faults else [])]
    return found


def _located(document: Document, data: object, at: Location) -> Value:
    if isinstance(data, dict):
        keys = [Text(storable(key), document.line((*at, key))) for key in data]
        values = [_located(document, item, (*at, key)) for key, item in data.items()]
        return Members(list(zip(keys, values, strict=True)))
    if isinstance(data, list):
        return [_located(document, item, (*at, index)) for index, item in enumerate(data)]
    return Text(storable(str(data)).strip(), document.line(at))


def _read_lists(document: Value) -> PickList:
    found = PickList()
    if not isinstance(document, Members):
        found.picks += _ids(document, None, 1, found)
        return found
    for key, value in _distinct(document, found):
        if fold_heading(key.value) == "nontargets":
            found.picks += _ids(value, NONTARGET, key.line, found)
        elif fold_heading(key.value) != "targets":
            message = f'{quoted(key.value)} is not understood; the keys are "targets" and "nontargets"'
            found.faults.append(Malformed("structure", message, key.line))
        elif isinstance(value, Members):
            for word, ids in _distinct(value, found):
                found.picks += _ids(ids, word.value, word.line, found)
        else:
            found.faults.append(Malformed("structure", '"targets" must map each class to its ids', key.line))
    return found


def _distinct(members: Members, found: PickList) -> Iterator[tuple[Text, Value]]:
    seen = set()
    for key, value in members.pairs:
        if key.value in seen:
            found.faults.append(Malformed("repeated-key", f"{quoted(key.value)} appears twice", key.line))
        seen.add(key.value)
        yield key, value


def _ids(value: Value, label: str | None, line: int, found: PickList) -> list[Pick]:
    items = value if isinstance(value, list) else []
    picks = [Pick(item.line, item.value, label) for item in items if isinstance(item, Text)]
    if not isinstance(value, list) or len(picks) < len(items):
        found.faults.append(Malformed("structure", "expected a list of ids here", line))
    return picks
