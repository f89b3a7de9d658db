"""One table from one file or several: shards, or a file for each split."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain, count, pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from datajoust.arrays import Floats, blocks, rows_per_block
from datajoust.core.errors import Refused, listed, printable, quoted
from datajoust.data.folder_names import TRAIN, splits_in, splits_of
from datajoust.data.labels import joined_flags
from datajoust.data.rows import LABEL_COLUMNS
from datajoust.data.tables.columns import require_heading, several_headings
from datajoust.data.tables.delimited import find_heading
from datajoust.data.tables.parquet import is_parquet
from datajoust.data.text import Malformed
from datajoust.prepare.embedders.columns import Kind
from datajoust.prepare.embedders.disk_vectors import on_disk
from datajoust.prepare.sources.labelled import SourceRows
from datajoust.prepare.sources.layouts import is_division, names_below, require_one_dataset, splits_by_paths
from datajoust.prepare.sources.parquet_files import ParquetFile, as_refusal
from datajoust.prepare.sources.table_files import CsvFile, Ignored, TableFile, counts_rows, kind_of, read_csv

T = TypeVar("T")
_ADVICE = {
    "header": "Name the column of labels with --label.",
    "too-large": "Save it as Parquet, which has no such limit.",
    "not-a-number": "Correct it, or name the column in --categories, --text or --ignore.",
}


def _lacks_labels(fault: Malformed) -> bool:
    return fault.rule == "header" and str(fault).startswith("no line names")


@contextmanager
def _faults_of(name: str) -> Iterator[None]:
    with as_refusal(name):
        try:
            yield
        except Malformed as fault:
            advice = _ADVICE.get(fault.rule, "") if fault.rule != "header" or _lacks_labels(fault) else ""
            raise Refused(f"{fault.in_file(name)}\n{advice}".strip()) from None


def _table_names(source: Path, left_out: dict[str, str]) -> list[str]:
    if source.is_file():
        return [source.name]
    if not source.is_dir():
        raise Refused(f"There is no folder or file {source}.")
    everything = names_below(source, left_out)
    found = [name for name in everything if is_parquet(name) or name.casefold().endswith((".csv", ".tsv"))]
    splits = splits_of(part for name in found for part in name.split("/"))
    named = [name for name in found if any(splits[part] for part in name.split("/"))]
    names = list(filter(is_parquet, named)) or named or found
    if TRAIN not in splits.values() and 0 < len(named) < len(found):
        others = listed(name for name in found if name not in named)
        advice = "Give one file, or name the training rows train."
        raise Refused(f"{source} holds {others} beside {listed(named)}. {advice}")
    if not names or (not named and len(names) > 1 and not all(map(is_parquet, names))):
        folders = "a folder of Parquet shards or of files such as train.csv and test.csv"
        raise Refused(f"{source} holds {listed(names) or 'no table'}. Give one CSV or Parquet file, or {folders}.")
    require_one_dataset(names)
    left_out |= {printable(name, 4096): f"not read beside {listed(names, 3)}" for name in found if name not in names}
    return names


def open_table(path: Path, label_names: Sequence[str]) -> TableFile:
    with path.open("rb") as file:
        opening = file.read(4)
    if opening == b"PK\x03\x04":
        raise Malformed("file-type", 'this is a workbook or a zip; save the table as "CSV UTF-8" or Parquet')
    return ParquetFile(path) if opening == b"PAR1" or is_parquet(path.name) else CsvFile(path, label_names)


class JoinedTable:
    """Columns are matched by their headings."""

    def __init__(self, source: Path, label: str | None) -> None:
        self.left_out: dict[str, str] = {}
        self._parts: dict[str, TableFile] = {}
        names, root = _table_names(source, self.left_out), source if source.is_dir() else source.parent
        self._splits = dict(zip(names, splits_by_paths(names), strict=True))
        for name in sorted(names, key=lambda name: self._splits[name] != TRAIN):
            with _faults_of(name):
                self._add(name, root / name, [label, re.split("[,:]", label)[0]] if label else LABEL_COLUMNS)
        self.name, first = next(iter(self._parts.items()))
        self.headings, self.class_names = first.headings, first.class_names
        spellings = {heading.casefold(): heading for heading in self.headings}
        for name, part in self._parts.items():
            if isinstance(part, CsvFile) and len(spellings) == len(self.headings) == len(part.headings):
                part.headings = [spellings.get(heading.casefold(), heading) for heading in part.headings]
            if odd := listed(sorted(set(part.headings) ^ set(self.headings))):
                raise Refused(f"{printable(name)} and {printable(self.name)} differ in the columns {odd}.")

    def _add(self, name: str, path: Path, label_names: Sequence[str]) -> None:
        """A test split may be published without its labels."""
        may_lack = bool(self._parts) and self._splits[name] not in ("", TRAIN)
        try:
            headings = (part := open_table(path, label_names)).headings
            if find_heading(headings, label_names) is not None or any(map(part.class_names, headings)) or not may_lack:
                self._parts[name] = part
                return
        except Malformed as fault:
            if not (may_lack and _lacks_labels(fault)):
                raise
            # A file that has none of the other headings lacks its header, and not its labels.
            read_csv(path, [*label_names, *next(iter(self._parts.values())).headings])
        self.left_out[printable(name, 4096)] = "it has no column of labels"

    def _of_each(self, read: Callable[[TableFile], T]) -> Iterator[T]:
        for name, part in self._parts.items():
            with _faults_of(name):
                yield read(part)

    def _spans(self) -> list[slice]:
        ends = accumulate((len(part.lines) for part in self._parts.values()), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    def heading(self, *names: str) -> str:
        """As the table spells the first of these that it has."""
        with _faults_of(self.name):
            return self.headings[require_heading(self.headings, names)]

    def several_headings(self, asked: str) -> list[str]:
        with _faults_of(self.name):
            return several_headings(self.headings, asked)

    def _joined_flags(self, headings: Sequence[str]) -> list[str]:
        def read(part: TableFile) -> list[str]:
            rows = zip(*map(part.texts, headings), strict=True)
            return [joined_flags(headings, cells, line) for cells, line in zip(rows, part.lines, strict=True)]

        return list(chain.from_iterable(self._of_each(read)))

    def rows(self, label: str, *others: str) -> SourceRows:
        """By one column of labels, or by several of 0 and 1."""
        places = [(name, f"{name}, {part.unit} {line}") for name, part in self._parts.items() for line in part.lines]
        labels = self._joined_flags([label, *others]) if others else self.texts(label)
        rows = SourceRows([place for _, place in places], labels, left_out=self.left_out)
        rows.separator, rows.objective = self._parts[self.name].separator, "multilabel" if others else rows.objective
        rows.splits, rows.declared = [self._splits[name] for name, _ in places], set(self.class_names(label))
        return rows

    def names_splits(self, heading: str) -> bool:
        """Whether this column says which rows are for training."""
        may_name = all(part.may_name_splits(heading) for part in self._parts.values())
        return may_name and is_division(splits_in(heading, self.texts(heading)) or ())

    def keep(self, rows: list[int]) -> None:
        """Forget the other rows."""
        for (name, part), span in zip(list(self._parts.items()), self._spans(), strict=True):
            part.keep([row - span.start for row in rows if span.start <= row < span.stop])
            if not part.lines and len(self._parts) > 1:
                del self._parts[name]

    def texts(self, heading: str) -> list[str]:
        return list(chain.from_iterable(self._of_each(lambda part: part.texts(heading))))

    def kind(self, heading: str) -> Kind | Ignored:
        if len(kinds := set(self._of_each(lambda part: part.kind(heading)))) == 1:
            return kinds.pop()
        with _faults_of(listed(self._parts, 3)):
            return kind_of(heading, self.texts(heading), [line for part in self._parts.values() for line in part.lines])

    def numbers(self, headings: Sequence[str]) -> dict[str, Floats]:
        found = list(self._of_each(lambda part: part.numbers(headings)))
        return {heading: np.concatenate([one.pop(heading) for one in found]) for heading in headings}

    def counts_rows(self, numbers: Floats) -> bool:
        parts = zip(self._parts.values(), self._spans(), strict=True)
        return any(counts_rows(numbers[span], part.lines) for part, span in parts)

    def vectors(self, heading: str, scratch: Path) -> Floats:
        scratches = (scratch.with_suffix(f".{number}") for number in count())
        found = list(self._of_each(lambda part: part.vectors(heading, next(scratches))))
        if len({vectors.shape[1] for vectors in found}) > 1:
            raise Refused(f"The lists in column {quoted(heading)} differ in length from file to file.")
        if len(found) == 1:
            return found[0]
        with scratch.open("wb") as file:
            for vectors in found:
                for block in blocks(len(vectors), rows_per_block(vectors)):
                    file.write(vectors[block].astype(np.float32).tobytes())
        return on_disk(scratch, sum(map(len, found)))
