"""Benchmarks whose secret is shared by all of a task's test rows.

Repeated scores probe that secret, so a split is a set of whole tasks: practice (`dev`) tasks that participants get
whole, `public` tasks, and `private` tasks that give no feedback before the reveal.
"""

from abc import abstractmethod
from collections.abc import Callable, Container, Generator, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import combinations
from statistics import fmean
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BeforeValidator

from datajoust.arrays import Labels
from datajoust.core.errors import InvalidChallenge, Problem, listed
from datajoust.data.located_yaml import Location
from datajoust.data.rows import RowSet
from datajoust.folder.fields import AnyCase, MetricName
from datajoust.folder.row_checks import RowChecker, check_ids, findings_of
from datajoust.folder.spec import LabelledTask, ModelTrackSpec, RowFiles
from datajoust.folder.validation import Finding
from datajoust.metrics import Answers, Metric, accuracy
from datajoust.objectives import Objective
from datajoust.objectives.classification import as_objective
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.writer import FolderWriter
from datajoust.results import Measure, Split, TaskResult
from datajoust.scoring.benchmark import AnswerT, Benchmark, FileGroup, Scores
from datajoust.scoring.track import Track

TASK_SPLITS: dict[str, Split] = {"practice": "dev", "task-1": "public", "task-2": "private"}


class WholeTask(LabelledTask):
    # The split that the whole task belongs to. `practice` is another name for `dev`.
    split: Annotated[Split, BeforeValidator(lambda name: "dev" if name == "practice" else name), AnyCase]

    @property
    def is_practice(self) -> bool:
        return self.split == "dev"

    @property
    @abstractmethod
    def secrets(self) -> list[str]:
        """The files that participants get only in a practice task."""


class WholeTaskSpec(ModelTrackSpec):
    tasks: Sequence[WholeTask]

    def tasks_of(self, *splits: Split) -> list[Any]:
        return [task for task in self.tasks if task.split in splits]

    def task_facts(self) -> dict[str, str]:
        titles: dict[Split, str] = {"dev": "Practice tasks", "public": "Public tasks", "private": "Private tasks"}
        names = {title: [task.name for task in self.tasks_of(split)] for split, title in titles.items()}
        return {title: listed(tasks, 100) for title, tasks in names.items() if tasks}

    def files_to_send(self, suffix: str) -> str:
        """The opening of a benchmark's instructions."""
        scored, practice = (
            ", ".join(f"`{task.name}{suffix}`" for task in tasks)
            for tasks in (self.tasks_of("public", "private"), self.tasks_of("dev"))
        )
        extra = f" Add {practice} to have the practice split scored too." if practice else ""
        return f"Upload a file for each task ({scored}), together or in a zip.{extra}"


class QualitySpec(WholeTaskSpec):
    """For a benchmark that makes its score from how good the fixed model is, whatever that predicts."""

    # How good the model is. For regression the default is `r2`, and for multi-label `micro_f1`.
    metric: MetricName = "accuracy"

    @classmethod
    def takes(cls, objective: type[Objective]) -> bool:
        return objective.has_labels

    @classmethod
    def defaults_for(cls, objective: type[Objective]) -> dict[str, Any]:
        return super().defaults_for(objective) | {"metric": objective.quality_metric}

    @property
    def quality(self) -> Metric:
        return self.objective_type.metrics.get(self.metric)

    def mean_quality(self, runs: Sequence[Answers]) -> float:
        if self.quality is accuracy:  # With one division, so that equal numbers of right answers tie exactly.
            return float(np.mean([run.truth == run.predicted for run in runs]))
        return fmean(map(self.quality.compute, runs))

    def quality_as(self, name: str, title: str) -> Measure:
        """Another figure on the same scale."""
        own = {field.name: getattr(self.quality, field.name) for field in fields(Measure)}
        return replace(Measure(**own), name=name, title=title)


def labels_by_id(truth: RowSet, rows: RowSet, classes: Sequence[str] | Objective) -> Labels:
    """From a hidden table of ids and labels, in the order of `rows`."""
    ids = rows.table["id"].to_pylist()
    found = truth.find(ids)
    if absent := [one for one in ids if one not in found]:
        message = f"there is no true label for {len(absent):,} rows of {rows.names.rows}, such as {absent[0]}"
        raise InvalidChallenge(Problem("missing-truth", message, truth.names.rows))
    return as_objective(classes).labels(truth)[[found[one] for one in ids]]


def check_truth(
    track: Track[Any], task: Any, rows: RowFiles, checker: RowChecker
) -> Generator[Finding, None, Labels | None]:
    """Of the task's `truth`, which labels these rows. It returns those labels, if they can be read."""
    if task.truth == rows.rows and not task.is_practice:
        yield Finding(("truth",), "exposed-file", "participants get this file, as the table of those rows")
        return None
    objective = track.spec.objective_of(task)
    try:
        table = track.rows(RowFiles(rows=task.truth, vectors=rows.vectors))
        yield from (Finding(("truth",), finding.rule, finding.message) for finding in check_ids(table))
        objective.labels(table)
        if not checker.is_readable(track.rows(rows)):
            return None
        truth = labels_by_id(table, track.rows(rows), objective)
    except InvalidChallenge as error:
        if all(problem.file == task.truth for problem in error.problems):
            yield from findings_of(error, "truth")
        return None
    runs = np.count_nonzero(np.diff(strata := objective.strata(truth))) + 1
    if runs == len(np.unique(strata)) and len(truth) >= 8 * runs and track.spec.conventions is None:
        message = f"the rows of {rows.rows} are sorted by their true label, which gives it away; shuffle them"
        yield Finding(("truth",), "sorted-by-truth", message)
    return truth


def check_row_sets(
    track: Track[Any], task: WholeTask, checker: RowChecker, unlabelled: Container[str] = ()
) -> Iterator[Finding]:
    """No two of the task's sets share a row, and each has labels unless its key is among `unlabelled`."""
    earlier: dict[Location, RowSet] = {}
    for location, rows in track.row_sets(task).items():
        if location[0] not in unlabelled:
            yield from checker.check_labels(location, rows, track.spec.objective_of(task))
        elif checker.is_readable(rows) and rows.has_labels:
            message = f"{rows.names.rows} has a label column, which participants would see"
            yield Finding((*location, "rows"), "pool-labels", message)
        for (name, *_), other in earlier.items():
            yield from checker.check_apart(location, rows, str(name), other)
        earlier[location] = rows


def score_tasks(
    track: Track[Any],
    answers: Mapping[str, AnswerT],
    splits: Sequence[Split],
    score_task: Callable[[Any, Any, AnswerT], TaskResult],
) -> dict[Split, Scores]:
    """Call `score_task(track, task, answer)` for each task of these splits."""
    return {
        split: Scores({task.name: score_task(track, task, answers[task.name]) for task in track.spec.tasks_of(split)})
        for split in splits
    }


def task_parts(writer: FolderWriter, rows: Dataset, training_rows: int, validation: float) -> dict[str, Dataset]:
    """At most that many rows for `train`, `validation` times as many for that, and the rest for `test`."""
    share, shown = min(0.35, training_rows / len(rows)), 1 + validation
    few = rows.with_few_shown(round(shown * training_rows), writer.rng)
    parts = few.split({"test": 1 - shown * share, "train": share, "validation": validation * share}, writer.rng, "test")
    parts["train"] = parts["train"].take(np.arange(min(len(parts["train"]), training_rows)))
    return writer.encoded(parts, "train")


SpecT = TypeVar("SpecT", bound=WholeTaskSpec)


class WholeTaskBenchmark(Benchmark[SpecT, AnswerT]):
    @abstractmethod
    def check_task(self, track: Track[SpecT], task: Any, checker: RowChecker) -> Iterator[Finding]:
        """Its mistakes, beyond those within each row set."""

    def files(self, spec: SpecT) -> Iterator[FileGroup]:
        for task in spec.tasks:
            for name in task.file_names:
                yield FileGroup([name], [task.split], is_visible=task.is_practice or name not in task.secrets)

    def check(self, track: Track[SpecT]) -> Iterator[Finding]:
        spec, tasks = track.spec, track.spec.tasks
        # Published data must stay as published, even where two of its rows are identical.
        checker = RowChecker(compare_vectors=spec.conventions is None)
        sets = [track.row_sets(task) for task in tasks]
        for position, task in enumerate(tasks):
            findings = [*checker.check_sets(sets[position]), *self.check_task(track, task, checker)]
            yield from (finding.under("tasks", position) for finding in findings)
        if not spec.tasks_of("public"):
            yield Finding(("tasks",), "missing-split", "no task has `split: public`, which drives the leaderboard")
        # What a team learns about a task of one split must say nothing about a task of another.
        for earlier, later in combinations(range(len(tasks)), 2):
            if tasks[earlier].split != tasks[later].split and spec.conventions is None:
                for location, rows in sets[later].items():
                    for other in sets[earlier].values():
                        name = f"{other.names.rows} of the {tasks[earlier].split} split"
                        yield from checker.check_apart(("tasks", later, *location), rows, name, other, by_id=False)
