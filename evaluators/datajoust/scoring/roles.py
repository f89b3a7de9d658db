"""The roles: what a benchmark can do beyond its contract. Those that write a challenge are in `prepare.recipe`."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from datajoust.arrays import Ints
from datajoust.core.compute import named_seed
from datajoust.core.errors import Problem
from datajoust.data.tables.delimited import write_table
from datajoust.folder.spec import RowFiles
from datajoust.objectives import Objective
from datajoust.sandbox.spec import Resources
from datajoust.sandbox.streams import Member
from datajoust.sandbox.trials import Trial

if TYPE_CHECKING:
    from datajoust.scoring.track import Track

ReadColumn = Callable[["Track[Any]"], Sequence[str]]


@dataclass(frozen=True)
class Overlap:
    """The role by which two answers are compared. They overlap as their numbers do."""

    title: str
    choices: Callable[[Any], Iterable[int]]  # from an answer to a number below 2**63 for each thing that it picked


def overlap_title(track: Track[Any]) -> str:
    return overlap.title if (overlap := track.benchmark.role(Overlap)) else ""


@dataclass(frozen=True)
class Derivation:
    """The role that makes visible files from hidden ones. It gives those that are absent or out of date, by name."""

    files: Callable[[Track[Any], np.random.Generator], Iterable[tuple[str, bytes]]]


def derived_files(track: Track[Any], rng: np.random.Generator) -> Iterable[tuple[str, bytes]]:
    return derivation.files(track, rng) if (derivation := track.benchmark.role(Derivation)) else ()


@dataclass(frozen=True)
class Picked:
    rows: Ints  # row numbers, in the order to show them
    labels: Ints | None = None  # the class of each, where the team supplied it and each row has exactly one
    is_ranking: bool = False  # whether that order is the team's own


@dataclass(frozen=True)
class Picker:
    """The role by which answers are shown as thumbnails or clips."""

    rows: str  # the key of a task that names the set of rows
    title: str
    picked: Callable[[Any, Any], Picked]  # from a spec and an answer


@dataclass(frozen=True)
class Merged:
    """One task's consensus."""

    answer: Any  # as `write_answer` takes it
    # Its records, by column. Where the benchmark has a `Picker`, the column `row` says which row each is about.
    columns: Mapping[str, Any]


@dataclass(frozen=True)
class Merger:
    """The role by which a round is harvested."""

    # From a track that holds no hidden file, a task, and answers as `read` gave them, the best team's first.
    merge: Callable[[Track[Any], Any, Sequence[Any]], Merged]
    holds: str  # plain text on what a consensus is, and what it is not
    columns: dict[str, str]  # the meaning of each column of `Merged`
    # Files that answers refer to by position. If one changes, an old answer is still valid but means nothing.
    positional_files: Callable[[Any], Collection[str]] = lambda spec: ()


@dataclass(frozen=True)
class TaskInput:
    """What a container finds in /input. It finds nothing else."""

    budget: float
    classes: list[str]
    output: str  # the name of the file to write
    rows: Mapping[str, RowFiles | None]  # each becomes NAME.csv and NAME.npy
    files: Mapping[str, str] = field(default_factory=dict)  # copied as they are: the name in /input, and in the folder
    settings: Mapping[str, Any] = field(default_factory=dict)  # more for task.json
    # By set of rows and then by heading: further columns of its table. Each is read only when a container runs.
    columns: Mapping[str, Mapping[str, ReadColumn]] = field(default_factory=dict)


@dataclass(frozen=True)
class ContainerForm:
    """The role that lets a benchmark have tracks in the closed division."""

    task_input: Callable[[Track[Any], Any], TaskInput]  # never test rows or true labels, even those that teams have
    answer_format: Callable[[Any], str]  # from a spec to Markdown on what one task's file holds
    starter: str  # for the kit: the source of `answer(task, rng)`, which returns the rows of a valid CSV file


def task_file(track: Track[Any], task_name: str, limits: Resources, settings: Mapping[str, Any]) -> Member:
    description = {"benchmark": track.spec.benchmark, "task": task_name, "limits": limits.amounts(), **settings}
    return Member.of_bytes("task.json", json.dumps(description, indent=2).encode() + b"\n")


def container_seed(*names: str) -> int:
    return named_seed("container", *names) >> 1  # It fits a signed 32-bit integer.


def input_members(track: Track[Any], task_name: str, given: TaskInput, limits: Resources) -> Iterator[Member]:
    """Only the track's inputs can be read, so a benchmark that names a secret file fails instead of mounting it."""
    track = track.with_files(track.files.inputs)
    objective = track.spec.objective_type(given.classes)
    settings = {"budget": given.budget, "objective": objective.name, "classes": given.classes}
    settings["seed"] = container_seed(task_name)
    yield task_file(track, task_name, limits, {**settings, "output": given.output, **given.settings})
    for name, files in given.rows.items():
        if files:
            yield Member.of_bytes(f"{name}.csv", _plain_table(track, files, objective, given.columns.get(name, {})))
            for path, source in files_beside(name, files).items():
                yield Member.of_file(path, track.files.path(source))
    for name, source in given.files.items():
        yield Member.of_file(name, track.files.path(source))


def files_beside(name: str, files: RowFiles) -> dict[str, str]:
    """Those that come with the table NAME.csv: the name in /input, and in the folder."""
    by_ending = {".npy": files.vectors, ".zip": files.media, "-raw.npy": files.raw, "-offsets.npy": files.offsets}
    return {name + ending: source for ending, source in by_ending.items() if source}


def _plain_table(track: Track[Any], files: RowFiles, objective: Objective, others: Mapping[str, ReadColumn]) -> bytes:
    """One form, however the organizer saved it."""
    rows = track.rows(files)
    columns = {"id": rows.table["id"].to_pylist()}
    columns |= {"label": objective.texts(objective.labels(rows))} if objective.is_labelled(rows) else {}
    columns |= {heading: list(read(track)) for heading, read in others.items()}
    return write_table(list(columns), list(zip(*columns.values(), strict=True)))


TrialT = TypeVar("TrialT", bound=Trial)


class RunTrial(Protocol):
    def __call__(self, make: Callable[[], TrialT], title: str) -> tuple[TrialT, Problem | None]:
        """Runs trials, alone on the engine, until one is not disturbed: that, and what was wrong with its ending."""


@dataclass(frozen=True)
class Timing:
    answer: Any  # as the benchmark's `score` takes it
    # Why the result is void, if it is. The first says nothing of the task's data, or of what the container wrote.
    problems: list[Problem]


@dataclass(frozen=True)
class ContainerTimer:
    """The role of a benchmark that takes containers alone, and runs each as often as it needs."""

    time_task: Callable[[Track[Any], Any, RunTrial], Timing]
    example: str  # for the kit: the source of a `main.py`, which may use NumPy


def takes_containers(track: Track[Any]) -> bool:
    return bool(track.benchmark.role(ContainerForm) or track.benchmark.role(ContainerTimer))
