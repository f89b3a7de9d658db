"""A valuation gives every training row exactly one number."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.debugging.spec import DebuggingTask
from datajoust.benchmarks.id_tables import IdTable, PickList, pairs_by_id
from datajoust.benchmarks.valuation.spec import SUFFIX, ValuationSpec
from datajoust.core.errors import Refused, Rejected, counted, listed, quoted
from datajoust.data.rows import RowSet
from datajoust.data.tables.columns import is_number, read_numbers
from datajoust.data.tables.delimited import write_table
from datajoust.data.text import Malformed
from datajoust.scoring.benchmark import in_order
from datajoust.scoring.track import Track

_TABLE = IdTable(("value", "values", "data_value", "score"))


def read_values(track: Track[ValuationSpec], task: DebuggingTask, file_name: str, text: str) -> tuple[Floats, PickList]:
    """In the order of the training rows, whatever the order of the file."""
    train = track.rows(task.train)
    found = _TABLE.read(text, 2 * len(train) + 10_000)
    rows = train.find(found.possible_ids())
    if faults := sorted(_faults(found, train, rows), key=lambda fault: fault.line or 0):
        raise Rejected(*(fault.in_file(file_name) for fault in faults))
    cells, lines = [pick.label or "" for pick in found.picks], [pick.line for pick in found.picks]
    values = np.empty(len(train))
    values[[rows[pick.id] for pick in found.picks]] = read_numbers({"value": cells}, lines, found.separator)["value"]
    return values, found


def _faults(found: PickList, train: RowSet, rows: dict[str, int]) -> Iterator[Malformed]:
    yield from found.faults
    yield from found.id_faults(train, rows, "the training rows")
    for pick in found.picks:
        if not is_number(pick.label or ""):
            given = f"the value {quoted(pick.label)}" if pick.label else "no value"
            yield Malformed("not-a-number", f"id {quoted(pick.id)} has {given}; give it a finite number", pick.line)
    valued = [rows[pick.id] for pick in found.picks if pick.id in rows]
    if len(missing := np.setdiff1d(np.arange(len(train)), valued)) and not found.cut_short:
        message = f"there is no value for {counted(len(missing), 'row')} of {len(train):,}"
        last_line = found.picks[-1].line if found.picks else 1
        yield Malformed("missing-rows", f"{message}: {listed(train.ids(missing), 5)}", last_line)


def write_values(track: Track[ValuationSpec], task: DebuggingTask, answer: Any) -> tuple[str, bytes]:
    """`answer` is a number for each training row, in their order, or values by id: a mapping, Series or data frame."""
    if hasattr(answer, "items"):
        pairs = pairs_by_id(answer, task.name, "value", track.task(task.name).train)
        return task.name + SUFFIX, write_table(["id", "value"], pairs)
    ids, values = track.rows(task.train).table["id"].to_pylist(), in_order(answer, task.name, "a list of numbers")
    if len(values) != len(ids):
        raise Refused(f"Task {task.name} has {len(ids):,} training rows, and the answer has {len(values):,} values.")
    return task.name + SUFFIX, write_table(["id", "value"], list(zip(ids, values, strict=True)))
