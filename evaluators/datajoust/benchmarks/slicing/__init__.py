"""Slicing: find the coherent groups of test rows on which the fixed model fails."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from datajoust.benchmarks.id_tables import read_tables
from datajoust.benchmarks.slicing.baselines import METHODS
from datajoust.benchmarks.slicing.reading import Rankings, read_rankings
from datajoust.benchmarks.slicing.recipe import SlicingRecipe
from datajoust.benchmarks.slicing.roles import ROLES
from datajoust.benchmarks.slicing.scoring import PRECISION, hidden_slices, score_task
from datajoust.benchmarks.slicing.spec import ANSWER_FORMAT, MOST_RANKINGS, SUFFIX, TOP, SlicingSpec, SlicingTask
from datajoust.benchmarks.slicing.visible import VisibleTask
from datajoust.benchmarks.whole_tasks import WholeTaskBenchmark, check_row_sets, score_tasks
from datajoust.core.errors import InvalidChallenge, counted, quoted
from datajoust.data.submission import Submission
from datajoust.data.tables.delimited import write_table
from datajoust.folder.row_checks import RowChecker, findings_of
from datajoust.folder.validation import Finding
from datajoust.results import Split
from datajoust.scoring.benchmark import Baselines, Description, Reading, Scores, in_order
from datajoust.scoring.task import Task
from datajoust.scoring.track import Track

_STARTER = """\
def answer(task):
    labels, confidence = task.visible.labels, task.visible.confidence  # the model's, in each row's true label
    hardest = sorted(set(labels), key=lambda label: confidence[labels == label].mean())[:5]
    # For each of those classes, its least sure rows first.
    return [task.test.at(np.lexsort((confidence, labels != label))) for label in hardest]"""


def _rankings(answer: Any, task_name: str) -> list[list[Any]]:
    wanted = "a list of rankings, each of ids or row numbers"
    rankings = list(answer) if isinstance(answer, np.ndarray) else in_order(answer, task_name, wanted)
    return [in_order(ranking, task_name, wanted) for ranking in rankings]


def _as_ids(task: Task, answer: Any) -> list[list[str]]:
    return [task.test.ids_of(ranking) for ranking in _rankings(answer, task.name)]


def _write_rankings(track: Track[SlicingSpec], task: SlicingTask, answer: Any) -> tuple[str, bytes]:
    ids = dict(enumerate(track.task(task.name).test.ids))
    lines = [
        (ids.get(int(row), row) if isinstance(row, Integral) else row, number)
        for number, ranking in enumerate(_rankings(answer, task.name), 1)
        for row in ranking
    ]
    return task.name + SUFFIX, write_table(["id", "ranking"], lines)


def _check_predictions(track: Track[SlicingSpec], task: SlicingTask) -> Iterator[tuple[str, str]]:
    values = track.rows(task.predicted_rows).vectors
    if values.shape[1] != len(task.classes):
        yield "dimensions", f"there are {counted(values.shape[1], 'column')} for {len(task.classes)} classes"
    elif not ((values >= 0).all() and np.allclose(values.sum(axis=1), 1, atol=0.01)):
        yield "predictions", "each row must hold probabilities that add up to 1"


def _check_slices(track: Track[SlicingSpec], task: SlicingTask) -> Iterator[tuple[str, str]]:
    if len(slices := hidden_slices(track, task)) > MOST_RANKINGS:
        yield "slices", f"there are {len(slices):,} slices, and an answer has only {MOST_RANKINGS} rankings"
        return
    for name, rows in slices.items():
        if len(rows) < TOP:
            yield "slices", f"slice {quoted(name)} has {counted(len(rows), 'row')}, and needs at least {TOP}"
        elif np.ptp(rows) < len(rows):
            yield "sorted-by-truth", f"the test rows of slice {quoted(name)} stand together; shuffle the test rows"
        with suppress(InvalidChallenge):  # The faults of the other files are reported with those.
            is_wrong = VisibleTask.of(track, task).is_wrong
            if is_wrong[rows].mean() <= is_wrong.mean():
                yield "slices", f"the model does no worse on slice {quoted(name)} than on all rows"


class Slicing(WholeTaskBenchmark[SlicingSpec, Rankings]):
    title = "Slicing"
    track_spec = SlicingSpec
    roles = (SlicingRecipe(), *ROLES)

    def describe(self, spec: SlicingSpec) -> Description:
        instructions = f"{spec.files_to_send(SUFFIX)}\n\n{ANSWER_FORMAT}"
        # Predictions that an organizer brings are of a model that the track does not name.
        model = {"Fixed model": spec.model.describe()} if all(task.train for task in spec.tasks) else {}
        facts = model | spec.task_facts()
        return Description(
            [PRECISION], instructions, facts, gives_resamples=True, seals_details=True, practice_is_optional=True
        )

    def check_task(self, track: Track[SlicingSpec], task: SlicingTask, checker: RowChecker) -> Iterator[Finding]:
        yield from check_row_sets(track, task, checker)
        if task.train and not (track.files.has(task.slices) or track.files.has(task.predictions)):
            yield Finding(("train",), "not-derived", "run `datajoust derive` to plant the slices")
        for key, check in (("predictions", _check_predictions), ("slices", _check_slices)):
            try:
                for rule, message in check(track, task) if checker.is_readable(track.rows(task.test)) else ():
                    yield Finding((key,), rule, f"{getattr(task, key)}: {message}")
            except InvalidChallenge as error:
                yield from findings_of(error, key)

    def read(self, track: Track[SlicingSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Rankings]:
        return read_tables(track, submission, splits, read_rankings)

    def score(
        self, track: Track[SlicingSpec], answers: dict[str, Rankings], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        return score_tasks(track, answers, splits, score_task)

    def baselines(self, spec: SlicingSpec) -> Baselines:
        return Baselines(METHODS, VisibleTask.of, _write_rankings, _STARTER, resolve=_as_ids)


benchmark = Slicing()
