"""Selection: choose the training rows, and perhaps their labels, under a size cap."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from datajoust.benchmarks.selection import baselines, texts
from datajoust.benchmarks.selection.checks import check_track
from datajoust.benchmarks.selection.documents import VisibleDocuments
from datajoust.benchmarks.selection.reading import read_subsets
from datajoust.benchmarks.selection.recipe import FOR_DOCUMENTS, SelectionRecipe
from datajoust.benchmarks.selection.roles import FORM, MERGER, OVERLAP, PICKER
from datajoust.benchmarks.selection.scoring import score_task
from datajoust.benchmarks.selection.spec import SelectionSpec, Subset
from datajoust.benchmarks.selection.visible import VisibleTask, write_selection
from datajoust.core.compute import side_by_side
from datajoust.data.submission import Submission
from datajoust.folder.validation import Finding
from datajoust.results import SPLITS, Split, TaskResult
from datajoust.scoring.benchmark import AnswerT, Baselines, Benchmark, Description, FileGroup, Reading, Scores
from datajoust.scoring.track import Track

SpecT = TypeVar("SpecT", bound=SelectionSpec)


class PoolBenchmark(Benchmark[SpecT, AnswerT]):
    """Each task has a pool that participants get, and test rows."""

    def files(self, spec: SpecT) -> Iterator[FileGroup]:
        held = [split for split in SPLITS if all(split in spec.scored_rows(task) for task in spec.tasks_of(split))]
        for task in spec.tasks:
            scored = {split: rows for split, rows in spec.scored_rows(task).items() if split in held}
            yield FileGroup(task.pool.names, list(scored), is_visible=True)
            for key, rows in task.tests.items():
                is_visible = key == "dev" or (key == "public" and (spec.open_test or task.practice))
                yield FileGroup(rows.names, [split for split in scored if scored[split] == rows], is_visible)

    def check(self, track: Track[Any]) -> Iterable[Finding]:
        return check_track(track)


class SubsetBenchmark(PoolBenchmark[SpecT, Subset]):
    def read(self, track: Track[Any], submission: Submission, splits: Sequence[Split]) -> Reading[Subset]:
        return read_subsets(track, submission, splits)


def tasks_in(split: Split, scored: Mapping[str, Mapping[Split, TaskResult]]) -> dict[str, TaskResult]:
    return {name: results[split] for name, results in scored.items() if split in results}


def describe_pool(spec: SelectionSpec, instructions: str) -> Description:
    measures, needed = spec.objective_type.measures(spec.metric), spec.providers(spec.metric)
    return Description(
        measures, instructions, texts.facts(spec), requirements=needed, gives_resamples=True, shows_training=True
    )


class Selection(SubsetBenchmark[SelectionSpec]):
    title = "Selection"
    track_spec = SelectionSpec
    roles = (SelectionRecipe(), FOR_DOCUMENTS, FORM, MERGER, OVERLAP, PICKER)

    def describe(self, spec: SelectionSpec) -> Description:
        return describe_pool(spec, texts.instructions(spec))

    def score(
        self, track: Track[SelectionSpec], answers: dict[str, Subset], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        tasks = track.spec.tasks_of(*splits)
        largest = max(len(answers[task.name].rows) * track.rows(task.pool).vectors.shape[1] for task in tasks)
        scored = side_by_side(
            lambda task: (task.name, score_task(track, task, answers[task.name], splits)),
            tasks,
            worthwhile=track.spec.model.build().gains_from_threads(largest),
        )
        return {split: Scores(tasks_in(split, dict(scored))) for split in splits}

    def baselines(self, spec: SelectionSpec) -> Baselines:
        visible = VisibleTask.of if spec.objective_type.has_labels else VisibleDocuments.of
        methods = baselines.suited_to(spec)
        return Baselines(methods, visible, write_selection, texts.starter(spec), train_model=["early-loss"])


benchmark = Selection()
