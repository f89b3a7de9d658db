"""Delimited text as spreadsheets, pandas and people write it."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from datajoust.errors import listed
from datajoust.formats.text import Malformed

SEPARATORS = ",;\t| "
HEADER_SEARCH_LINES = 100
_PADDING = " \t\u00a0\u200b\ufeff"


@dataclass(frozen=True)
class Line:
    number: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def fold_heading(text: str) -> str:
    return "".join(char for char in text.casefold() if char.isalnum())


def split_lines(text: str, separator: str) -> Iterator[Line]:
    """The lines that hold something, without padding or empty cells at their end."""
    source = io.StringIO(text)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    number, start = 1, 0
    try:
        for raw in reader:
            if any(raw):
                if reader.line_num > number:
                    _require_sound_quotes(text[start : source.tell()], separator, number)
                cells = [cell.strip(_PADDING) for cell in raw]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield Line(number, cells)
            number, start = reader.line_num + 1, source.tell()
    except csv.Error as error:
        raise Malformed("syntax", f"this line cannot be read as CSV: {error}", number) from None


def _require_sound_quotes(record: str, separator: str, number: int) -> None:
    """A cell may span lines, but a stray quotation mark must not swallow the rows after it."""
    try:
        list(csv.reader(io.StringIO(record), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise Malformed("syntax", "a quotation mark opens here and is never closed", number) from None


class TextTable:
    """A table whose header is the first line that names the key column, under any separator."""

    def __init__(self, text: str, key_names: Sequence[str]) -> None:
        self._text = text
        self.header: Line | None = None
        self.separator = ","
        keys = {fold_heading(name) for name in key_names}
        opening = list(islice(_filled_lines(text), HEADER_SEARCH_LINES))
        for number, line in opening:
            for separator, cells in _readings(line):
                # A space also separates the words of a title, so there the key must come first.
                candidates = cells[:1] if separator == " " else cells
                if keys.intersection(map(fold_heading, candidates)) and _fits(separator, opening, number):
                    self.header, self.separator = Line(number, cells), separator
                    return
        if opening:
            self.separator = next((mark for mark in "\t;,|" if mark in opening[0][1]), ",")

    def column(self, names: Sequence[str]) -> int | None:
        """The column under the first of these names that the header has."""
        if self.header is None:
            return None
        headings = [fold_heading(cell) for cell in self.header.cells]
        for name in map(fold_heading, names):
            if headings.count(name) > 1:
                same = [cell for cell in self.header.cells if fold_heading(cell) == name]
                message = f"several columns have the same name ({listed(same)}); keep one"
                raise Malformed("header", message, self.header.number)
            if name in headings:
                return headings.index(name)
        return None

    def cell(self, line: Line, column: int) -> str:
        """A cell under the header. In a line that is longer than the header, the columns may have slipped."""
        if self.header and len(line.cells) > len(self.header.cells):
            raise Malformed("columns", "this line has more cells than the header", line.number)
        return line.cell(column)

    def above_header(self) -> list[Line]:
        """Usually a title, but a sorted file has rows here, which the caller must not lose."""
        end = self.header.number if self.header else 0
        opening = islice(_filled_lines(self._text), HEADER_SEARCH_LINES)
        readings = ((number, _readings(line)) for number, line in opening if number < end)
        return [Line(number, [cell for _, cells in ways for cell in cells]) for number, ways in readings]

    def body(self) -> Iterator[Line]:
        skipped = self.header.number if self.header else 0
        below = "".join(self._text.split("\n", skipped)[skipped:])
        for line in split_lines("\n" * skipped + below, self.separator):
            # Files that were joined end to end repeat their header.
            if self.header is None or line.cells != self.header.cells:
                yield line


def _filled_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(io.StringIO(text), 1) if line.strip(SEPARATORS + "\n"))


def _readings(line: str) -> list[tuple[str, list[str]]]:
    """The line's cells under each separator it holds, and last as a single cell."""
    separators = [mark for mark in SEPARATORS if mark in line.strip(" \n")]
    readings = []
    for separator in separators if "," in separators else [*separators, ","]:
        try:
            readings += [(separator, found.cells) for found in split_lines(line, separator)]
        except Malformed:
            continue
    return readings


def _fits(separator: str, opening: list[tuple[int, str]], header_number: int) -> bool:
    """Whether the lines below use the separator too, which tells `id label` from the title `ID list`."""
    below = [line for number, line in opening if number > header_number]
    return separator != " " or all(" " in line.strip() and not set(line) & set(",;\t") for line in below)


def write_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue().encode()
