"""A list of whole numbers, as people, spreadsheets, NumPy and pandas write one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice

from datajoust.errors import counted, listed, quoted
from datajoust.formats.labels import parse_number
from datajoust.formats.tables import Line, TextTable, split_lines
from datajoust.formats.text import Malformed

_GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Cell:
    line: int
    text: str
    key: str | None = None  # what the file says this number is for, where it says

    def whole_number(self, what: str, *, thousands_possible: bool) -> int:
        """`3.0` and `3e0` are 3. `what` names the number in a message."""
        if thousands_possible and _GROUPED_THOUSANDS.fullmatch(self.text):
            message = f"{what} is {quoted(self.text)}, which may or may not group thousands; write plain digits"
            raise Malformed("ambiguous-number", message, self.line)
        number = parse_number(self.text)
        if number is None or number.adjusted() > 15:
            raise Malformed("not-a-number", f"{what} must be a whole number, not {quoted(self.text)}", self.line)
        if number < 0:
            raise Malformed("negative-number", f"{what} cannot be negative, and is {self.text}", self.line)
        if number != number.to_integral_value():
            raise Malformed("fractional-number", f"{what} must be a whole number, and is {self.text}", self.line)
        return int(number)


def read_number_list(
    text: str, expected: int, headings: Sequence[str], key_headings: Sequence[str] = (), keys: Sequence[str] = ()
) -> list[Cell]:
    """The numbers of one line, one column, a bracketed list, or a table's column with one of these `headings`.

    Numbers may be labelled with `keys`: in a column with one of the `key_headings`, or in a header over one line.
    """
    limit = 2 * expected + 10_000
    if (bare := text.strip())[:1] + bare[-1:] in ("[]", "()"):
        lines = _lines(text.translate(str.maketrans("[]()", "    ")), "," if "," in text else " ", limit)
        return [Cell(line.number, cell) for line in lines for cell in line.cells]
    table = TextTable(text, headings)
    if table.header and (column := table.column(headings)) is not None:
        key = table.column(key_headings)
        return [
            Cell(line.number, table.cell(line, column), None if key is None else line.cell(key))
            for line in _bounded(list(islice(table.body(), limit + 1)), limit)
        ]
    if (labelled := _under_keys(text, keys)) is not None:
        return labelled
    body = _below_title(text)
    separator = next((mark for mark in "\t;,|" if mark in body), " ")
    return _from_grid(_lines(body, separator, limit), headings)


def _under_keys(text: str, keys: Sequence[str]) -> list[Cell] | None:
    """The line below a header of keys. Keys that are numbers make a header only if all of them are there."""
    table = TextTable(text, keys)
    lines = list(islice(table.body(), 2))
    if table.header is None or len(lines) != 1:
        return None
    named = [(column, key) for column, key in enumerate(table.header.cells) if column or key not in ("", "Unnamed: 0")]
    found = sorted(key for _, key in named)
    if all(parse_number(key) is not None for key in found) and (found != sorted(keys) or len(keys) < 2):
        return None
    return [Cell(lines[0].number, table.cell(lines[0], column), key) for column, key in named]


def _below_title(text: str) -> str:
    """The text with its opening lines of words blanked, so that line numbers stay."""
    lines = text.split("\n", 100)
    rest = list(
        dropwhile(lambda line: not re.search(r"\d", line) or re.search(r"[^\W\d_]{2}", line[:1000]), lines[:100])
    )
    return "\n" * (len(lines[:100]) - len(rest)) + "\n".join(rest + lines[100:]) if rest else text


def _lines(text: str, separator: str, limit: int) -> list[Line]:
    return _bounded(list(islice(split_lines(text, separator), limit + 1)), limit)


def _bounded(lines: list[Line], limit: int) -> list[Line]:
    if len(lines) > limit or sum(len(line.cells) for line in lines) > 10 * limit:
        raise Malformed("too-large", "the file holds far more numbers than the task has room for")
    return lines


def _from_grid(lines: list[Line], headings: Sequence[str]) -> list[Cell]:
    # pandas numbers unnamed columns and rows from 0, and leaves the corner between them empty.
    if len(lines) > 1 and lines[0].cells[0] == "" and _counts_up(lines[0].cells[1:]):
        lines = [Line(line.number, line.cells[1:]) for line in lines[1:]]
    elif len(lines) == 2 and len(lines[0].cells) > 2 and _counts_up(lines[0].cells):
        lines = lines[1:]
    elif len(lines) > 2 and all(len(line.cells) == 2 for line in lines) and _counts_up([one.cells[0] for one in lines]):
        lines = [Line(line.number, line.cells[1:]) for line in lines]
    if len(lines) > 1 and (wide := next((line for line in lines if len(line.cells) > 1), None)):
        found = f"this line has {counted(len(wide.cells), 'cell')} and is one of {len(lines):,} lines"
        advice = f"give one number a line, all on one line, or a table with a column named {listed(headings[:1])}"
        raise Malformed("columns", f"{found}; {advice}", wide.number)
    return [Cell(line.number, cell) for line in lines for cell in line.cells]


def _counts_up(cells: Sequence[str]) -> bool:
    return bool(cells) and all(cell == str(position) for position, cell in enumerate(cells))
