"""Debugging: order the training rows so that repairing few labels makes the model good again."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from datajoust.arrays import Ints
from datajoust.benchmarks.debugging.baselines import suited_to
from datajoust.benchmarks.debugging.reading import read_order
from datajoust.benchmarks.debugging.recipe import DebuggingRecipe
from datajoust.benchmarks.debugging.roles import ROLES
from datajoust.benchmarks.debugging.scoring import measures, score_task, wrong_rows
from datajoust.benchmarks.debugging.spec import ANSWER_FORMAT, SUFFIX, DebuggingSpec, DebuggingTask
from datajoust.benchmarks.debugging.visible import VisibleTask
from datajoust.benchmarks.whole_tasks import WholeTaskBenchmark, check_row_sets, check_truth, score_tasks
from datajoust.core.errors import InvalidChallenge, listed
from datajoust.data.submission import Submission
from datajoust.folder.row_checks import RowChecker
from datajoust.folder.validation import Finding
from datajoust.results import Split
from datajoust.scoring.benchmark import Baselines, Description, Reading, Scores, in_order, read_tasks
from datajoust.scoring.task import Task
from datajoust.scoring.track import Track

_ORDER = "a list of row numbers, in order, or of their ids"
_STARTER = """\
def answer(task):
    vectors, labels = task.train.vectors, task.train.labels
    centres = {name: vectors[labels == name].mean(axis=0) for name in set(labels)}
    distances = np.linalg.norm(vectors - [centres[name] for name in labels], axis=1)
    return task.train.at(np.argsort(-distances))  # first the rows farthest from their class's centre"""
_STARTER_BY_FIT = """\
def answer(task):
    vectors = np.column_stack([task.train.vectors, np.ones(len(task.train))])
    labels = task.train.labels.reshape(len(vectors), -1).astype(float)
    fitted = vectors @ np.linalg.lstsq(vectors, labels, rcond=0.1)[0]
    misses = np.abs(labels - fitted).sum(axis=1)
    return task.train.at(np.argsort(-misses))  # first the rows that a linear fit misses most"""


def _write_order(track: Track[DebuggingSpec], task: DebuggingTask, answer: Any) -> tuple[str, bytes]:
    return task.name + SUFFIX, "".join(f"{row}\n" for row in in_order(answer, task.name, _ORDER)).encode()


def _as_positions(task: Task, answer: Any) -> Ints:
    return task.train[in_order(answer, task.name, _ORDER)].positions


def check_noisy_task(track: Track[Any], task: DebuggingTask, checker: RowChecker) -> Iterator[Finding]:
    yield from check_row_sets(track, task, checker)
    if task.noise and (reason := task.noise.why_unsuited(track.spec.objective_of(task))):
        yield Finding(("noise",), "objective", reason)
    elif task.noise and (unknown := task.noise.unknown_classes(task.classes)):
        yield Finding(("noise", "flips"), "unknown-label", f"these are not among the classes: {listed(unknown)}")
    if task.noise and not track.files.has(task.train.rows):
        yield Finding(("noise",), "not-derived", f"run `datajoust derive` to write {task.train.rows}")
    truth = yield from check_truth(track, task, task.train, checker)
    with suppress(InvalidChallenge):  # Labels that cannot be read have been reported.
        if truth is not None and not wrong_rows(track, task).any():
            yield Finding(("truth",), "no-noise", "every training label is already true, so there is nothing to find")


class Debugging(WholeTaskBenchmark[DebuggingSpec, Ints]):
    title = "Debugging"
    track_spec = DebuggingSpec
    roles = (DebuggingRecipe(), *ROLES)

    def describe(self, spec: DebuggingSpec) -> Description:
        final, slack = f"the test {spec.quality.in_text} that the model has with every label true", 1 - spec.target
        is_share = spec.quality.higher_is_better and spec.quality.bounds[0] == 0
        target = f"{spec.target * 100:g}% of {final}" if is_share else f"Within {slack * 100:g}% of {final}, or better"
        return Description(
            measures(spec),
            f"{spec.files_to_send(SUFFIX)}\n\n{ANSWER_FORMAT}",
            {"Fixed model": spec.model.describe(), "Target": target, **spec.task_facts()},
            requirements=spec.providers(spec.metric),
            gives_resamples=True,
            seals_details=True,
            practice_is_optional=True,
        )

    def check(self, track: Track[DebuggingSpec]) -> Iterator[Finding]:
        yield from super().check(track)
        if track.model and track.model.needs.seconds:
            reason = f"debugging trains the model again for every wrong label, and {track.spec.model.name} is too slow"
            yield Finding(("model",), "model", reason)

    def check_task(self, track: Track[DebuggingSpec], task: DebuggingTask, checker: RowChecker) -> Iterator[Finding]:
        return check_noisy_task(track, task, checker)

    def read(self, track: Track[DebuggingSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Ints]:
        def read_task(task: DebuggingTask, file_name: str, text: str) -> Ints:
            return read_order(file_name, text, len(track.rows(task.train)))

        return read_tasks(track.spec, submission, splits, SUFFIX, read_task)

    def score(
        self, track: Track[DebuggingSpec], answers: dict[str, Ints], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        return score_tasks(track, answers, splits, score_task)

    def baselines(self, spec: DebuggingSpec) -> Baselines:
        starter = _STARTER if spec.objective_type.has_one_class_a_row else _STARTER_BY_FIT
        return Baselines(suited_to(spec), VisibleTask.of, _write_order, starter, resolve=_as_positions)


benchmark = Debugging()
