"""An organizer's documents, from a file or a folder, each with its source."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from datajoust.core.errors import Refused, quoted
from datajoust.data.documents.files import (
    Document,
    describes_data,
    holds_records,
    place_in,
    read_documents,
    uncompressed_name,
)
from datajoust.data.labels import class_name
from datajoust.data.text import Malformed, faults_in, storable, why_not_text
from datajoust.prepare.options import Options
from datajoust.prepare.sources.layouts import names_below

_SHARD_NUMBERS = re.compile(r"(?i)([ ._-]*(of|part|shard|chunk)?[ ._-]*\d+)+$")
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Found:
    file: str  # below SOURCE
    document: Document
    root: str  # the name of SOURCE

    @property
    def origin(self) -> str:
        return place_in(self.file, self.document.line)

    @property
    def source(self) -> str:
        """Its subfolder. Without one: its column `source`, the name of its shards, or that of SOURCE."""
        folder, is_below, _ = self.file.partition("/")
        if is_below or not holds_records(self.file):
            return _plain(folder if is_below else self.root)
        shards = _SHARD_NUMBERS.sub("", PurePosixPath(uncompressed_name(self.file)).stem)
        return self.value("source") or _plain(shards or self.root)

    def subgroup(self, column: str) -> str:
        return self.source if column.casefold() == "source" else self.value(column)

    def value(self, column: str) -> str:
        """Empty where it has none."""
        with faults_in(self.file, Refused):
            cell = self.document.cell(column)
            if isinstance(cell, dict | bytes):
                raise Malformed("header", f"column {quoted(column)} holds neither text nor numbers", self.document.line)
        if isinstance(cell, list):
            return json.dumps(list(map(str, cell)), ensure_ascii=False)
        cell = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
        return (
            "" if cell is None or cell != cell else _plain(str(cell).lower() if isinstance(cell, bool) else str(cell))
        )


def _plain(name: str) -> str:
    return class_name(storable(name))[:_LONGEST_NAME]


def find_documents(source: Path, options: Options, left_out: dict[str, str]) -> Iterator[Found]:
    """An unusable document is left out. A file that breaks off is refused, since nobody knows how much it lost."""
    if not source.exists():
        raise Refused(f"There is no folder or file {source}.")
    root, names = (source, names_below(source, left_out)) if source.is_dir() else (source.parent, [source.name])
    title = source.resolve().name if source.is_dir() else PurePosixPath(uncompressed_name(source.name)).stem
    for name in options.progress(names, f"Reading {len(names):,} files"):
        if reason := _why_not_read(root, name):
            left_out[place_in(name, None)] = reason
            continue
        try:
            with (root / name).open("rb") as file:
                for document in read_documents(name, file, options.column):
                    if isinstance(document, Malformed):
                        left_out[place_in(name, document.line)] = str(document)
                    else:
                        yield Found(name, document, title)
        except OSError as error:
            left_out[place_in(name, None)] = error.strerror or "cannot be read"
        except Malformed as fault:
            advice = "Name the column of text with --column" if fault.rule == "header" else "Replace the file"
            problem = f"{place_in(name, fault.line)}: {fault}"
            raise Refused(f"{problem}\n{advice}, or take the file out of {source}.") from None


def _why_not_read(root: Path, name: str) -> str | None:
    if not (root / name).is_file():
        return "not a regular file"
    if describes_data(name):
        return "it describes the data"
    cause = None if holds_records(name) else why_not_text(uncompressed_name(name))
    return cause and cause.partition(";")[0]
