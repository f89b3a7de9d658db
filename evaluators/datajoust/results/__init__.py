"""What scoring returns. The site and the command line render these without knowing the benchmark."""

import platform
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from math import floor, fsum, hypot, log10
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from datajoust.core.errors import listed, printable
from datajoust.core.version import VERSION
from datajoust.results.details import Detail, Record, Sealed
from datajoust.results.html import report
from datajoust.results.subgroups import DETAIL, Subgroup, subgroup_table

Split = Literal["dev", "public", "private"]
SPLITS: tuple[Split, ...] = ("dev", "public", "private")
# The sealed metrics of results that were stored before they named their own, by the name of the score.
# Swapping two rows of an order moves the area under a repair curve only if one of their labels is wrong.
_SEALED_METRICS = {"fraction_repaired": {"area_under_curve"}}


def direction(higher_is_better: bool | None) -> str:
    return {True: "higher is better", False: "lower is better", None: ""}[higher_is_better]


def _short(value: float) -> str:
    """For a figure whose measure is not at hand."""
    return f"{value:.4g}" if 0 < abs(value) < 0.01 else f"{value:,.4f}"


def _figures(metrics: Mapping[str, float | None]) -> str:
    return listed((f"{name} {_short(value)}" for name, value in metrics.items() if value is not None), 6)


@dataclass(frozen=True, kw_only=True)
class Measure:
    """How to read and show one kind of figure."""

    name: str
    title: str
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0.0, 1.0)
    decimals: int = 4
    is_timed: bool = False  # It is read from a clock, so two evaluations of one submission differ in it.
    is_sealed: bool = False  # It tells of a scored task's secret, so it is shown only with the sealed details.
    has_unit: bool = False  # It is in the unit of the labels, which may make it very small or very large.

    def decimals_for(self, value: float) -> int:
        if not self.has_unit or not value:
            return self.decimals
        return max(0, min(20, self.decimals - floor(log10(abs(value)))))

    def format(self, value: float | None) -> str:
        return "\N{EN DASH}" if value is None else f"{value:,.{self.decimals_for(value)}f}"

    @property
    def direction(self) -> str:
        return direction(self.higher_is_better)

    def is_missed(self, value: float) -> bool:
        """Whether this value only stands for a target that was not reached."""
        return False

    def format_ends(self, low: float, high: float) -> tuple[str, str]:
        """Of an interval. One that runs up to a missed target has no second end."""
        return (f"{self.format(low)} or more", "") if self.is_missed(high) else (self.format(low), self.format(high))


class Usage(Record):
    """What a container took."""

    wall_seconds: float
    cpu_seconds: float
    peak_memory_mb: int
    cost_usd: float | None = None  # where its queue has a price

    @classmethod
    def total(cls, runs: Sequence["Usage"], hourly_price: float | None) -> "Usage":
        wall = round(sum(run.wall_seconds for run in runs), 2)
        return cls(
            wall_seconds=wall,
            cpu_seconds=round(sum(run.cpu_seconds for run in runs), 2),
            peak_memory_mb=max(run.peak_memory_mb for run in runs),
            cost_usd=None if hourly_price is None else wall / 3600 * hourly_price,
        )

    def __str__(self) -> str:
        cost = "" if self.cost_usd is None else f", {dollars(self.cost_usd)}"
        return f"{self.wall_seconds:,.2f} s, {self.cpu_seconds:,.2f} s of CPU, {self.peak_memory_mb:,} MB at most{cost}"


def dollars(amount: float) -> str:
    """Runs often cost a small part of a cent, so two digits that matter are kept."""
    return f"${amount:,.{max(2, 1 - floor(log10(amount))) if amount else 2}f}"


class Machine(Record):
    processor: str
    cores: int
    memory_mb: int
    accelerators: list[str]
    engine: str

    def __str__(self) -> str:
        parts = [self.processor, f"{self.cores} cores", f"{self.memory_mb / 1024:,.0f} GB", *self.accelerators]
        return f"{', '.join(parts)}; {self.engine}"


# The score under each resample of the test rows, where that was asked for. It is in no JSON: it says too much of them.
_Resamples = Annotated[list[float], Field(exclude=True, repr=False)]


Metrics = dict[str, float | None]  # None for a figure that this result lacks, such as a cost without a price


class Resampled(Record):
    score: float
    resamples: _Resamples


class TaskResult(Record):
    score: float
    resamples: _Resamples = []
    unseen: _Resamples = []  # the part of each resample that allows for a row unlike those seen
    bias: _Resamples = []  # the part that allows for a score that may be off to one side: 0, or the most that it may be
    # These two come with resamples too, for comparisons: each class's F1, and a number for each thing picked.
    classes: Annotated[dict[str, Resampled], Field(exclude=True, repr=False)] = {}
    choices: Annotated[list[int] | None, Field(exclude=True, repr=False)] = None
    # For shared credit: the name of each thing that it found, and what that adds to the score. It is in no JSON either.
    found: Annotated[dict[str, float], Field(exclude=True, repr=False)] = {}
    metrics: Metrics
    subgroups: Annotated[dict[str, Subgroup], Field(exclude_if=lambda found: not found)] = {}
    details: dict[str, Detail] = {}
    usage: Usage | None = None

    def __repr__(self) -> str:
        return f"<TaskResult: {_figures(self.metrics)}>"

    __str__ = __repr__

    def all_details(self, measure: Measure) -> dict[str, Detail]:
        """With a table of any subgroups, unless the benchmark has made its own."""
        table = {DETAIL: subgroup_table(self.subgroups, measure.format)} if self.subgroups else {}
        return table | self.details


def sealed(details: Mapping[str, Detail]) -> dict[str, Detail]:
    return {key: detail.model_copy(update={"sealed": True}) for key, detail in details.items()}


class Result(Record):
    """One submission's figures on one split of one track version."""

    score: float
    resamples: _Resamples = []
    metric: str
    higher_is_better: bool | None = None  # None only as an earlier version stored it
    metrics: Metrics
    sealed_metrics: Annotated[list[str], Field(exclude_if=lambda names: not names)] = []
    tasks: dict[str, TaskResult]
    details: dict[str, Detail] = {}  # those that span the tasks
    split: Split
    track: str
    track_version: str
    submission_sha256: str
    versions: dict[str, str]
    device: str = ""  # that the fixed model was trained on
    notes: list[str] = []
    usage: Usage | None = None  # of a container, over these tasks
    machine: Machine | None = None
    system: dict[str, str] = {}  # what a team says it ran on, as heading and text. Its leaderboard row shows this.

    def __repr__(self) -> str:
        return f"<Result: {self._headline}>"

    def __str__(self) -> str:
        others = {name: value for name, value in self.metrics.items() if name != self.metric}
        lines = [self._headline, *([f"Also: {_figures(others)}"] if _figures(others) else [])]
        if len(self.tasks) > 1:
            lines.append(f"By task: {_figures({name: task.score for name, task in self.tasks.items()})}")
        return "\n".join([*lines, *(printable(note, 300) for note in self.notes[:3])])

    @property
    def _direction(self) -> str:
        return "" if self.higher_is_better is None else f" ({direction(self.higher_is_better)})"

    @property
    def _headline(self) -> str:
        return f"{self.metric} {_short(self.score)}{self._direction} on the {self.split} split of track {self.track}"

    def _repr_html_(self, measures: Sequence[Measure] = ()) -> str:
        plain = {name: Measure(name=name, title=name.replace("_", " ").capitalize()) for name in self.metrics}
        shown = plain | {measure.name: measure for measure in measures}
        return report.fragment(
            f"{shown[self.metric].title}: {shown[self.metric].format(self.score)}",
            f"On the {self.split} split of track {self.track}{self._direction}.",
            f"The container took {self.usage}, on {self.machine}." if self.usage else "",
            self.notes,
            self.task_table([*shown.values()]),
            {"": self.details} | {f"{name}: ": task.details for name, task in self.tasks.items()},
        )

    @property
    def found(self) -> dict[str, float]:
        """What its tasks found. The credits add up to the score, which is the mean over tasks."""
        by_task = ((name, *item) for name, task in self.tasks.items() for item in task.found.items())
        return {f"{task}/{name}": credit / len(self.tasks) for task, name, credit in by_task}

    def html_page(self, measures: Sequence[Measure]) -> str:
        return report.page(self.track, self._repr_html_(measures))

    def task_table(self, measures: Sequence[Measure]) -> tuple[list[str], list[list[str]]]:
        """Its headings, and a row for each task."""
        shown = self.task_measures(measures)
        rows = [[name, *(one.format(task.metrics[one.name]) for one in shown)] for name, task in self.tasks.items()]
        return ["Task", *(one.title for one in shown)], rows

    def without_sealed(self) -> "Result":
        """The result with a `Sealed` note in the place of each sealed detail, and no metric that tells as much."""
        hidden = set() if self.split == "dev" else {*self.sealed_metrics, *_SEALED_METRICS.get(self.metric, ())}

        def changes(part: Result | TaskResult) -> dict[str, object]:
            details = {key: Sealed(title=one.title) if one.sealed else one for key, one in part.details.items()}
            metrics = {name: value for name, value in part.metrics.items() if name not in hidden}
            subgroups: dict[str, object] = {"subgroups": {}} if isinstance(details.get(DETAIL), Sealed) else {}
            return {"metrics": metrics, "details": details, **subgroups}

        return self._with_parts(changes)

    def task_measures(self, measures: Sequence[Measure]) -> list[Measure]:
        """The columns of a table of its tasks. A target that all of them missed is said once, by the score."""
        reported = (one for one in measures if one.name in self.metrics)
        return [one for one in reported if not (one.name == self.metric and one.is_missed(self.score))]

    def score_only(self) -> "Result":
        """Without its notes too, since a benchmark's remarks can tell how a task went."""
        return self.model_copy(update={"metrics": {self.metric: self.score}, "tasks": {}, "details": {}, "notes": []})

    def without_confidential(self) -> "Result":
        return self._with_parts(lambda part: {"details": {k: v for k, v in part.details.items() if not v.confidential}})

    def _with_parts(self, changes: Callable[["Result | TaskResult"], dict[str, object]]) -> "Result":
        """With these changes to itself and to each of its tasks."""
        tasks = {name: task.model_copy(update=changes(task)) for name, task in self.tasks.items()}
        return self.model_copy(update=changes(self) | {"tasks": tasks})


def mean_metrics(tasks: Mapping[str, TaskResult]) -> Metrics:
    """The mean over tasks of each metric that all of them report."""
    reports = [task.metrics for task in tasks.values()]
    shared = [name for name in reports[0] if all(name in report for report in reports)]
    known = {name: [value for report in reports if (value := report[name]) is not None] for name in shared}
    return {name: fmean(values) if len(values) == len(reports) else None for name, values in known.items()}


def mean_resamples(tasks: Collection[TaskResult]) -> list[float]:
    """One unseen row allows for all tasks, where it counts most. One in each would pull the mean aside.

    Biases do not average out, so the same resamples allow for those of all tasks.
    """
    others = sorted((task.unseen for task in tasks if task.unseen), key=lambda part: hypot(*part))[:-1]
    biases = sorted((task.bias for task in tasks if task.bias), key=lambda part: hypot(*part))
    most = fsum(max(part, key=abs) for part in biases)
    parts = [*(task.resamples for task in tasks), *([-one for one in part] for part in (*others, *biases))]
    parts += [[most * bool(one) for one in part] for part in biases[-1:]]
    return [fsum(values) / len(tasks) for values in zip(*parts, strict=True)]


@cache
def library_versions(*others: str) -> dict[str, str]:
    libraries = {name: version(name) for name in ("scikit-learn", "numpy", "scipy", *others)}
    return {"datajoust": VERSION, "python": platform.python_version(), **libraries}
