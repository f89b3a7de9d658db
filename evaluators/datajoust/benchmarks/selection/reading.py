"""The rules that a selection must keep."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from datajoust.benchmarks.id_tables import Pick, PickList
from datajoust.benchmarks.selection.picks import read_picks, table_form
from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask, Subset
from datajoust.core.errors import Rejected, listed, quoted
from datajoust.data.labels import ClassNumbers
from datajoust.data.rows import RowSet
from datajoust.data.submission import Submission, assign_files
from datajoust.data.text import Malformed, decode
from datajoust.results import Split
from datajoust.scoring.benchmark import Reading, read_answers
from datajoust.scoring.track import Track


def read_subsets(track: Track[SelectionSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Subset]:
    spec = track.spec
    stems = {task.name: [task.name] for task in spec.tasks}
    if len(spec.tasks) == 1:
        # One folder can then hold the files of several tracks, named as DataPerf names them.
        stems[spec.tasks[0].name] += [spec.name, f"{spec.name}_train"]
    assignment = assign_files(submission.files, stems, [task.name for task in spec.tasks_of(*splits)], spec.suffix)

    lists: dict[str, PickList] = {}
    wanted: dict[RowSet, list[str]] = {}
    for task_name, file_name in assignment.files.items():
        with suppress(Malformed):  # It is met again below, and reported.
            lists[task_name] = read_picks(spec, file_name, decode(submission.files[file_name]))
            wanted.setdefault(track.rows(spec.task(task_name).pool), []).extend(lists[task_name].possible_ids())
    # Tasks often share a pool of millions, which is then searched once for all of them.
    rows = {pool: pool.find(ids) for pool, ids in wanted.items()}

    def read_one(task_name: str, file_name: str, text: str) -> Subset:
        task = spec.task(task_name)
        found, pool = lists.get(task_name) or read_picks(spec, file_name, text), track.rows(task.pool)
        reader = _SubsetReader(spec, task, pool, found, rows[pool])
        if faults := sorted(reader.faults(), key=lambda fault: fault.line or 0):
            raise Rejected(*(fault.in_file(file_name) for fault in faults))
        assignment.notes.extend(found.notes(file_name))
        return reader.subset()

    return read_answers(submission, assignment, read_one)


class _SubsetReader:
    def __init__(
        self, spec: SelectionSpec, task: SelectionTask, pool: RowSet, found: PickList, rows: dict[str, int]
    ) -> None:
        self.spec, self.task, self.pool, self.found, self.rows = spec, task, pool, found, rows
        classes = ClassNumbers(task.classes)
        self.numbers = {label: classes.find(label) for label in {pick.label for pick in found.picks} if label}
        self.given = pool.labels(task.classes) if spec.labels == "given" else None

    def class_of(self, pick: Pick) -> int | None:
        if self.given is not None and pick.id in self.rows:
            return int(self.given[self.rows[pick.id]])
        return self.numbers.get(pick.label or "")

    def faults(self) -> Iterator[Malformed]:
        picks = self.found.picks
        yield from self.found.faults
        if picks and not self.found.has_header and picks[0].id not in self.rows and self._looks_headed():
            yield Malformed("header", table_form(self.spec).header_advice, picks[0].line)
        yield from self.found.id_faults(self.pool, self.rows, f"the pool of task {self.task.name}")
        yield from self._label_faults()
        yield from self.found.count_faults(self.spec.cap)
        classes = {self.class_of(pick) for pick in picks}
        if len(known := classes - {None}) == 1 and (self.given is not None or None not in classes):
            only = quoted(self.task.classes[known.pop() or 0])
            message = f"every row is of class {only}; the model needs at least two classes"
            yield Malformed("single-class", message, picks[0].line)

    def _looks_headed(self) -> bool:
        """Whether an unknown first id is likelier a header or title of another wording than a slip."""
        first = self.found.picks[0]
        return not self.numbers.get(first.label or "") and not any(map(str.isdigit, first.id))

    def _label_faults(self) -> Iterator[Malformed]:
        classes = self.task.classes
        for pick in self.found.picks:
            if not pick.label:
                if self.given is None:
                    message = f"id {quoted(pick.id)} has no label; give it one of {listed(classes)}"
                    yield Malformed("unknown-label", message, pick.line)
            elif (number := self.numbers[pick.label]) is None:
                message = f"label {quoted(pick.label)} is not a class; the classes are {listed(classes)}"
                yield Malformed("unknown-label", message, pick.line)
            elif number != (given := self.class_of(pick)):
                stated = f"id {quoted(pick.id)} is listed as {quoted(pick.label)}"
                message = f"{stated}, but its given label is {quoted(classes[given or 0])}"
                yield Malformed("wrong-label", message, pick.line)

    def subset(self) -> Subset:
        picks = self._in_training_order()
        return Subset(np.array([self.rows[pick.id] for pick in picks]), np.array(list(map(self.class_of, picks))))

    def _in_training_order(self) -> list[Pick]:
        """Pool order, so that shuffling a file cannot change its score. DataPerf's speech order differs."""
        if self.spec.order_counts:
            return self.found.picks
        if not self.spec.is_dataperf_speech:
            return sorted(self.found.picks, key=self._row)
        keywords: dict[int | None, list[Pick]] = {}
        other_words: dict[str, list[Pick]] = {}
        for pick in self.found.picks:
            if self.class_of(pick) == 0:
                other_words.setdefault(pick.id.rpartition("/")[0], []).append(pick)
            else:
                keywords.setdefault(self.class_of(pick), []).append(pick)
        groups = [*(sorted(clips, key=self._row) for clips in keywords.values()), *other_words.values()]
        return [pick for group in groups for pick in group]

    def _row(self, pick: Pick) -> int:
        return self.rows[pick.id]
