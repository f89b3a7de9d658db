"""A file of prompts."""

import csv
import io

from pydantic import TypeAdapter, ValidationError

from datajoust.errors import Rejected, listed
from datajoust.formats.archives import is_zip
from datajoust.formats.tables import HEADER_SEARCH_LINES, fold_heading, split_lines
from datajoust.formats.text import Malformed, decode

MAX_BYTES = 4 * 2**20
MAX_PROMPTS = 1000
HEADINGS = ("prompt", "prompts")


def read_prompts(name: str, content: bytes) -> list[str]:
    """One a line, a table with a `prompt` column, or JSON. A prompt can look like any, so the name decides."""
    try:
        if len(content) > MAX_BYTES:
            raise Malformed("too-large", f"a file of prompts is at most {MAX_BYTES // 2**20} MB")
        if is_zip(content):
            raise Malformed("file-type", 'this is a zip or a workbook; save it as text, or as "CSV UTF-8"')
        read = {"csv": _table, "tsv": _table, "json": _json, "jsonl": _json_lines}.get(
            name.casefold().rpartition(".")[2], _lines
        )
        prompts = [prompt.strip() for prompt in read(decode(content)) if prompt.strip()]
        if not 0 < len(prompts) <= MAX_PROMPTS:
            raise Malformed("too-large" if prompts else "no-rows", f"a file holds from 1 to {MAX_PROMPTS:,} prompts")
    except Malformed as fault:
        raise Rejected(fault.in_file(name)) from None
    return prompts


def _lines(text: str) -> list[str]:
    lines = text.strip().split("\n")
    return lines[1:] if fold_heading(lines[0]) in HEADINGS else lines


def _table(text: str) -> list[str]:
    lines = text.split("\n")
    for number, header in enumerate(lines[:HEADER_SEARCH_LINES], 1):
        # Under a lone heading nothing separates cells, so that a comma needs no quotation marks.
        separator = next((mark for mark in "\t;,|" if mark in header), "\x1f")
        cells = [fold_heading(cell) for cell in header[:10_000].split(separator)]
        if len(columns := [column for column, cell in enumerate(cells) if cell in HEADINGS]) == 1:
            return _column("\n" * number + "\n".join(lines[number:]), separator, columns[0], len(cells))
    raise Malformed("header", 'there is no one "prompt" column; add that header, or send a .txt file with one a line')


def _column(text: str, separator: str, column: int, width: int) -> list[str]:
    try:  # A lenient reader would drop the marks from: "Hello" said the cat
        list(reader := csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        message = "a quotation mark here is unclear; double those within a prompt, or send a .txt file"
        raise Malformed("syntax", message, reader.line_num) from None
    prompts = []
    for line in split_lines(text, separator):
        if len(line.cells) > width:
            raise Malformed(
                "columns", "this line has more cells than the header; put its prompt in quotes", line.number
            )
        prompts += [] if fold_heading(prompt := line.cell(column)) in HEADINGS else [prompt]
    return prompts


def _json(text: str, line: int | None = None) -> list[str]:
    try:
        items = TypeAdapter(list[str | dict[str, object]]).validate_json(text)
    except ValidationError:
        raise Malformed("structure", 'expected a JSON list of texts, or of objects with a "prompt"', line) from None
    prompts = []
    for item in items:
        found = [item] if isinstance(item, str) else [one for key, one in item.items() if fold_heading(key) in HEADINGS]
        if len(found) != 1 or not isinstance(found[0], str):
            raise Malformed(
                "structure", f'an object needs one "prompt" that is text; this has {listed(item) or "no key"}', line
            )
        prompts.append(found[0])
    return prompts


def _json_lines(text: str) -> list[str]:
    return [prompt for number, line in enumerate(text.split("\n"), 1) for prompt in _json(f"[{line}]", number)]
