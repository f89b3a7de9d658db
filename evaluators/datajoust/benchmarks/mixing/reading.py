"""A mixture gives each source a weight. Only their ratios count."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

import numpy as np

from datajoust.arrays import Floats
from datajoust.core.errors import Rejected, quoted
from datajoust.data.labels import ClassNumbers, parse_number
from datajoust.data.located_json import Members, Text, parse_json
from datajoust.data.tables.delimited import TextTable
from datajoust.data.tables.number_lists import Cell, in_key_order, read_number_list
from datajoust.data.text import Malformed, unfenced

HEADINGS = ("weight", "weights", "share", "proportion")
SOURCE_HEADINGS = ("source", "sources", "domain", "name")
_FORM = "send a table with the columns source and weight"


def read_mixture(sources: Sequence[str], file_name: str, text: str) -> Floats:
    """Each source's share. The sums are exact, so multiplying all weights by one number changes no bit of them."""
    cells = in_key_order(_cells(text, sources), sources, "source", "weight")
    weights, faults = [], []
    for source, cell in zip(sources, cells, strict=True):
        try:
            weights.append(_weight(source, cell))
        except Malformed as fault:
            faults.append(fault.in_file(file_name))
    if faults:
        raise Rejected(*faults)
    if not (total := sum(weights)):
        raise Malformed("no-weight", "every weight is 0; give at least one source more", cells[0].line)
    if len({cell.text.endswith("%") for cell, weight in zip(cells, weights, strict=True) if weight}) > 1:
        raise Malformed("ambiguous-number", "only some weights are percentages; write all alike", cells[0].line)
    return np.array([float(weight / total) for weight in weights])


def _cells(text: str, sources: Sequence[str]) -> list[Cell]:
    if unfenced(text).lstrip().startswith("{"):
        members = parse_json(text, 2 * len(sources) + 10_000)
        pairs = members.pairs if isinstance(members, Members) else []
        cells = [Cell(key.line, value.value if isinstance(value, Text) else "", key.value) for key, value in pairs]
    else:
        cells = _without_header(text, sources) or read_number_list(
            text, len(sources), HEADINGS, SOURCE_HEADINGS, sources
        )
    if not cells or cells[0].key is None:
        raise Malformed("header", f"the file names no source; {_FORM}", cells[0].line if cells else 1)
    return cells


def _without_header(text: str, sources: Sequence[str]) -> list[Cell]:
    """Empty unless each line has a source and then something else."""
    lines, known = list(islice(TextTable(text).body(), len(sources) + 1)), ClassNumbers(sources)
    is_plain = all(len(one.cells) == 2 and known.find(one.cells[0]) is not None for one in lines)
    if is_plain and len(lines) <= len(sources):
        return [Cell(line.number, line.cells[1], line.cells[0]) for line in lines]
    return []


def _weight(source: str, cell: Cell) -> Fraction:
    written, what = cell.text.removesuffix("%"), f"the weight of {quoted(source)}"
    if re.match(r"0?[.,]\d", written):  # Here a comma groups no thousands.
        written = "0" + written.replace(",", ".")
    if (number := parse_number(written)) is None:
        raise Malformed("not-a-number", f"{what} must be a number such as 0.25, not {quoted(cell.text)}", cell.line)
    if number < 0:
        raise Malformed("negative-number", f"{what} cannot be negative, and is {cell.text}", cell.line)
    return Fraction(number)
