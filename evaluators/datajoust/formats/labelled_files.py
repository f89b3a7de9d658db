"""Which file has which label: by class folders or by listings, as in Hugging Face's folder conventions."""

import json
import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from datajoust.errors import Problem, quoted
from datajoust.formats.file_kinds import FileKind
from datajoust.formats.rows import LABEL_COLUMNS
from datajoust.formats.sheets import Sheet, read_sheet
from datajoust.formats.tables import MAX_CELLS
from datajoust.formats.text import Malformed, decode

FILE_COLUMNS = ("file_name", "file", "path", "file_path", "image_file_name", "audio_file_name")
_LISTINGS = {"metadata.csv", "metadata.tsv", "metadata.jsonl"}
_SPLIT_FOLDER = re.compile(
    r"([a-z]+[ _-])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval(uation)?)([ _-]?(set|data|images))?",
    re.IGNORECASE,
)
_OPENS_WITH_QUOTE = re.compile(r'(?<![^\t\n])"[^\t\n]*')


@dataclass(frozen=True)
class LabelledFile:
    name: str
    label: str
    group: str | None = None
    listing: str | None = None  # where the label stands, if not in the file's path
    line: int | None = None


@dataclass
class Labelling:
    files: list[LabelledFile] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # lines of listings that name no usable file
    unlisted: list[str] = field(default_factory=list)


def listings_among(names: Collection[str]) -> list[str]:
    return sorted(name for name in names if posixpath.basename(name).casefold() in _LISTINGS)


def is_of_kind(name: str, kind: FileKind) -> bool:
    return posixpath.splitext(name)[1].casefold() in kind.suffixes


def by_folders(names: Sequence[str]) -> list[LabelledFile]:
    """The label is the first folder, below any that wrap all the files and any named for splits. Else it is empty."""
    folders = {name: name.split("/")[:-1] for name in names}
    distinct, depth = set(map(tuple, folders.values())), 0
    while deeper := {parts[depth] for parts in distinct if len(parts) > depth + 1}:
        level = {parts[depth] for parts in distinct if len(parts) > depth}
        # Some folders may have no classes, as unlabelled tests do. A lone split's name could be a class.
        splits = set(filter(_SPLIT_FOLDER.fullmatch, level))
        if len(level) > 1 and not (deeper <= splits and len(splits) > 1):
            break
        depth += 1
    return [LabelledFile(name, parts[depth] if len(parts) > depth else "") for name, parts in folders.items()]


def by_listings(
    listings: Sequence[str],
    names: Collection[str],
    read: Callable[[str], bytes],
    *,
    label: str | None = None,
    group: str | None = None,
    max_rows: int | None = None,
) -> Labelling:
    """Paths count from each listing's folder. Only `names` can be listed, so none leads outside."""
    found, finder = Labelling(), _Finder(names)
    taken: dict[str, LabelledFile] = {}
    for listing in listings:
        try:
            for line, path, *values in _entries(listing, decode(read(listing)), label, group, max_rows):
                name = finder.find(posixpath.dirname(listing), path)
                if name is None:
                    fault = Malformed("missing-file", f"there is no file {quoted(path)}", line)
                elif name in taken:
                    fault = Malformed("repeated-file", f"{quoted(path)} is also on line {taken[name].line}", line)
                else:
                    taken[name] = LabelledFile(name, values[0], values[1] if values[1:] else None, listing, line)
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
        for name in names:
            self._alike.setdefault(self._folded(name), []).append(name)

    @staticmethod
    def _folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    def find(self, folder: str, path: str) -> str | None:
        for below in ("", "clips"):  # Common Voice lists bare names, and keeps the files there.
            name = posixpath.normpath(posixpath.join(folder, below, path.replace("\\", "/")))
            if len(alike := [name] if name in self._names else self._alike.get(self._folded(name), [])) == 1:
                return alike[0]
        return None


def _entries(
    listing: str, text: str, label: str | None, group: str | None, max_rows: int | None
) -> Iterator[tuple[int, str, *tuple[str, ...]]]:
    """Each row's line, path, label and, if there are groups, group."""
    if listing.casefold().endswith(".jsonl"):
        sheet = _json_lines(text, max_rows)
    else:
        is_tabbed = listing.casefold().endswith(".tsv") and "\t" in text
        sheet = read_sheet(_OPENS_WITH_QUOTE.sub(_requoted, text) if is_tabbed else text, FILE_COLUMNS, max_rows)
    if label is None and not sheet.has(*LABEL_COLUMNS) and sheet.has("sentence"):
        values = [[sentence.strip(' .!?"\u3002\u00a1\u00bf') for sentence in sheet.column("sentence")]]
    else:
        values = [sheet.column(*([label] if label else LABEL_COLUMNS))]
    if group or sheet.has("client_id"):
        values.append(sheet.column(group or "client_id"))
    return zip(sheet.lines, sheet.column(*FILE_COLUMNS), *values, strict=True)


def _requoted(cell: re.Match[str]) -> str:
    """Common Voice quotes no cell, so there a quotation mark is part of the sentence."""
    return cell[0] if re.fullmatch(r'"(?:[^"]|"")*+" *', cell[0]) else '"' + cell[0].replace('"', '""') + '"'


def _json_lines(text: str, max_rows: int | None) -> Sheet:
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
    columns = [[_as_text(record.get(key)) for record in records.values()] for key in headings]
    return Sheet(headings, 1, list(records), columns)


def _as_text(value: object) -> str:
    return str(value).strip().encode(errors="backslashreplace").decode() if isinstance(value, str | bool) else ""
