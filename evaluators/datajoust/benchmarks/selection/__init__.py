"""Selection: choose the training rows, and perhaps their labels, under a size cap."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from datajoust.benchmarks.base import Benchmark, Method, Reading
from datajoust.benchmarks.selection import baselines, building, consensus, container, wording
from datajoust.benchmarks.selection.answers import write_selection
from datajoust.benchmarks.selection.checking import check_track
from datajoust.benchmarks.selection.reading import read_subsets
from datajoust.benchmarks.selection.scoring import reported_metrics, score_task
from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask, Subset
from datajoust.benchmarks.selection.visible import VisibleTask
from datajoust.compute import side_by_side
from datajoust.containers.inputs import TakesContainers, TaskInput
from datajoust.folder.validation import Finding
from datajoust.folder.writing import FolderWriter
from datajoust.harvest.contract import Merged, MergesAnswers, Picked, PicksRows
from datajoust.metrics import METRICS
from datajoust.prepare.digits import DIGITS_CREDIT, handwritten_digits
from datajoust.results import SPLITS, Measure, Split, TaskResult
from datajoust.submission import Submission
from datajoust.track import Track


class Selection(Benchmark[SelectionSpec, Subset], TakesContainers, PicksRows, MergesAnswers):
    title = "Selection"
    track_spec = SelectionSpec
    task_spec = SelectionTask
    stand_ins = {"labels": "given", "cap": 2}
    visible_settings = {"model", "seeds", "metric", "labels", "cap", "open_test"}
    visible_task_settings = {"classes", "pool", "dev", "public", "private", "practice"}
    picks_from = "pool"
    picked_title = choices_title = "Rows selected"
    gives_resamples = True
    consensus_holds = consensus.HOLDS
    consensus_columns = consensus.COLUMNS

    def measures(self, spec: SelectionSpec) -> list[Measure]:
        return list(reported_metrics(spec))

    def facts(self, spec: SelectionSpec) -> dict[str, str]:
        return wording.facts(spec)

    def instructions(self, spec: SelectionSpec) -> str:
        return wording.instructions(spec)

    def answer_format(self, spec: SelectionSpec) -> str:
        return wording.answer_format(spec)

    def task_input(self, track: Track[SelectionSpec], task: SelectionTask) -> TaskInput:
        return container.task_input(track.spec, task)

    def container_starter(self) -> str:
        return container.STARTER

    def picked(self, spec: SelectionSpec, answer: Subset) -> Picked:
        order = consensus.classes_in_turn(answer.labels)
        return Picked(answer.rows[order], answer.labels[order] if spec.labels == "supplied" else None)

    def choices(self, spec: SelectionSpec, answer: Subset) -> Iterable[int]:
        return map(int, answer.rows.astype("int64") << 16 | answer.labels)

    def merge(self, track: Track[SelectionSpec], task: SelectionTask, answers: Sequence[Subset]) -> Merged:
        return consensus.merge_subsets(task, track.rows(task.pool), answers)

    def visible_files(self, spec: SelectionSpec) -> Collection[str]:
        shown = [(task.pool, task.dev, task.public if spec.open_test or task.practice else None) for task in spec.tasks]
        return [name for splits in shown for files in splits if files for name in files.names]

    def hidden_files(self, spec: SelectionSpec) -> Collection[str]:
        hidden = [(task.private, None if spec.open_test or task.practice else task.public) for task in spec.tasks]
        return [name for splits in hidden for files in splits if files for name in files.names]

    def split_files(self, spec: SelectionSpec) -> dict[Split, list[str]]:
        return {
            split: [name for task in tasks for name in (*task.pool.names, *spec.scored_rows(task)[split].names)]
            for split in SPLITS
            if (tasks := spec.tasks_of(split)) and all(split in spec.scored_rows(task) for task in tasks)
        }

    def check(self, track: Track[SelectionSpec]) -> Iterable[Finding]:
        return check_track(track)

    def read(self, track: Track[SelectionSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Subset]:
        return read_subsets(track, submission, splits)

    def score(
        self, track: Track[SelectionSpec], answers: dict[str, Subset], splits: Sequence[Split]
    ) -> dict[Split, dict[str, TaskResult]]:
        tasks = track.spec.tasks_of(*splits)
        largest = max(len(answers[task.name].rows) * track.rows(task.pool).vectors.shape[1] for task in tasks)
        scored = side_by_side(
            lambda task: (task.name, score_task(track, task, answers[task.name], splits)),
            tasks,
            worthwhile=track.spec.model.build().gains_from_threads(largest),
        )
        return {split: {name: results[split] for name, results in scored if split in results} for split in splits}

    def baselines(self, spec: SelectionSpec) -> Mapping[str, Method]:
        return baselines.suited_to(spec)

    def visible_task(self, track: Track[SelectionSpec], task: SelectionTask) -> VisibleTask:
        return VisibleTask.of(track, task)

    def write_answer(self, track: Track[SelectionSpec], task: SelectionTask, answer: Any) -> tuple[str, bytes]:
        return write_selection(track, task, answer)

    def starter(self, spec: SelectionSpec) -> str:
        return wording.starter(spec)

    def requirements(self, spec: SelectionSpec) -> list[str]:
        return [*super().requirements(spec), *METRICS.provider(spec.metric)]

    def write_example(self, writer: FolderWriter) -> None:
        writer.describe(
            summary="Choose the 50 handwritten digits that teach a fixed model the most.",
            overview=building.OVERVIEW,
            data=f"{building.DATA_PAGE}\n{DIGITS_CREDIT}",
            tracks=[building.write_track(writer, handwritten_digits(writer.rng), "digits", cap=50)],
        )


benchmark = Selection()
