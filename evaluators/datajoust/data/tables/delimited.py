"""Delimited text as spreadsheets, pandas and people write it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Literal

from datajoust.core.errors import listed
from datajoust.data.text import Malformed, unfenced

SEPARATORS = "\t;,| "  # the likeliest first: beside a tab or a semicolon, a comma is usually part of a cell
_NO_SEPARATOR = "\x1f"
HEADER_SEARCH_LINES = 100
HEADER_SEARCH_CHARACTERS = 2**18
MAX_CELLS = 8_000_000
_PADDING = " \t\u00a0\u200b\ufeff"
# A spreadsheet that expects another separator also starts a cell after a semicolon, a tab or a line break.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?='*+(?:"|[^\S\t\r\n])*+[=+\-@\uff1d\uff0b\uff0d\uff20])"""
_UNGUARDED = re.compile(rf"{_CELL_START}{_FORMULA}|^(?=[\t\r\n])")
_GUARDED = re.compile(rf"{_CELL_START}'{_FORMULA}")


@dataclass(slots=True)  # One that is frozen takes three times as long to make.
class Line:
    number: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def fold_heading(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def find_heading(
    headings: Sequence[str], names: Sequence[str], line: int | None = None, exact: bool = True
) -> int | None:
    """The column under the first of these names that there is. If `exact`, case and punctuation break a tie."""
    folded = list(map(fold_heading, headings))
    for name in names:
        for spellings, wanted in ((headings if exact else (), name), (folded, fold_heading(name))):
            same = [position for position, spelling in enumerate(spellings) if spelling == wanted != ""]
            if len(same) > 1:
                message = f"several columns have the same name ({listed(headings[one] for one in same)}); keep one"
                raise Malformed("header", message, line)
            if same:
                return same[0]
    return None


def separators_in(line: str) -> list[str]:
    """Those that may part this line's cells, the likeliest first. One that is quoted, or pads another, comes last."""
    bare = re.sub(r'"[^"]*"', "x", line).rstrip().lstrip(" ")
    bare = re.sub(r"(?<=[;,|])[ \t]+|(?<![ \t])[ \t]++(?=[;,|])", "", bare)
    found = [mark for mark in SEPARATORS if mark in line.strip(" \n")]
    return sorted(found, key=lambda mark: mark not in bare)


def split_lines(text: str, separator: str, *, strict: bool = False) -> Iterator[Line]:
    """The lines that hold something, without padding or empty cells at their end."""
    if text.count(separator) > MAX_CELLS:
        raise Malformed("too-large", f"the file has more than {MAX_CELLS:,} cells")
    source = io.StringIO(text)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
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
        if strict and "field limit" not in str(error):
            message = "a quotation mark here is unclear; put the whole cell in quotation marks, and double those within"
            raise Malformed("syntax", message, number) from None
        raise Malformed("syntax", f"this line cannot be read as CSV: {error}", number) from None


def _require_sound_quotes(record: str, separator: str, number: int) -> None:
    """A cell may span lines, but a stray quotation mark must not swallow the rows after it."""
    try:
        list(csv.reader(io.StringIO(record), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise Malformed("syntax", "a quotation mark opens here and is never closed", number) from None


class TextTable:
    """A table whose header is the first line that names the key column, under any separator."""

    def __init__(
        self,
        text: str,
        key_names: Sequence[str] = (),
        *,
        titles_are_narrower: bool = False,
        cells_are: Literal["words", "phrases", "sentences"] = "phrases",
    ) -> None:
        """`titles_are_narrower` is for tables of any values, whose first row may well hold the word `target`.

        Spaces part "words" even without a header, and never part "sentences". Those also keep their commas under a
        lone heading, and a quotation mark that would be lost from one is refused.
        """
        text = unfenced(text)
        self._text, self._is_prose = text, cells_are == "sentences"
        self.header: Line | None = None
        keys = {fold_heading(name) for name in key_names}
        opening = _opening(text)
        marks = separators_in(opening[0][1]) if opening else []
        self.separator = next((mark for mark in marks if mark != " " or cells_are == "words"), ",")
        for position, (number, line) in enumerate(opening if keys else []):
            found = self._as_header(line, keys, opening[position + 1 :])
            if found and not (titles_are_narrower and self.header and len(found[1]) <= len(self.header.cells)):
                self.separator, self.header = found[0], Line(number, found[1])
            elif self.header:  # Of adjacent lines that name the key, all but the last are titles.
                return

    def _as_header(self, line: str, keys: set[str], below: list[tuple[int, str]]) -> tuple[str, list[str]] | None:
        folded = fold_heading(line)
        for separator, cells in _readings(line) if any(key in folded for key in keys) else []:
            if not keys.intersection(map(fold_heading, cells)):
                continue
            if separator != " ":
                return _NO_SEPARATOR if self._is_prose and separator not in line else separator, cells
            if not self._is_prose and _heads_spaced(cells, keys, below):
                return separator, cells
        return None

    def column(self, names: Sequence[str]) -> int | None:
        """The column under the first of these names that the header has."""
        return find_heading(self.header.cells, names, self.header.number, exact=False) if self.header else None

    def cell(self, line: Line, column: int) -> str:
        """A cell under the header. In a line that is longer than the header, the columns may have slipped."""
        if self.header and len(line.cells) > len(self.header.cells):
            raise self.too_wide(line)
        return line.cell(column)

    def too_wide(self, line: Line) -> Malformed:
        advice = ""
        if self.separator == ",":
            is_number = any(one[-1:].isdigit() and other[:1].isdigit() for one, other in pairwise(line.cells))
            advice = f"; put {'a number with a decimal comma' if is_number else 'text with a comma'} in quotes"
        return Malformed("columns", f"this line has more cells than the header{advice}", line.number)

    def above_header(self) -> list[Line]:
        """Usually a title, but a sorted file has rows here, which the caller must not lose."""
        end = self.header.number if self.header else 0
        return [loose_line(number, line) for number, line in _opening(self._text) if number < end]

    def lines_above_header(self) -> list[Line]:
        """As `above_header`, but under the table's own separator."""
        opening = (pair for pair in _opening(self._text) if self.header and pair[0] < self.header.number)
        return [Line(number, dict(_readings(line)).get(self.separator, [line])) for number, line in opening]

    def body(self) -> Iterator[Line]:
        skipped = self.header.number if self.header else 0
        below = "".join(self._text.split("\n", skipped)[skipped:])
        header = [cell.casefold() for cell in self.header.cells] if self.header else []
        for line in split_lines("\n" * skipped + below, self.separator, strict=self._is_prose):
            # Files that were joined end to end repeat their header.
            if (
                not header
                or line.cells[0].casefold() != header[0]
                or [cell.casefold() for cell in line.cells] != header
            ):
                yield line


def _opening(text: str) -> list[tuple[int, str]]:
    """The first lines that hold something, with their numbers."""
    lines = enumerate(io.StringIO(text[:HEADER_SEARCH_CHARACTERS]), 1)
    filled = ((number, line) for number, line in lines if line.strip(SEPARATORS + "\n"))
    return list(islice(filled, HEADER_SEARCH_LINES))


def loose_line(number: int, text: str) -> Line:
    """A line outside the table, with its cells under every separator that it might have."""
    return Line(number, [cell for _, cells in _readings(text) for cell in cells])


def _readings(line: str) -> list[tuple[str, list[str]]]:
    """The line's cells under each separator it holds, and last as a single cell."""
    separators = separators_in(line)
    readings = []
    for separator in separators if "," in separators else [*separators, ","]:
        with suppress(Malformed):
            readings += [(separator, found.cells) for found in split_lines(line, separator)]
    return readings


def _heads_spaced(cells: list[str], keys: set[str], below: list[tuple[int, str]]) -> bool:
    """A space also separates the words of a title. The lines below tell `id label` from `ID list`."""
    if any(" " not in line.strip() or set(line) & set(",;\t") for _, line in below):
        return False
    return fold_heading(cells[0]) in keys or (bool(below) and all(len(line.split()) == len(cells) for _, line in below))


def write_table(header: Sequence[str], rows: Sequence[Sequence[object]], separator: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    return text.getvalue().encode()


def write_spreadsheet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """For a person to open: no text in it runs as a formula, and a mark tells Excel that it is UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def guarded(cell: str) -> str:
    """With the apostrophe that keeps a spreadsheet from running its text as a formula."""
    return _UNGUARDED.sub(r"\g<0>'", cell)


def unguarded(cell: str) -> str:
    return _GUARDED.sub(r"\1", cell) if "'" in cell else cell
