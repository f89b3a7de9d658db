"""The rules that a selection must keep."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from datajoust.arrays import Labels
from datajoust.benchmarks.id_tables import Pick, PickList
from datajoust.benchmarks.selection.picks import read_picks, rows_to_read, table_form
from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask, Subset
from datajoust.benchmarks.selection.subset_files import SUBSET_SUFFIX, is_subset_file, read_subset_file
from datajoust.core.errors import Rejected, listed, quoted
from datajoust.data.labels import BadLabels
from datajoust.data.rows import MOST_ROWS, RowSet
from datajoust.data.submission import Submission, assign_files
from datajoust.data.text import Malformed, decode
from datajoust.results import Split
from datajoust.scoring.benchmark import Reading, read_contents
from datajoust.scoring.track import Track


def read_subsets(track: Track[SelectionSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Subset]:
    spec = track.spec
    stems = {task.name: [task.name] for task in spec.tasks}
    if len(spec.tasks) == 1:
        # One folder can then hold the files of several tracks, named as DataPerf names them.
        stems[spec.tasks[0].name] += [spec.name, f"{spec.name}_train"]
    required = [task.name for task in spec.tasks_of(*splits)]
    assignment = assign_files(submission.files, stems, required, spec.suffix, SUBSET_SUFFIX)

    def picks_in(task_name: str, content: bytes) -> PickList:
        task = spec.task(task_name)
        if not is_subset_file(content):
            return read_picks(spec, assignment.files[task_name], decode(content), spec.objective_of(task).flag_columns)
        if spec.labels == "supplied" or spec.order_counts:
            lacking = "labels" if spec.labels == "supplied" else "order"
            raise Malformed("file-type", f"a subset file has no {lacking}, which this track needs; send a table")
        return read_subset_file(content, track.rows(task.pool), rows_to_read(spec))

    lists: dict[str, PickList] = {}
    wanted: dict[RowSet, list[str]] = {}
    for task_name, file_name in assignment.files.items():
        with suppress(Malformed):  # It is met again below, and reported.
            lists[task_name] = picks_in(task_name, submission.files[file_name])
            wanted.setdefault(track.rows(spec.task(task_name).pool), []).extend(lists[task_name].possible_ids())
    # Tasks often share a pool of millions, which is then searched once for all of them.
    rows = {pool: pool.find(ids) for pool, ids in wanted.items()}

    def read_one(task_name: str, file_name: str, content: bytes) -> Subset:
        task = spec.task(task_name)
        found, pool = lists.get(task_name) or picks_in(task_name, content), track.rows(task.pool)
        reader = _SubsetReader(spec, task, pool, found, rows[pool])
        if faults := sorted(reader.faults(), key=lambda fault: fault.line or 0):
            raise Rejected(*(fault.in_file(file_name) for fault in faults))
        assignment.notes.extend(found.notes(file_name))
        return reader.subset()

    return read_contents(submission, assignment, read_one)


class _SubsetReader:
    def __init__(
        self, spec: SelectionSpec, task: SelectionTask, pool: RowSet, found: PickList, rows: dict[str, int]
    ) -> None:
        self.spec, self.task, self.pool, self.found, self.rows = spec, task, pool, found, rows
        self.objective = spec.objective_of(task)
        self.given = self.objective.labels(pool) if spec.labels == "given" else None
        # Beside given labels, a cell may be left empty. A label that is stated must be the given one.
        has_labels = self.objective.has_labels
        self.stated = [pick for pick in found.picks if has_labels and (pick.label or self.given is None)]
        self.bad = self.objective.faults([pick.label or "" for pick in self.stated], found.separator)

    def labels_of(self, picks: Sequence[Pick]) -> Labels:
        return self._parsed(picks) if self.given is None else self.given[list(map(self._row, picks))]

    def _parsed(self, picks: Sequence[Pick]) -> Labels:
        return self.objective.parse([pick.label or "" for pick in picks], self.found.separator)

    def faults(self) -> Iterator[Malformed]:
        picks = self.found.picks
        yield from self.found.faults
        if picks and not self.found.has_header and picks[0].id not in self.rows and self._looks_headed():
            yield Malformed("header", table_form(self.spec).header_advice, picks[0].line)
        yield from self.found.id_faults(self.pool, self.rows, f"the pool of task {self.task.name}")
        yield from self._label_faults()
        yield from self.found.count_faults(self.spec.cap if self.spec.cap_unit == "rows" else MOST_ROWS)
        yield from self._size_faults()
        known = picks if self.given is None else [pick for pick in picks if pick.id in self.rows]
        if not self.bad and (reason := self.objective.why_monotonous(self.labels_of(known))):
            yield Malformed("single-class", reason, picks[0].line)

    def _size_faults(self) -> Iterator[Malformed]:
        if self.spec.cap_unit == "bytes" and (picks := [pick for pick in self.found.picks if pick.id in self.rows]):
            sums = self.spec.costs(self.pool)[list(map(self._row, picks))].cumsum()
            if sums[-1] > self.spec.cap:
                message = f"the documents have {sums[-1]:,} bytes, and the cap is {self.spec.cap:,}"
                first = picks[sums.searchsorted(self.spec.cap, "right")]
                yield Malformed("over-cap", f"{message}; the excess starts here", first.line)

    def _looks_headed(self) -> bool:
        """Whether an unknown first id is likelier a header or title of another wording than a slip."""
        first = self.found.picks[0]
        return (not first.label or first.label in self.bad) and not any(map(str.isdigit, first.id))

    def _label_faults(self) -> Iterator[Malformed]:
        for pick in self.stated:
            if pick.label is None or (not pick.label and "" in self.bad):
                wanted = f"one of {listed(self.task.classes)}" if self.objective.has_one_class_a_row else "one"
                yield Malformed("unknown-label", f"id {quoted(pick.id)} has no label; give it {wanted}", pick.line)
            elif pick.label in self.bad:
                yield Malformed("unknown-label", self.bad[pick.label], pick.line)
        if self.given is None:
            return
        picks = [pick for pick in self.stated if pick.id in self.rows and pick.label not in self.bad]
        with suppress(BadLabels):  # Numbers that mix decimal marks are reported one at a time.
            stated, given = self._parsed(picks), self.labels_of(picks)
            for row in np.flatnonzero(self.objective.contradict(stated, given)):
                pick, [own] = picks[row], self.objective.texts(given[row : row + 1])
                message = f"id {quoted(pick.id)} is listed as {quoted(pick.label or '')}"
                yield Malformed("wrong-label", f"{message}, but its given label is {quoted(own)}", pick.line)

    def subset(self) -> Subset:
        picks = self._in_training_order()
        return Subset(np.array(list(map(self._row, picks))), self.labels_of(picks))

    def _in_training_order(self) -> list[Pick]:
        """Pool order, so that shuffling a file cannot change its score. DataPerf's speech order differs."""
        if self.spec.order_counts:
            return self.found.picks
        if not self.spec.is_dataperf_speech:
            return sorted(self.found.picks, key=self._row)
        keywords: dict[int, list[Pick]] = {}
        other_words: dict[str, list[Pick]] = {}
        for pick, label in zip(self.found.picks, self.labels_of(self.found.picks).tolist(), strict=True):
            if label == 0:
                other_words.setdefault(pick.id.rpartition("/")[0], []).append(pick)
            else:
                keywords.setdefault(label, []).append(pick)
        groups = [*(sorted(clips, key=self._row) for clips in keywords.values()), *other_words.values()]
        return [pick for group in groups for pick in group]

    def _row(self, pick: Pick) -> int:
        return self.rows[pick.id]
