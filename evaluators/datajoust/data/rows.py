"""A challenge's data: a table of ids and labels, and beside it one vector for each row."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints, Labels, blocks, rows_per_block
from datajoust.core.errors import InvalidChallenge, Problem, Refused, listed
from datajoust.data.files import Files
from datajoust.data.labels import BadLabels, class_numbers
from datajoust.data.media.zips import Media, MediaArchive
from datajoust.data.raw import Documents, Raw, as_raw, open_array
from datajoust.data.tables.columns import require_heading
from datajoust.data.tables.delimited import TextTable, fold_heading, write_table
from datajoust.data.tables.parquet import ParquetTable, is_parquet
from datajoust.data.tables.plain import plain_columns
from datajoust.data.text import Malformed, decode, faults_in

ID_COLUMNS = ("id", "ImageID", "clip_id", "ids", "uid")
LABEL_COLUMNS = ("label", "labels", "class", "target")
COLUMNS = {"id": ID_COLUMNS, "label": LABEL_COLUMNS, "group": ("group",)}
MOST_ROWS = 500_000  # in a selection
TEST_SETS = ("dev", "public", "private", "test")  # the keys of a task whose rows are scored on


T = TypeVar("T")


class RowFileNames(Hashable, Protocol):
    @property
    def rows(self) -> str: ...
    @property
    def vectors(self) -> str: ...
    @property
    def media(self) -> str | None: ...
    @property
    def raw(self) -> str | None: ...
    @property
    def offsets(self) -> str | None: ...


class RowSet:
    """The rows of one split, opened on first use and then kept."""

    def __init__(self, files: Files, names: RowFileNames) -> None:
        self._files = files
        self.names = names
        self._labels: dict[Hashable, Labels] = {}

    def _read(self, name: str, reader: Callable[..., T], **options: bool) -> T:
        with faults_in(name, InvalidChallenge):
            return reader(self._files.path(name), **options)

    @cached_property
    def table(self) -> pa.Table:
        """`id`, and any `label` and `group`. Scoring reads no more of the file."""
        return self._read(self.names.rows, read_rows, parquet=is_parquet(self.names.rows))

    @cached_property
    def columns(self) -> pa.Table:
        """Those and all the file's other columns, as text. They are as hidden as the file is."""
        return self._read(self.names.rows, read_rows, parquet=is_parquet(self.names.rows), whole=True)

    def column(self, heading: str) -> list[str]:
        """One of those, under its heading in any letter case."""
        with faults_in(self.names.rows, InvalidChallenge):
            return list(self.columns.column(require_heading(self.columns.column_names, [heading])).to_pylist())

    @cached_property
    def vectors(self) -> Floats:
        if len(vectors := self.open_vectors()) != len(self):
            message = f"there are {len(vectors):,} vectors for the {len(self):,} rows of {self.names.rows}"
            raise InvalidChallenge(Problem("row-count", message, self.names.vectors))
        return vectors

    def open_vectors(self) -> Floats:
        """A new mapping of the vectors, whether or not they match the table."""
        return self._read(self.names.vectors, open_vectors)

    def vector_blocks(self) -> Iterator[Floats]:
        """One pass over the vectors. Each block has a mapping of its own, so pages that were read are let go."""
        whole = self.open_vectors()
        for block in blocks(max(1, len(whole)), rows_per_block(whole)):
            yield self.open_vectors()[block]

    @cached_property
    def raw(self) -> Raw | None:
        """The decoded images, recordings or documents, where the set has them."""
        if not (name := self.names.raw):
            return None
        offsets = self._read(self.names.offsets, open_array) if self.names.offsets else None
        if len(raw := self._read(name, lambda path: as_raw(open_array(path), offsets))) != len(self):
            message = f"there are {len(raw):,} raw rows for the {len(self):,} rows of {self.names.rows}"
            raise InvalidChallenge(Problem("row-count", message, name))
        return raw

    @property
    def documents(self) -> Documents:
        if not isinstance(self.raw, Documents):
            raise InvalidChallenge(Problem("raw", "these rows need documents, in `raw` and `offsets`", self.names.rows))
        return self.raw

    @cached_property
    def media_archive(self) -> MediaArchive | None:
        return self._read(self.names.media, MediaArchive) if self.names.media else None

    def media(self, row_id: str) -> Media | None:
        """A row's thumbnail or clip, as a suffix such as `.png` and at most 4 MB. None where it has none."""
        return self.media_archive.get(row_id) if self.media_archive else None

    def __len__(self) -> int:
        return int(self.table.num_rows)

    @property
    def has_labels(self) -> bool:
        return "label" in self.table.column_names

    @property
    def groups(self) -> Ints | None:
        """Each row's group, numbered from 0. A row without one is a group by itself."""
        if "group" not in self.table.column_names:
            return None
        numbers: dict[str | int, int] = {}
        names = self.table["group"].to_pylist()
        return np.array([numbers.setdefault(name or row, len(numbers)) for row, name in enumerate(names)])

    def ids(self, rows: Ints) -> list[str]:
        return list(self.table["id"].take(rows).to_pylist())

    def labels(self, classes: Sequence[str]) -> Ints:
        """Each row's class, as its position in `classes`."""
        return self.parsed_labels(("classification", *classes), partial(class_numbers, classes))

    def parsed_labels(self, key: Hashable, parse: Callable[[Sequence[str]], Labels]) -> Labels:
        """The `label` column as `parse` reads it, which is kept under this key."""
        return self.kept_labels(key, lambda: self._parsed(parse))

    def kept_labels(self, key: Hashable, read: Callable[[], Labels]) -> Labels:
        return self._labels[key] if key in self._labels else self._labels.setdefault(key, read())

    def _parsed(self, parse: Callable[[Sequence[str]], Labels]) -> Labels:
        if not self.has_labels:
            raise InvalidChallenge(Problem("header", 'there is no "label" column', self.names.rows))
        encoded = self.table["label"].combine_chunks().dictionary_encode()
        try:
            distinct = parse(encoded.dictionary.to_pylist())
        except BadLabels as error:
            raise InvalidChallenge(Problem("unknown-label", str(error), self.names.rows)) from None
        return distinct.take(np.asarray(encoded.indices, dtype=np.intp), axis=0)

    def find(self, ids: Sequence[str]) -> dict[str, int]:
        """The row number of each of these ids that the set holds."""
        return self.matches(self.table["id"], ids)

    def find_in_any_case(self, ids: Sequence[str]) -> dict[str, int]:
        """As `find`, keyed by the id in lower case."""
        return self.matches(pc.utf8_lower(self.table["id"]), [one.lower() for one in ids])

    @staticmethod
    def matches(column: pa.ChunkedArray, ids: Sequence[str]) -> dict[str, int]:
        """As `find`, in any column with a cell for each row."""
        # Hashing the few wanted ids and streaming the many past them needs no index in memory.
        rows = pc.indices_nonzero(pc.is_in(column, value_set=pa.array(ids, pa.string())))
        return dict(zip(column.take(rows).to_pylist(), rows.to_pylist(), strict=True))


def read_rows(path: Path, *, parquet: bool, whole: bool = False) -> pa.Table:
    """The `id` column and, where they are there, `label` and `group`, all as text.

    With `whole`, also the other columns that hold text or numbers, under their own headings.
    """
    table = pa.table(_read_parquet(path, whole) if parquet else _read_text(path, whole))
    if table.num_rows == 0:
        raise Malformed("no-rows", "the file has no rows")
    return table


def _chosen(headings: Sequence[str], find: Callable[[Sequence[str]], int | None], whole: bool) -> dict[str, int]:
    """The position of each column to read."""
    chosen = {key: position for key, names in COLUMNS.items() if (position := find(names)) is not None}
    if "id" not in chosen:
        raise Malformed("header", f'there is no "id" column{f" among {listed(headings)}" if headings else ""}')
    for position, heading in enumerate(headings if whole else ()):
        if heading and position not in chosen.values():
            chosen.setdefault(heading, position)
    return chosen


def _read_parquet(path: Path, whole: bool) -> dict[str, pa.ChunkedArray]:
    try:
        headings = (table := ParquetTable(path)).headings
        folded = {fold_heading(name): position for position, name in enumerate(headings)}

        def find(names: Sequence[str]) -> int | None:
            return next((folded[name] for name in map(fold_heading, names) if name in folded), None)

        chosen = {key: headings[position] for key, position in _chosen(headings, find, whole).items()}
        return {key: table.strings(name) for key, name in chosen.items() if key in COLUMNS or table.is_plain(name)}
    except (pa.ArrowException, OSError) as error:
        raise Malformed("file-type", f"this cannot be read as Parquet: {error}") from None


def _read_text(path: Path, whole: bool) -> dict[str, pa.Array]:
    table = TextTable(text := decode(path.read_bytes()), ID_COLUMNS)
    positions = _chosen(table.header.cells if table.header else [], table.column, whole)
    if plain := plain_columns(text, table, positions):
        return plain
    columns: dict[str, list[str]] = {name: [] for name in positions}
    for line in table.body():
        for name, position in positions.items():
            columns[name].append(table.cell(line, position))
    return {name: pa.array(cells, pa.string()) for name, cells in columns.items()}


def open_vectors(path: Path) -> Floats:
    vectors = open_array(path)
    if vectors.ndim != 2 or vectors.dtype.kind not in "fiu" or not vectors.shape[1]:
        found = f"{vectors.dtype} of shape {vectors.shape}"
        raise Malformed("vectors", f"expected numbers of shape (rows, dimensions), but this is {found}")
    return vectors


def encode_rows(
    name: str,
    ids: Sequence[str],
    labels: Sequence[str] | None = None,
    others: Mapping[str, Sequence[str]] | None = None,
) -> bytes:
    columns = {"id": ids, **({} if labels is None else {"label": labels}), **(others or {})}
    if not is_parquet(name):
        return write_table(list(columns), list(zip(*columns.values(), strict=True)))
    pq.write_table(pa.table(columns), buffer := pa.BufferOutputStream())
    return bytes(buffer.getvalue())


def write_rows(
    path: Path,
    ids: Sequence[str],
    labels: Sequence[str] | None = None,
    others: Mapping[str, Sequence[str]] | None = None,
) -> None:
    path.write_bytes(encode_rows(path.name, ids, labels, others))


def write_vectors(target: Path, count: int, batches: Iterator[NDArray[Any]]) -> None:
    """Stream batches into one .npy file, holding a single batch in memory."""
    first = next(batches)
    header = np.lib.format.header_data_from_array_1_0(np.ascontiguousarray(first))
    with target.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header | {"shape": (count, *first.shape[1:])})
        first.tofile(file)
        for batch in batches:
            if batch.shape[1] != first.shape[1]:
                raise Refused(f"The vectors differ in length: {first.shape[1]} and {batch.shape[1]}.")
            batch.astype(first.dtype, copy=False).tofile(file)
