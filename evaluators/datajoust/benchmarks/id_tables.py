"""A submitted table that names rows by id, perhaps with one more cell for each: a label, or a number."""

import gc
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from datajoust.core.errors import Refused, counted, listed, printable, quoted
from datajoust.data.labels import joined_flags
from datajoust.data.rows import ID_COLUMNS, RowSet
from datajoust.data.submission import Submission
from datajoust.data.tables.delimited import Line, TextTable, loose_line
from datajoust.data.text import Malformed
from datajoust.results import Split
from datajoust.scoring.benchmark import AnswerT, Reading, read_tasks
from datajoust.scoring.picking import Rows
from datajoust.scoring.track import Track

_NUMBER_LIKE = re.compile(r"[\d.,]+(e[+-]?\d+)?", re.IGNORECASE)


@dataclass(slots=True)
class Pick:
    line: int
    id: str
    label: str | None  # the cell beside the id; None where the file has no such column


@dataclass
class PickList:
    picks: list[Pick] = field(default_factory=list)
    faults: list[Malformed] = field(default_factory=list)
    above_header: list[Line] = field(default_factory=list)
    within_quotes: list[Line] = field(default_factory=list)  # later lines of cells that span several
    other_columns: list[str] = field(default_factory=list)  # the headings of those that were not read
    has_header: bool = True
    cut_short: bool = False
    separator: str = ","

    def possible_ids(self) -> list[str]:
        outside = (cell for line in (*self.above_header, *self.within_quotes) for cell in line.cells)
        return [*(pick.id for pick in self.picks), *outside]

    def notes(self, file_name: str) -> list[str]:
        skipped = [str(line.number) for line in self.above_header]
        return [f"{printable(file_name)}: taken as a title and not read: line {listed(skipped)}."] if skipped else []

    def id_faults(self, source: RowSet, rows: Mapping[str, int], where: str) -> Iterator[Malformed]:
        """`rows` is what `source.find` gave for the possible ids. `where` names the source, as in "the pool"."""
        yield from self._rows_outside_table(rows)
        unknown = [pick.id for pick in self.picks if pick.id not in rows]
        in_other_case = source.find_in_any_case(unknown) if unknown else {}
        first_lines: dict[str, int] = {}
        for pick in self.picks:
            if not pick.id:
                yield Malformed("unknown-id", "the id is empty", pick.line)
            elif pick.id not in rows:
                message = f"id {quoted(pick.id)} is not in {where}"
                if pick.id.lower() in in_other_case:
                    message += "; it differs from an id there in letter case, and ids must match exactly"
                elif _NUMBER_LIKE.fullmatch(pick.id):
                    message += "; ids are text, so check that it was not saved as a number"
                yield Malformed("unknown-id", message, pick.line)
            elif pick.id in first_lines:
                message = f"id {quoted(pick.id)} is already listed on line {first_lines[pick.id]}"
                yield Malformed("repeated-id", message, pick.line)
            first_lines.setdefault(pick.id, pick.line)

    def count_faults(self, cap: int) -> Iterator[Malformed]:
        if len(self.picks) > cap:
            count = f"more than {len(self.picks) - 1:,}" if self.cut_short else f"{len(self.picks):,}"
            message = f"{count} rows are listed, and the cap is {cap:,}; the excess starts here"
            yield Malformed("over-cap", message, self.picks[cap].line)
        if not self.picks and not self.faults:
            yield Malformed("no-rows", "the file lists no rows", 1)

    def _rows_outside_table(self, rows: Mapping[str, int]) -> Iterator[Malformed]:
        def names_a_row(line: Line) -> bool:
            # A title may hold a number that is also an id, but does not begin with it.
            return any(cell in rows for position, cell in enumerate(line.cells) if not position or not cell.isdigit())

        for line in filter(names_a_row, self.above_header):
            yield Malformed("header", "this row stands above the header; move the header up", line.number)
        for number in {line.number for line in filter(names_a_row, self.within_quotes)}:
            yield Malformed("syntax", "a quotation mark here takes the rows below into its cell; remove it", number)


@dataclass(frozen=True)
class IdTable:
    """The form of such a table. Of each column's headings, messages name the first."""

    label_names: Sequence[str]
    needs_labels: bool = True
    id_names: Sequence[str] = ID_COLUMNS
    flag_names: Sequence[str] = ()  # Columns of 0 and 1 under all of these may stand for that of labels.

    @property
    def header_advice(self) -> str:
        header = f"{self.id_names[0]},{self.label_names[0]}" if self.needs_labels else self.id_names[0]
        return f'no line names the columns; begin the file with the header "{header}"'

    def read(self, text: str, limit: int) -> PickList:
        """Reading stops just past `limit` rows."""
        table = TextTable(text, self.id_names, cells_are="words" if self.needs_labels else "phrases")
        body = islice(table.body(), limit + 1)
        first = list(islice(body, 1))
        lines: Iterator[Line] = chain(first, body)
        found = PickList(above_header=table.above_header(), has_header=bool(table.header), separator=table.separator)
        flags, is_unnamed = list[int](), False
        if table.header:
            width, id_column = len(table.header.cells), table.column(self.id_names) or 0
            label_column = table.column(self.label_names)
            cells = enumerate(table.header.cells)
            found.other_columns = [cell for column, cell in cells if cell and column not in (id_column, label_column)]
            if label_column is None and self.needs_labels and not (flags := self._flag_columns(table)):
                message = f'there is no "{self.label_names[0]}" column among {listed(table.header.cells)}'
                raise Malformed("header", message, table.header.number)
        else:
            if is_unnamed := bool(first) and first[0].cells in (["", "0"], ["", "0", "1"]):  # pandas, given no names
                rest = (Line(line.number, line.cells[1:]) for line in body)
                lines = chain(first := list(islice(rest, 1)), rest)
            width = len(first[0].cells) if first else 2
            if width > 2 or (width == 1 and self.needs_labels):
                raise Malformed("header", self.header_advice, first[0].number)
            id_column, label_column = 0, 1 if width == 2 else None
        for line in lines:
            if "\n" in "".join(line.cells):
                found.within_quotes += islice(_within_quotes(line), limit - len(found.within_quotes))
            if len(line.cells) > width:
                message = f"this line has {len(line.cells)} cells, and the table has {counted(width, 'column')}"
                found.faults.append(Malformed("columns", message, line.number))
            else:
                label = None if label_column is None else line.cell(label_column)
                label = joined_flags(self.flag_names, list(map(line.cell, flags)), line.number) if flags else label
                found.picks.append(Pick(line.number, line.cell(id_column), label))
        found.cut_short = is_unnamed + len(found.picks) + len(found.faults) > limit
        return found

    def _flag_columns(self, table: TextTable) -> list[int]:
        found = [column for name in self.flag_names if (column := table.column([name])) is not None]
        return found if len(set(found)) == len(self.flag_names) else []


def _within_quotes(line: Line) -> Iterator[Line]:
    for cell in line.cells:
        yield from (loose_line(line.number, part[:1000]) for part in cell.split("\n")[1:])


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Picks form no cycles, but many of them would have the garbage collector walk all that the process holds."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_tables(
    track: Track[Any],
    submission: Submission,
    splits: Sequence[Split],
    read: Callable[[Any, Any, str, str], tuple[AnswerT, PickList]],
) -> Reading[AnswerT]:
    """Call `read(track, task, file name, text)` for each task. It gives the answer, and the table that it came from."""

    def read_task(task: Any, file_name: str, text: str) -> AnswerT:
        answer, table = read(track, task, file_name, text)
        notes.extend(table.notes(file_name))
        return answer

    notes: list[str] = []
    with _without_collecting():
        reading = read_tasks(track.spec, submission, splits, ".csv", read_task)
    return Reading(reading.answers, [*reading.notes, *notes])


def frame_columns(frame: Any, task_name: str, column: str) -> tuple[list[Any], list[Any] | None]:
    """Of an answer that is a data frame: its ids, and that column if it has it."""
    frame = frame.reset_index() if "id" not in frame.columns else frame
    if "id" not in frame.columns:
        raise Refused(f'The data frame for task {task_name} needs a column or an index named "id".')
    return list(frame["id"]), list(frame[column]) if column in frame.columns else None


def pairs_by_id(answer: Any, task_name: str, column: str, rows: Rows) -> list[tuple[Any, Any]]:
    """Of a mapping or a pandas Series whose keys pick some of these rows, or a data frame with `id` and that column."""
    if not hasattr(answer, "items"):
        found = type(answer).__name__
        raise Refused(f"The answer to task {task_name} must give a {column} for each of its ids, and is a {found}.")
    if not hasattr(answer, "columns"):
        keys = list(answer) if isinstance(answer, Mapping) else answer.index
        return list(zip(rows.ids_of(keys), (cell for _, cell in answer.items()), strict=True))
    ids, cells = frame_columns(answer, task_name, column)
    if cells is None:
        raise Refused(f'The data frame for task {task_name} needs a column named "{column}".')
    return list(zip(ids, cells, strict=True))
