"""An entry names a few pool rows, each once, and gives each a class."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from datajoust.benchmarks.id_tables import IdTable, PickList, pairs_by_id
from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.test_creation.spec import SUFFIX, TestCreationSpec, TestCreationTask
from datajoust.core.errors import Rejected, listed, quoted
from datajoust.data.labels import ClassNumbers
from datajoust.data.rows import LABEL_COLUMNS
from datajoust.data.tables.delimited import write_table
from datajoust.data.text import Malformed
from datajoust.scoring.track import Track

_TABLE = IdTable(LABEL_COLUMNS)


def read_rows(
    track: Track[TestCreationSpec], task: TestCreationTask, file_name: str, text: str
) -> tuple[Subset, PickList]:
    """In the order of the pool."""
    pool, cap, classes = track.rows(task.pool), track.spec.cap, ClassNumbers(task.classes)
    found = _TABLE.read(text, 2 * cap + 10_000)
    rows = pool.find(found.possible_ids())
    faults = [*found.faults, *found.id_faults(pool, rows, f"the pool of task {task.name}"), *found.count_faults(cap)]
    if faults := sorted([*faults, *_label_faults(found, task.classes)], key=lambda fault: fault.line or 0):
        raise Rejected(*(fault.in_file(file_name) for fault in faults))
    picks = sorted(found.picks, key=lambda pick: rows[pick.id])
    labels = [classes.find(pick.label or "") for pick in picks]
    return Subset(np.array([rows[pick.id] for pick in picks]), np.array(labels)), found


def _label_faults(found: PickList, names: list[str]) -> Iterator[Malformed]:
    classes = ClassNumbers(names)
    for pick in found.picks:
        if classes.find(pick.label or "") is None:
            given = f"the label {quoted(pick.label)}, which is not a class" if pick.label else "no label"
            message = f"id {quoted(pick.id)} has {given}; the classes are {listed(names)}"
            yield Malformed("unknown-label", message, pick.line)


def write_rows(track: Track[TestCreationSpec], task: TestCreationTask, answer: Any) -> tuple[str, bytes]:
    """`answer` is a `Subset`, or labels by id: a mapping, a Series or a data frame."""
    if isinstance(answer, Subset):
        ids = track.rows(task.pool).ids(answer.rows)
        pairs = [(one, task.classes[label]) for one, label in zip(ids, answer.labels, strict=True)]
    else:
        pairs = pairs_by_id(answer, task.name, "label", track.task(task.name).pool)
    return task.name + SUFFIX, write_table(["id", "label"], pairs)
