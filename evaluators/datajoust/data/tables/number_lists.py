"""A list of whole numbers, as people, spreadsheets, NumPy and pandas write one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice

from datajoust.core.errors import counted, listed, quoted
from datajoust.data.labels import ClassNumbers, parse_number
from datajoust.data.tables.delimited import Line, TextTable
from datajoust.data.text import Malformed, unfenced

_GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
_ONE_LINE_OF_PAIRS = re.compile(r"\d+,\d+(?:, +\d+,\d+)++")
_PLAINLY = "write whole numbers in plain digits, one a line"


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
    text, limit = unfenced(text), 2 * expected + 10_000
    if (bare := text.strip())[:1] + bare[-1:] in ("[]", "()"):
        return _in_brackets(text, limit)
    table = TextTable(text, headings)
    if table.header and (column := table.column(headings)) is not None:
        key, lines = table.column(key_headings), _lines(table, limit)
        if len(table.header.cells) == 1:
            lines = _rejoined(lines, text) if table.separator == "," else lines
        return [Cell(line.number, table.cell(line, column), None if key is None else line.cell(key)) for line in lines]
    if (labelled := _under_keys(text, keys)) is not None:
        return labelled
    table = TextTable(_below_title(text), cells_are="words")
    lines = _lines(table, limit)
    return _from_grid(_with_clear_commas(lines, text, headings) if table.separator == "," else lines, headings)


def in_key_order(cells: list[Cell], keys: Sequence[str], noun: str, what: str) -> list[Cell]:
    """Where the file gives keys, those decide and not their order. `noun` names a key, and `what` its number."""
    if not cells or cells[0].key is None:
        return cells
    known, placed = ClassNumbers(keys), dict[int, Cell]()
    for cell in cells:
        if (position := known.find(key := cell.key or "")) is None:
            raise Malformed(f"unknown-{noun}", f"there is no {noun} {quoted(key)}; there are {listed(keys)}", cell.line)
        if position in placed:
            raise Malformed(f"repeated-{noun}", f"{noun} {quoted(key)} is listed twice", cell.line)
        placed[position] = cell
    if absent := [key for position, key in enumerate(keys) if position not in placed]:
        raise Malformed(f"{noun}-count", f"there is no {what} for {listed(absent)}; write 0 for none", cells[0].line)
    return [placed[position] for position in sorted(placed)]


def _in_brackets(text: str, limit: int) -> list[Cell]:
    lines = _lines(TextTable(text.translate(str.maketrans("[]()", "    ")), cells_are="words"), limit)
    cells = [Cell(line.number, cell) for line in lines for cell in line.cells]
    if 1 < len(re.findall(r"[\[(][^\[\]()]*+[\])]", text)) < len(cells):
        raise Malformed("columns", "this is a list of lists; give one list of numbers", lines[0].number)
    _require_clear_commas(lines, text)
    return cells


def _rejoined(lines: list[Line], text: str) -> list[Line]:
    """Each line that may be one number with a decimal comma, as one cell."""
    typed = text.split("\n")
    bare = (typed[line.number - 1].strip().rstrip(",") for line in lines)
    pairs = zip(lines, bare, strict=True)
    return [Line(line.number, [one]) if _DECIMAL_COMMA.fullmatch(one) else line for line, one in pairs]


def _with_clear_commas(lines: list[Line], text: str, headings: Sequence[str]) -> list[Line]:
    """Without a header, `0,5` may be a position and a number, two numbers, or one number with a decimal comma."""
    whole = _rejoined(lines, text)
    pairs = [one for one, line in zip(whole, lines, strict=True) if one != line]
    if len(lines) < 2 or not pairs or _has_corner(lines):
        _require_clear_commas(lines, text)
        return lines
    firsts = [line.cells[0] for line in lines]
    is_numbered = len(pairs) == len(lines) and (_counts_up(firsts) or _counts_up(["0", *firsts]))
    doubtful = [pair for pair in pairs if is_numbered or not re.search(r",(0|00|0{4,})$", pair.cells[0])]
    if doubtful:
        found = f"{quoted(doubtful[0].cells[0])} is ambiguous: two numbers, or one with a decimal or thousands comma"
        advice = f"{_PLAINLY}, or add a header that names a column {listed(headings[:1])}"
        raise Malformed("ambiguous-number", f"{found}; {advice}", doubtful[0].number)
    return whole


def _require_clear_commas(lines: list[Line], text: str) -> None:
    """Within a line of numbers, `1,050` and `1,5, 2,5` hold commas that part nothing."""
    typed = text.split("\n")
    for line in lines:
        bare = typed[line.number - 1].strip(" []()")
        found = _ONE_LINE_OF_PAIRS.fullmatch(bare) or re.search(r"(?<![\d.])[1-9]\d{0,2},0\d\d(?![\d.])", bare)
        if found and not any("," in cell for cell in line.cells):
            message = f"{quoted(found[0])} is ambiguous: a comma may part numbers, or stand within one; {_PLAINLY}"
            raise Malformed("ambiguous-number", message, line.number)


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
    head = lines[:100]
    rest = list(dropwhile(lambda line: not re.search(r"\d", line) or re.search(r"[^\W\d_]{2}", line[:1000]), head))
    return "\n" * (len(head) - len(rest)) + "\n".join(rest + lines[100:]) if rest else text


def _lines(table: TextTable, limit: int) -> list[Line]:
    lines = list(islice(table.body(), limit + 1))
    if len(lines) > limit or sum(len(line.cells) for line in lines) > 10 * limit:
        raise Malformed("too-large", "the file holds far more numbers than the task has room for")
    return lines


def _has_corner(lines: list[Line]) -> bool:
    """pandas numbers unnamed columns and rows from 0, and leaves the corner between them empty."""
    return len(lines) > 1 and lines[0].cells[0] == "" and _counts_up(lines[0].cells[1:])


def _from_grid(lines: list[Line], headings: Sequence[str]) -> list[Cell]:
    if _has_corner(lines):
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
