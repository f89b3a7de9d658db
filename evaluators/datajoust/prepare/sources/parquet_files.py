"""An organizer's Parquet file, with the names that Hugging Face's `ClassLabel` gives to numbers."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datajoust.arrays import Floats
from datajoust.core.errors import Refused, listed, printable, quoted
from datajoust.data.folder_names import is_split_flag, is_split_heading, splits_among
from datajoust.data.labels import distinct_names
from datajoust.data.located_yaml import parse_yaml
from datajoust.data.rows import LABEL_COLUMNS
from datajoust.data.tables.columns import LARGEST, require_heading, require_moderate
from datajoust.data.tables.delimited import find_heading
from datajoust.data.tables.parquet import ParquetTable
from datajoust.data.text import Malformed, decode, faults_in
from datajoust.prepare.embedders.columns import Kind
from datajoust.prepare.embedders.disk_vectors import on_disk
from datajoust.prepare.sources.table_files import Ignored, TableFile

_BATCH_ROWS = 1024
_FOLDERS_UP = 3  # to a README, as from `default/train/0000.parquet`
_LARGEST_CARD = 2**20


class ParquetFile(ParquetTable, TableFile):
    unit = "row"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.lines = range(1, self.count + 1)
        self.features: dict[str, Any] = {}
        with suppress(KeyError, TypeError, ValueError, RecursionError):
            self.features = dict(json.loads(self.schema.metadata[b"huggingface"])["info"]["features"])
        if not self.features:
            self.features = {name: {"names": names} for name, names in _class_names_beside(path).items()}

    def named(self, heading: str) -> str:
        return self.headings[require_heading(self.headings, [heading])]

    def feature(self, heading: str) -> dict[str, Any]:
        """Of a list, that of its items."""
        found = self.features.get(heading)
        found = found[0] if isinstance(found, list) and found else found
        found = found.get("feature", found) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    def class_names(self, heading: str) -> list[str]:
        names = self.feature(heading).get("names")
        return distinct_names(list(map(str, names))) if isinstance(names, list) else []

    def label_heading(self, asked: str | None) -> str | None:
        """The one asked for, one of the usual names, or the only `ClassLabel`."""
        if asked:
            return self.named(asked)
        if (position := find_heading(self.headings, LABEL_COLUMNS)) is not None:
            return self.headings[position]
        if len(found := list(filter(self.class_names, self.headings))) > 1:
            raise Refused(f"Any of {listed(found)} might hold the labels. Name one with --label.")
        return found[0] if found else None

    def labels(self, heading: str) -> list[str]:
        """Of all rows. A list is written in brackets. A null, NaN and a `ClassLabel` of -1 are empty."""
        names = self.class_names(heading)

        def text(value: Any) -> str:
            if isinstance(value, list):
                return json.dumps(list(map(text, value)), ensure_ascii=False)
            if value is None or value != value:
                return ""
            if isinstance(value, dict | bytes):
                raise Malformed("header", f"column {quoted(heading)} holds neither text nor numbers")
            value = int(value) if isinstance(value, float) and value.is_integer() else value
            if names and type(value) is int:
                if not -1 <= value < len(names):
                    message = f"column {quoted(heading)} has names for {len(names):,} classes, and holds {value}"
                    raise Malformed("unknown-label", message)
                return names[value] if value >= 0 else ""
            return str(value).lower() if isinstance(value, bool) else str(value).strip()

        return [text(value) for batch in self.batches(heading, 4096) for value in batch.to_pylist()]

    def may_name_splits(self, heading: str) -> bool:
        is_named = is_split_heading(heading) or is_split_flag(heading) or bool(self.class_names(heading))
        return self.is_plain(heading) and ("string" in str(self.type_of(heading)) or is_named)

    def splits(self, label: str | None) -> list[str] | None:
        headings = (one for one in self.headings if one != label and self.may_name_splits(one))
        return splits_among((heading, self.labels(heading)) for heading in headings)

    def _kept(self, heading: str) -> pa.ChunkedArray:
        return self.column(heading).take(np.array(self.lines, dtype=np.intp) - 1)

    def _holds_numbers(self, heading: str) -> bool:
        return _is_numeric(self.type_of(heading)) and not self.class_names(heading)

    def texts(self, heading: str) -> list[str]:
        if pa.types.is_nested(self.type_of(heading)) or self.class_names(heading):
            cells = self.labels(heading)
            return [cells[line - 1] for line in self.lines]
        if pa.types.is_floating((column := self._kept(heading)).type):  # Among numbers, NaN is no word.
            column = pc.if_else(pc.is_nan(column), None, column)
        return [cell.strip() for cell in column.cast(pa.large_string()).fill_null("").to_pylist()]

    def kind(self, heading: str) -> Kind | Ignored:
        stored = self.type_of(heading)
        if self._holds_numbers(heading):
            return "number"
        if self.class_names(heading) and not pa.types.is_nested(stored):
            return "category"
        if isinstance(stored, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and _is_numeric(stored.value_type):
            return "vector"
        if pa.types.is_temporal(stored):
            return Ignored("dates")
        return super().kind(heading) if self.is_plain(heading) else Ignored("neither numbers nor text")

    def numbers(self, headings: Sequence[str]) -> dict[str, Floats]:
        found = super().numbers([heading for heading in headings if not self._holds_numbers(heading)])
        for heading in filter(self._holds_numbers, headings):
            found[heading] = self._kept(heading).cast(pa.float64(), safe=False).to_numpy()
            require_moderate(heading, found[heading], self.lines)
        return found

    def vectors(self, heading: str, scratch: Path) -> Floats:
        if not pa.types.is_nested(self.type_of(heading)):
            return super().vectors(heading, scratch)
        cells, width = (cell for batch in self.batches(heading, _BATCH_ROWS) for cell in batch), 0
        with scratch.open("wb") as target:
            for line, cell in compress(enumerate(cells, 1), np.isin(np.arange(1, self.count + 1), self.lines)):
                vector = cell.values.to_numpy(zero_copy_only=False) if cell.is_valid else np.zeros(0)
                width = width or len(vector)
                if not width or len(vector) != width or not np.abs(vector.astype(np.float64)).max() <= LARGEST:
                    message = f"column {quoted(heading)} needs a list of {width or 'some'} finite numbers in every row"
                    raise Malformed("not-a-number", message, line)
                target.write(vector.astype(np.float32).tobytes())
        return on_disk(scratch, len(self.lines))


def _is_numeric(stored: pa.DataType) -> bool:
    return bool(pa.types.is_integer(stored) or pa.types.is_floating(stored) or pa.types.is_decimal(stored))


@contextmanager
def as_refusal(name: str) -> Iterator[None]:
    try:
        with faults_in(name, Refused):
            yield
    except (pa.ArrowException, UnicodeError) as error:
        cause = f"{printable(str(error))} It may be cut short, or a pointer that Git LFS has not fetched."
        raise Refused(f"{printable(name)} cannot be read as a Parquet table: {cause}") from None


def _class_names_beside(shard: Path) -> dict[str, list[str]]:
    """From the README of a Hugging Face dataset, by column, where all its configurations agree."""
    cards = (folder / "README.md" for folder in shard.absolute().parents[:_FOLDERS_UP])
    found: dict[str, set[tuple[str, ...]]] = {}
    with suppress(StopIteration, OSError, Malformed, LookupError, TypeError):
        with next(filter(Path.is_file, cards)).open("rb") as file:
            front = re.findall(r"(?s)\A\s*---\n(.*?)\n---", decode(file.read(_LARGEST_CARD)))[0]
        info = parse_yaml(front).data["dataset_info"]
        for configuration in info if isinstance(info, list) else [info]:
            for feature in configuration["features"]:
                with suppress(LookupError, TypeError):
                    names = _in_order(feature["dtype"]["class_label"]["names"])
                    found.setdefault(feature["name"], set()).add(names)
    return {column: list(lists.pop()) for column, lists in found.items() if len(lists) == 1}


def _in_order(names: Any) -> tuple[str, ...]:
    return tuple(names if isinstance(names, list) else (names[str(number)] for number in range(len(names))))
