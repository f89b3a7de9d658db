"""The contract between a benchmark and the rest of Datajoust, with helpers for it. `datajoust.testing` tests it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NoReturn, TypeVar

import numpy as np

from datajoust.core.errors import Refused, Rejected, listed, quoted, suggestion
from datajoust.core.registry import Registry, UnknownName, fold_name
from datajoust.data.archives import ORDINARY, Limits
from datajoust.data.submission import Assignment, Submission, assign_files
from datajoust.data.tables.delimited import write_table
from datajoust.data.text import Malformed, decode
from datajoust.folder.row_checks import RowChecker
from datajoust.folder.spec import TrackSpec
from datajoust.folder.validation import Finding
from datajoust.results import Measure, Split, TaskResult
from datajoust.results.details import Detail

if TYPE_CHECKING:
    from datajoust.scoring.task import Task
    from datajoust.scoring.track import Track

SpecT = TypeVar("SpecT", bound=TrackSpec)
AnswerT = TypeVar("AnswerT")
RoleT = TypeVar("RoleT")
Method = Callable[[Any, np.random.Generator], Any]  # from what is visible of a task to an answer
_FIRST_BASELINE = """\
def answer(task):
    first_baseline = next(iter(track.baselines.methods.values()))
    return first_baseline(task.visible, rng)"""


@dataclass(frozen=True)
class BoardLayout:
    """What a track's leaderboard has beside its scores."""

    columns: tuple[str, ...] = ()  # The names of measures to show. `seconds` and `cost_usd` are always shown.
    cost: Measure | None = None  # of the metric `cost_usd`, where the board can also be ranked by that
    shared_credit: Measure | None = None  # where it can also be ranked by each team's share of what results `found`
    is_self_reported: bool = False  # Teams state their figures, and the site cannot measure them.
    baseline_title: str = "Baseline"


@dataclass(frozen=True)
class Description:
    """All that the site, the command line and the kit need to know of a track, short of its data."""

    measures: Sequence[Measure]  # every figure that results report; the first is the score
    instructions: str  # Markdown that tells a participant what to submit
    facts: Mapping[str, str] = field(default_factory=dict)  # settings to show participants, as heading and text
    limits: Limits = ORDINARY  # how large a submission may be, up to `archives.LARGEST`
    board: BoardLayout = BoardLayout()
    requirements: Sequence[str] = ()  # distributions that a kit needs, beyond the scorer's and the fixed model's
    rerun_tolerance: float = 0  # the share by which another evaluation of the same submission may differ
    gives_resamples: bool = False  # Results hold resamples where `track.draws` gives draws. The Ladder needs them.
    seals_details: bool = False  # Results can hold sealed details. Showing those spends the hidden data.
    rejects_late: bool = False  # Scoring can work for minutes and then reject, which costs the team nothing.
    fits_per_seed: int = 1  # how often a task's score trains the fixed model. A slow model's time limit allows for it.
    extra_seconds: int = 0  # what scoring may take beside the fits. With any, it is a long job.
    shows_training: bool = False  # Teams see steps and losses. Fits that use anything hidden are `Context.in_secret`.
    practice_is_optional: bool = False  # The site scores practice tasks only where a submission answers any.


@dataclass(frozen=True)
class FileGroup:
    names: Sequence[str]
    splits: Sequence[Split] = ()  # that cannot be scored without them
    is_visible: bool = False  # No other file ever reaches a participant, a baseline or a container.


@dataclass(frozen=True)
class Reading(Generic[AnswerT]):
    """A valid submission: its answer to each task, and anything its author should be told."""

    answers: dict[str, AnswerT]
    notes: list[str]


@dataclass(frozen=True)
class Scores:
    """What a submission got on one split."""

    tasks: dict[str, TaskResult]
    details: dict[str, Detail] = field(default_factory=dict)  # tables and plots that span the tasks
    notes: Sequence[str] = ()  # never sealed
    system: dict[str, str] = field(default_factory=dict)  # what the team says it ran on, for the leaderboard


def _as_arrays(track: Track[Any], task: Any) -> Any:
    return track.task(task.name)


def _write_ids(track: Track[Any], task: Any, answer: Any) -> tuple[str, bytes]:
    return f"{task.name}.csv", write_table(["id"], [[one] for one in in_order(answer, task.name, "a list of ids")])


def _first_baseline(track: Track[Any]) -> Submission:
    return track.baseline(next(iter(track.baselines.methods)))


@dataclass(frozen=True)
class Baselines:
    """A track's baselines, and how any method gets its input and hands in its answer."""

    methods: Mapping[str, Method]  # A kit holds the file that defines each.
    visible_task: Callable[[Track[Any], Any], Any] = _as_arrays  # what a method is given of one task
    write_answer: Callable[[Track[Any], Any, Any], tuple[str, bytes]] = _write_ids  # a file's name and content
    starter: str = _FIRST_BASELINE  # for the kit's notebook: the source of `answer(task)`, with `rng` and `track`
    sample: Callable[[Track[Any]], Submission] = _first_baseline  # for the kit
    train_model: Collection[str] = ()  # those that train the fixed model, and so need what it needs
    have_source: bool = True  # False where they are entries in the track's files
    # Where `write_answer` takes numbers for positions, and a caller who has seen the ids might mean those:
    # from a task and that caller's answer to one that says which.
    resolve: Callable[[Task, Any], Any] = lambda task, answer: answer

    @classmethod
    def none(cls, reason: str, sample: Callable[[Track[Any]], Submission] = _first_baseline) -> Baselines:
        """For a track whose answers no function can make."""

        def refuse(*_: Any) -> NoReturn:
            raise Refused(reason)

        return cls({}, refuse, refuse, sample=sample)


class Benchmark(ABC, Generic[SpecT, AnswerT]):
    title: ClassVar[str]
    track_spec: type[SpecT]
    roles: Sequence[object] = ()  # what it can do beyond the contract, each as an object of its own
    modes: ClassVar[Mapping[str, Benchmark[Any, Any]]] = {}  # other forms of it, of which a track's `mode` names one

    @abstractmethod
    def describe(self, spec: SpecT) -> Description: ...

    @abstractmethod
    def files(self, spec: SpecT) -> Iterable[FileGroup]:
        """Every file of the track, with who may see it and the splits that need it."""

    @abstractmethod
    def read(self, track: Track[SpecT], submission: Submission, splits: Sequence[Split]) -> Reading[AnswerT]:
        """Validate a submission against visible files alone. Raise `Rejected` with all its problems."""

    @abstractmethod
    def score(self, track: Track[SpecT], answers: dict[str, AnswerT], splits: Sequence[Split]) -> dict[Split, Scores]:
        """`answers` are by task, as `read` gave them."""

    @abstractmethod
    def baselines(self, spec: SpecT) -> Baselines: ...

    def check(self, track: Track[SpecT]) -> Iterable[Finding]:
        """Mistakes in the track's data, located from its entry in the YAML. By default, those within its row sets."""
        checker = RowChecker()
        for position, task in enumerate(track.tasks):
            sets = {("tasks", position, *place): rows for place, rows in track.row_sets(task.spec).items()}
            yield from checker.check_sets(sets)
            has_labels = task.objective.classes or not task.objective.has_classes
            for place, rows in sets.items():
                if has_labels and checker.is_readable(rows) and task.objective.is_labelled(rows):
                    yield from checker.check_labels(place, rows, task.objective)

    def role(self, kind: type[RoleT]) -> RoleT | None:
        return next((role for role in self.roles if isinstance(role, kind)), None)


def read_tasks(
    spec: TrackSpec,
    submission: Submission,
    splits: Sequence[Split],
    suffix: str,
    read: Callable[[Any, str, str], AnswerT],
) -> Reading[AnswerT]:
    """Call `read(task, file name, text)` on the file that is named for each task of these splits."""
    tasks = {task.name: task for task in spec.tasks_of(*splits)}
    assignment = assign_files(submission.files, {task.name: [task.name] for task in spec.tasks}, list(tasks), suffix)
    return read_answers(submission, assignment, lambda name, *file: read(tasks[name], *file))


def read_answers(
    submission: Submission, assignment: Assignment, read: Callable[[str, str, str], AnswerT]
) -> Reading[AnswerT]:
    """Call `read(task name, file name, text)` for every task, and reject with the problems of all."""
    return read_contents(submission, assignment, lambda task, name, content: read(task, name, decode(content)))


def read_contents(
    submission: Submission, assignment: Assignment, read: Callable[[str, str, bytes], AnswerT]
) -> Reading[AnswerT]:
    """The same, for files that need not be text."""
    answers, problems = {}, list(assignment.problems)
    for task, name in assignment.files.items():
        try:
            answers[task] = read(task, name, submission.files[name])
        except Malformed as fault:
            problems.append(fault.in_file(name))
        except Rejected as rejection:
            problems += rejection.all_problems
    if problems:
        raise Rejected(*problems)
    return Reading(answers, assignment.notes)


def in_order(answer: Any, task_name: str, wanted: str) -> list[Any]:
    """The items of a list, an array or a pandas Series. Iterating over anything else could give an unmeant answer."""
    if (
        not isinstance(answer, Iterable)
        or isinstance(answer, Mapping | Set | str | bytes)
        or getattr(answer, "ndim", 1) != 1
    ):
        raise Refused(f"The answer to task {task_name} must be {wanted}, and is a {type(answer).__name__}.")
    return list(answer)


DEFAULT_BENCHMARK = "selection"
_BUILT_IN = (
    "selection", "debugging", "acquisition", "creation", "prompting", "time-to-accuracy", "valuation", "slicing",
    "test-creation", "mixing",
)  # fmt: skip
BENCHMARKS: Registry[Benchmark[Any, Any]] = Registry(
    "benchmark",
    "datajoust.benchmarks",
    {name: f"datajoust.benchmarks.{name.replace('-', '_')}:benchmark" for name in _BUILT_IN},
)


def benchmark_for(name: str, mode: object) -> Benchmark[Any, Any]:
    """The benchmark that runs a track with this `benchmark` and `mode`."""
    benchmark = BENCHMARKS.get(name)
    if not (modes := benchmark.modes) or (mode is None and "mode" not in benchmark.track_spec.model_fields):
        return benchmark
    if not isinstance(mode, str):
        raise UnknownName(f"a track of this benchmark needs a `mode`: one of {listed(modes)}")
    if fold_name(mode) not in modes:
        raise UnknownName(f"there is no mode {quoted(mode)}; {suggestion(mode, modes)}")
    return modes[fold_name(mode)]
