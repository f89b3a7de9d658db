"""A table of the user's own columns: as text, and as numbers with decimal points or commas and missing values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from datajoust.arrays import Floats
from datajoust.core.errors import listed, quoted, suggestion
from datajoust.data.labels import joined_flags
from datajoust.data.tables.delimited import MAX_CELLS, TextTable, find_heading, guarded, unguarded, write_table
from datajoust.data.text import Malformed

_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>", "none", "?", "-", "--", ".", "\u2013", "\u2014"})
_NUMBER = re.compile(r"[+-](\d++\.?\d*+|\.\d++)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
LARGEST = 1e30
_PLAINLY = "save the table with commas between cells, decimal points and no grouping"
_SPACES = " \u00a0\u202f'\u2019"
_STYLES = {
    mark: re.compile(
        rf"[+\-\u2212]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_TO_PLAIN = {
    mark: str.maketrans({mark: ".", "\u2212": "-"} | dict.fromkeys(other + _SPACES)) for mark, other in (".,", ",.")
}


def is_missing(cell: str) -> bool:
    return cell.casefold() in _NO_VALUE


def require_heading(headings: Sequence[str], names: Sequence[str], line: int | None = None) -> int:
    if (position := find_heading(headings, names, line)) is None:
        raise Malformed("header", f"there is no column {quoted(names[0])}; {suggestion(names[0], headings)}", line)
    return position


def several_headings(headings: Sequence[str], asked: str) -> list[str]:
    """Those that `A,B,C` or `FIRST:LAST` names. There are none where it names one column."""
    if find_heading(headings, [asked]) is not None or not re.search("[,:]", asked):
        return []
    found: list[str] = []
    for part in asked.split(","):
        ends = [part] if find_heading(headings, [part]) is not None else part.split(":", 1)
        positions = [require_heading(headings, [end.strip()]) for end in ends]
        found += headings[min(positions) : max(positions) + 1]
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class ColumnTable:
    headings: list[str]
    header_line: int
    lines: list[int]  # of each row
    columns: list[list[str]]
    separator: str = ","

    def column(self, *names: str) -> list[str]:
        return self.columns[require_heading(self.headings, names, self.header_line)]

    def labels(self, names: Sequence[str], flags: Sequence[str] = ()) -> list[str]:
        """The column under the first of these names or else, joined as `a|b`, the columns of 0 and 1 under `flags`."""
        if self.has(*names) or not any(map(self.has, flags)):
            return self.column(*names)
        rows = zip(*map(self.column, flags), strict=True)
        return [joined_flags(flags, cells, line) for cells, line in zip(rows, self.lines, strict=True)]

    def has(self, *names: str) -> bool:
        return find_heading(self.headings, names, self.header_line) is not None


def read_table(
    text: str,
    key_names: Sequence[str],
    max_rows: int | None = None,
    *,
    verbatim: bool = False,
    faults: list[Malformed] | None = None,
) -> ColumnTable:
    """The table under the line that names a key column. Reading stops after `max_rows`.

    A cell stays text, and loses only its padding and, unless `verbatim`, the apostrophes that `write_safe_table` adds.
    Given `faults`, a line with too many cells is noted there and left out, instead of ending the reading.
    """
    plain = str if verbatim else unguarded
    table = TextTable(text, key_names, titles_are_narrower=True)
    if table.header is None:
        found = next(table.body(), None)
        among = f"; the first line has {listed(found.cells)}" if found else ""
        raise Malformed("header", f"no line names a column {quoted(key_names[0])}{among}", found.number if found else 1)
    width = len(table.header.cells)
    for above in table.lines_above_header():
        if len(above.cells) >= max(width, 3):
            message = f"no line names a column {quoted(key_names[0])} until line {table.header.number}"
            raise Malformed("header", f"{message}, and this row stands above that; put the header first", above.number)
    lines: list[int] = []
    columns: list[list[str]] = [[] for _ in range(width)]
    for line in islice(table.body(), max_rows):
        if len(line.cells) > width:
            if faults is None:
                raise table.too_wide(line)
            faults.append(table.too_wide(line))
            continue
        if len(lines) * width > MAX_CELLS:
            raise Malformed("too-large", f"the file has more than {MAX_CELLS:,} cells")
        lines.append(line.number)
        for cells, cell in zip(columns, line.cells + [""] * (width - len(line.cells)), strict=True):
            cells.append(plain(cell))
    return ColumnTable(list(map(plain, table.header.cells)), table.header.number, lines, columns, table.separator)


def write_safe_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> bytes:
    """No cell of it runs as a formula in a spreadsheet. Its numbers come as text, and stay numbers there."""
    header, *body = (
        [cell if _NUMBER.fullmatch(cell) else guarded(cell) for cell in map(str.strip, row)]
        for row in (headings, *rows)
    )
    return write_table(header, body)


def is_number(cell: str) -> bool:
    return any(style.fullmatch(cell) for style in _STYLES.values())


def _marks(cells: Iterable[str]) -> list[str]:
    """The decimal marks under which every one of these cells is a number."""
    present = [cell for cell in set(cells) if not is_missing(cell)]
    return [mark for mark, style in _STYLES.items() if all(map(style.fullmatch, present))]


def read_numbers(columns: Mapping[str, Sequence[str]], lines: Sequence[int], separator: str = ",") -> dict[str, Floats]:
    """NaN where a value is missing. Where a column leaves the decimal mark open, the others settle it."""
    possible = {name: _marks(cells) for name, cells in columns.items()}
    settled = {marks[0] for marks in possible.values() if len(marks) == 1}
    # Spreadsheets that put semicolons between cells also group thousands with points.
    doubtful = re.compile("[.,]" if separator == ";" else ",")
    found: dict[str, Floats] = {}
    for name, cells in columns.items():
        if not (marks := possible[name]):
            raise _not_numbers(name, cells, lines)
        if len(marks) > 1 and len(settled) == 1:
            marks = list(settled)
        unclear = (row for row, cell in enumerate(cells) if doubtful.search(cell) and not is_missing(cell))
        if len(marks) > 1 and (row := next(unclear, None)) is not None:
            message = f"{quoted(cells[row])} in column {quoted(name)} may or may not group thousands"
            raise Malformed("ambiguous-number", f"{message}; {_PLAINLY}", lines[row])
        plain = _TO_PLAIN[marks[0]]
        numbers = {cell: np.nan if is_missing(cell) else float(cell.translate(plain)) for cell in set(cells)}
        found[name] = np.array([numbers[cell] for cell in cells], dtype=np.float64)
        require_moderate(name, found[name], lines)
    return found


def require_moderate(name: str, numbers: Floats, lines: Sequence[int]) -> None:
    if len(rows := np.flatnonzero(np.abs(numbers) > LARGEST)):
        raise Malformed("not-a-number", f"column {quoted(name)} has a value beyond {LARGEST:g}", lines[rows[0]])


def _not_numbers(name: str, cells: Sequence[str], lines: Sequence[int]) -> Malformed:
    for cell, line in zip(cells, lines, strict=True):
        if not is_missing(cell) and not is_number(cell):
            return Malformed("not-a-number", f"column {quoted(name)} holds numbers, and {quoted(cell)} is none", line)
    row = next(n for n, cell in enumerate(cells) if _marks([cell]) == [","])
    message = f"column {quoted(name)} mixes decimal points with decimal commas, as in {quoted(cells[row])}"
    return Malformed("ambiguous-number", message, lines[row])


def is_vector(cell: str) -> bool:
    return bool(re.fullmatch(r"\[[\d\s.,eE+-]+\]", cell))


def read_vectors(name: str, cells: Sequence[str], lines: Sequence[int], width: int | None = None) -> Floats:
    """Cells such as `[0.1, 0.2]`, which is how pandas writes an embedding."""
    vectors = []
    for cell, line in zip(cells, lines, strict=True):
        vector = np.zeros(0)
        with suppress(ValueError):
            if is_vector(cell):
                # One separator throughout, so that `[0,5 1,6]` and `[0,5, 1,6]` are not four numbers.
                parts = re.split(r",\s" if ", " in cell else "," if "," in cell else r"\s+", cell[1:-1].strip(" ,\n"))
                vector = np.array(parts, dtype=np.float64)
        width = width or len(vector)
        if not width or len(vector) != width or np.abs(vector).max() > LARGEST:
            message = f"column {quoted(name)} needs a list of {width or 'some'} numbers in brackets, not {quoted(cell)}"
            raise Malformed("not-a-number", message, line)
        vectors.append(vector.astype(np.float32))
    return np.array(vectors)
