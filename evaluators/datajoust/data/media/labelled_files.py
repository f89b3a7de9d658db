"""Which file has which label: by class folders or by listings, as in Hugging Face's folder conventions."""

import json
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from datajoust.core.errors import Problem, quoted
from datajoust.data.folder_names import CONTAINERS, are_splits, is_container, is_part, split_of, splits_among
from datajoust.data.media.kinds import FileKind
from datajoust.data.rows import LABEL_COLUMNS
from datajoust.data.tables.columns import ColumnTable, read_table, several_headings
from datajoust.data.tables.delimited import MAX_CELLS
from datajoust.data.text import Malformed, decode, storable

FILE_COLUMNS: tuple[str, ...] = ("file_name", "file", "path", "file_path", "image_file_name", "audio_file_name")
FILE_COLUMNS += ("image_path", "audio_path", "image", "audio", "fname", "slice_file_name", "image_id", "id")
FILE_COLUMNS += ("image_name", "img_name", "img", "id_code")
_LISTINGS = {"metadata.csv", "metadata.tsv", "metadata.jsonl"}
_OPENS_WITH_QUOTE = re.compile(r'(?<![^\t\n])"[^\t\n]*')


@dataclass(frozen=True)
class LabelledFile:
    name: str
    label: str
    group: str | None = None
    listing: str | None = None  # where the label stands, if not in the file's path
    line: int | None = None
    split: str = ""  # the dataset's own
    subgroup: str = ""


@dataclass
class LabelledFiles:
    files: list[LabelledFile] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # lines of listings that name no usable file
    unlisted: list[str] = field(default_factory=list)
    spoken: set[str] = field(default_factory=set)  # labels that are what a speaker said


def listings_among(names: Collection[str]) -> list[str]:
    return sorted(name for name in names if posixpath.basename(name).casefold() in _LISTINGS)


def is_of_kind(name: str, kind: FileKind) -> bool:
    return posixpath.splitext(name)[1].casefold() in kind.suffixes


def by_folders(names: Sequence[str]) -> list[LabelledFile]:
    """The label is the first folder, below any that wrap all the files and any named for splits. Else it is empty."""
    steps = {folder: folder.split("/") if folder else [] for folder in set(map(posixpath.dirname, names))}
    depths = dict.fromkeys(steps, 0)
    while True:
        rest = {folder: parts[depths[folder] :] for folder, parts in steps.items() if len(parts) > depths[folder]}
        level, deeper = {parts[0] for parts in rest.values()}, {parts[0] for parts in rest.values() if parts[1:]}
        # Some folders may have no classes, as unlabelled tests do. A lone split's name could be a class.
        splits = set(filter(is_part, level))
        is_structure = deeper and (len(level) == 1 or (deeper <= splits and are_splits(splits)))
        if not (passed := list(rest) if is_structure else _lone_helpers(steps, depths)):
            break
        depths |= {folder: depths[folder] + 1 for folder in passed}
    labels = {folder: parts[0] for folder, parts in rest.items()}
    return [LabelledFile(name, labels.get(posixpath.dirname(name), "")) for name in names]


def _lone_helpers(steps: dict[str, list[str]], depths: dict[str, int]) -> list[str]:
    """The paths that go on through a folder such as `val/images` or `test/test`, which is all that its split holds."""
    unfinished = (folder for folder, parts in steps.items() if 0 < depths[folder] < len(parts))
    heads = {folder: tuple(steps[folder][: depths[folder] + 1]) for folder in unfinished}
    children = Counter(head[:-1] for head in set(heads.values()))
    return [
        folder
        for folder, head in heads.items()
        if children[head[:-1]] == 1 and is_part(head[-2]) and (is_container(head[-1]) or is_part(head[-1]))
    ]


def by_listings(
    listings: Sequence[str],
    names: Collection[str],
    read: Callable[[str], bytes | ColumnTable],
    *,
    label: str | None = None,
    group: str | None = None,
    subgroup: str | None = None,
    flags: Sequence[str] = (),
    max_rows: int | None = None,
    verbatim: bool = False,
) -> LabelledFiles:
    """Paths count from each listing's folder. Only `names` can be listed, so none leads outside.

    `flags` are headings of columns of 0 and 1, which may stand for that of labels. `label` may name such columns too.
    """
    found, finder = LabelledFiles(), _Finder(names)
    taken: dict[str, LabelledFile] = {}
    for listing in listings:
        try:
            if not isinstance(table := read(listing), ColumnTable):
                table = _read_listing(listing, table, max_rows, verbatim)
            for entry in _entries(listing, table, label, flags, group, subgroup, found.spoken):
                path, line = entry.name, entry.line
                if (name := finder.find(listing, path)) is None:
                    fault = Malformed("missing-file", f"there is no file {quoted(path)}", line)
                elif name in taken:
                    fault = Malformed("repeated-file", f"{quoted(path)} is also on line {taken[name].line}", line)
                else:
                    taken[name] = replace(entry, name=name)
                    continue
                found.problems.append(fault.in_file(listing))
        except Malformed as unreadable:
            found.problems.append(unreadable.in_file(listing))
    found.files, found.unlisted = list(taken.values()), sorted(set(names).difference(taken, listings))
    return found


class _Finder:
    """A listing made on Windows or a Mac may differ from the files in letter case and in how accents are stored."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = set(names)
        self._alike: dict[str, list[str]] = {}
        self._stems: dict[str, list[str]] = {}
        for name in names:
            self._alike.setdefault(self._folded(name), []).append(name)
            self._stems.setdefault(posixpath.splitext(name)[0], []).append(name)

    @staticmethod
    def _folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    def find(self, listing: str, path: str) -> str | None:
        # A listing of bare names has its files in a folder such as `clips` or, for `train.csv`, in `train`.
        folder, own = posixpath.split(posixpath.splitext(listing)[0])
        split = split_of(own)
        for below in dict.fromkeys(("", own, f"{own}_images", *CONTAINERS, split, f"{split}_images")):
            name = posixpath.normpath(posixpath.join(folder, below, path.replace("\\", "/")))
            alike = [name] if name in self._names else self._alike.get(self._folded(name), self._stems.get(name, []))
            if len(alike) == 1:
                return alike[0]
        return None


def _read_listing(listing: str, content: bytes, max_rows: int | None, verbatim: bool) -> ColumnTable:
    text = decode(content)
    if listing.casefold().endswith(".jsonl"):
        return _json_lines(text, max_rows)
    if listing.casefold().endswith(".tsv") and "\t" in text:
        text = _OPENS_WITH_QUOTE.sub(_requoted, text)
    return read_table(text, FILE_COLUMNS, max_rows, verbatim=verbatim)


def _entries(
    listing: str,
    table: ColumnTable,
    label: str | None,
    flags: Sequence[str],
    group: str | None,
    subgroup: str | None,
    spoken: set[str],
) -> list[LabelledFile]:
    """Each under its path as listed."""
    if label is None and not table.has(*LABEL_COLUMNS) and table.has("sentence"):
        spoken.update(labels := _as_spoken(table.column("sentence")))
    else:
        flags = several_headings(table.headings, label) if label else flags
        labels = table.labels([label] if label else LABEL_COLUMNS, flags)
    paths, count = table.column(*FILE_COLUMNS), len(labels)
    has_groups = group or table.has("client_id")
    groups: Sequence[str | None] = table.column(group or "client_id") if has_groups else [None] * count
    columns = zip(table.headings, table.columns, strict=True)
    others = ((name, cells) for name, cells in columns if cells is not labels and cells is not groups)
    splits = splits_among(others) or [""] * count
    subgroups = table.column(subgroup) if subgroup else [""] * count
    return list(map(LabelledFile, paths, labels, groups, [listing] * count, table.lines, splits, subgroups))


def _as_spoken(sentences: list[str]) -> list[str]:
    """Nobody hears a capital or a full stop. Each takes its commonest spelling."""
    bare = [sentence.strip(' .!?"\u3002\u00a1\u00bf') for sentence in sentences]
    spellings = {sentence.casefold(): sentence for sentence, _ in reversed(Counter(bare).most_common())}
    return [spellings[sentence.casefold()] for sentence in bare]


def _requoted(cell: re.Match[str]) -> str:
    """Common Voice quotes no cell, so there a quotation mark is part of the sentence."""
    return cell[0] if re.fullmatch(r'"(?:[^"]|"")*+" *', cell[0]) else '"' + cell[0].replace('"', '""') + '"'


def _json_lines(text: str, max_rows: int | None) -> ColumnTable:
    records = {}
    for number, line in [pair for pair in enumerate(text.split("\n"), 1) if pair[1].strip()][:max_rows]:
        try:
            records[number] = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
        except (ValueError, RecursionError):
            records[number] = None
        if not isinstance(records[number], dict):
            raise Malformed("syntax", "this line is not a JSON object", number)
    headings = list(dict.fromkeys(key for record in records.values() for key in record))
    if len(headings) * len(records) > MAX_CELLS:
        raise Malformed("too-large", f"the file has more than {MAX_CELLS:,} cells")
    columns = [[as_text(record.get(key)) for record in records.values()] for key in headings]
    return ColumnTable(headings, 1, list(records), columns)


def as_text(value: object) -> str:
    """A JSON value as a cell."""
    if isinstance(value, list):
        return json.dumps([as_text(item) for item in value if not isinstance(item, list)], ensure_ascii=False)
    return storable(str(value)).strip() if isinstance(value, str | bool) else ""
