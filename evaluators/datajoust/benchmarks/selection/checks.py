"""Mistakes in the data of a selection track."""

from collections.abc import Iterator
from itertools import chain, combinations, product

import numpy as np

from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask
from datajoust.core.errors import counted, listed
from datajoust.data.documents.ngrams import NgramIndex
from datajoust.data.labels import NONTARGET
from datajoust.folder.row_checks import RowChecker
from datajoust.folder.validation import Finding
from datajoust.prepare.holdout import MOST_SHARED
from datajoust.results import SPLITS
from datajoust.scoring.track import Track


def check_track(track: Track[SelectionSpec]) -> Iterator[Finding]:
    spec = track.spec
    # Published data must stay as published, even where two of its recordings are identical.
    checker = RowChecker(compare_vectors=spec.conventions is None)
    scored = spec.tasks_of("public")
    expected = {"public", *(split for task in scored for split in spec.scored_rows(task))}
    for position, task in enumerate(spec.tasks):
        yield from (finding.under("tasks", position) for finding in _check_task(track, task, checker))
        for split in SPLITS:
            if split in expected and split not in task.tests and not task.practice:
                reason = "it drives the leaderboard" if split == "public" else "the other tasks have one"
                yield Finding(("tasks", position, split), "missing-split", f"this split is required: {reason}")
        yield from _check_pool(track, task, checker)
    if not scored:
        yield Finding(("tasks",), "missing-split", "every task is for practice, so none drives the leaderboard")
    for position, task in enumerate(spec.tasks):  # Every task's rows have now been read.
        if task.practice:
            yield from (finding.under("tasks", position) for finding in _check_practice(track, task, checker))


def _check_pool(track: Track[SelectionSpec], task: SelectionTask, checker: RowChecker) -> Iterator[Finding]:
    objective, pool = track.spec.objective_of(task), track.rows(task.pool)
    if not objective.has_labels:
        if track.spec.labels != "given":
            yield Finding(("labels",), "objective", f"{objective.name} has no labels for teams to supply")
    elif checker.is_readable(pool) and (is_labelled := objective.is_labelled(pool)) != (track.spec.labels == "given"):
        consequence = "has a label column, which they would see" if is_labelled else "has no label column"
        who = "participants supply the labels" if is_labelled else "labels are given"
        yield Finding(("labels",), "pool-labels", f"{who}, but {task.pool.rows} {consequence}")


def _check_practice(track: Track[SelectionSpec], task: SelectionTask, checker: RowChecker) -> Iterator[Finding]:
    if not track.spec.is_closed:
        yield Finding(("practice",), "division", "a practice task needs `division: closed`")
    if task.private:
        yield Finding(("private",), "division", "participants get all of a practice task, so it has no private split")
    if not track.spec.scored_rows(task):
        yield Finding(("public",), "missing-split", "a practice task needs rows to be scored on")
    given = {str(split): files for split, files in task.tests.items()}
    given |= {"pool": task.pool} if track.spec.labels == "given" else {}
    for other in track.spec.tasks_of("public"):
        for (key, files), (split, tested) in product(given.items(), track.spec.scored_rows(other).items()):
            name = f"the {split} split of task {other.name}"
            yield from checker.check_apart((key,), track.rows(files), name, track.rows(tested), by_id=False)


def _check_task(track: Track[SelectionSpec], task: SelectionTask, checker: RowChecker) -> Iterator[Finding]:
    sets, objective = track.row_sets(task), track.spec.objective_of(task)
    yield from checker.check_sets(sets)
    for earlier, later in combinations(sets, 2):
        yield from checker.check_apart(later, sets[later], str(earlier[0]), sets[earlier])
    for place, rows in sets.items():
        if place != ("pool",) or (checker.is_readable(rows) and objective.is_labelled(rows)):
            yield from checker.check_labels(place, rows, objective)
    if not objective.has_labels and all(checker.is_sound(rows) and rows.names.offsets for rows in sets.values()):
        yield from _check_documents(track, task)
    if track.spec.is_dataperf_speech and task.classes[:1] != [NONTARGET]:
        yield Finding(("classes",), "classes", f'under these conventions the first class is "{NONTARGET}"')


def _check_documents(track: Track[SelectionSpec], task: SelectionTask) -> Iterator[Finding]:
    """Empty documents, and hidden ones of which participants are given most."""
    for place, rows in track.row_sets(task).items():
        if len(empty := np.flatnonzero(rows.documents.sizes == 0)):
            message = f"{rows.names.raw} has {counted(len(empty), 'empty document')}: {listed(rows.ids(empty), 3)}"
            yield Finding((*place, "raw"), "empty-document", message)
    hidden = {split: track.rows(files) for split, files in task.tests.items() if files.rows in track.files.hidden}
    if not hidden:
        return
    index = NgramIndex(chain(*(rows.documents for rows in hidden.values())))
    is_given = index.counts(chain(*(track.rows(files).documents for files in (task.pool, task.dev) if files))) > 0
    for split, rows in hidden.items():
        if len(known := np.flatnonzero([is_given[index.find(one)].mean() > MOST_SHARED for one in rows.documents])):
            what = f"most of the text of {counted(len(known), 'document')} is in the pool or dev"
            yield Finding((split,), "shared-rows", f"{what}: {listed(rows.ids(known), 3)}")
