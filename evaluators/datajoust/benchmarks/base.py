"""The contract between a benchmark and the rest of Datajoust. `datajoust.testing` tests it."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from datajoust.errors import Rejected
from datajoust.folder.spec import TaskSpec, TrackSpec
from datajoust.formats.text import Malformed, decode

if TYPE_CHECKING:
    from datajoust.folder.validation import Finding
    from datajoust.folder.writing import FolderWriter
    from datajoust.results import Detail, Measure, Split, TaskResult
    from datajoust.submission import Assignment, Submission
    from datajoust.track import Track

SpecT = TypeVar("SpecT", bound=TrackSpec)
AnswerT = TypeVar("AnswerT")


@dataclass(frozen=True)
class Reading(Generic[AnswerT]):
    """A valid submission: its answer to each task, and anything its author should be told."""

    answers: dict[str, AnswerT]
    notes: list[str]


class Benchmark(ABC, Generic[SpecT, AnswerT]):
    title: ClassVar[str]
    track_spec: type[SpecT]
    task_spec: ClassVar[type[TaskSpec]]
    # Values for required settings, with which `check` goes on when the organizer's own are wrong.
    stand_ins: ClassVar[dict[str, Any]] = {}
    # Whether results can hold sealed details. Showing those, once a round has ended, spends the hidden data.
    seals_details: ClassVar[bool] = False

    @abstractmethod
    def measures(self, spec: SpecT) -> list[Measure]:
        """Every figure that results report. The first is the score."""

    @abstractmethod
    def facts(self, spec: SpecT) -> dict[str, str]:
        """The settings that participants may see, as heading and text."""

    @abstractmethod
    def instructions(self, spec: SpecT) -> str:
        """Markdown that tells a participant what to submit."""

    @abstractmethod
    def visible_files(self, spec: SpecT) -> Collection[str]:
        """The files that participants get. No other file ever reaches them."""

    @abstractmethod
    def hidden_files(self, spec: SpecT) -> Collection[str]:
        """The files that hold secrets. `check` refuses a challenge that also shows one of them."""

    @abstractmethod
    def split_files(self, spec: SpecT) -> dict[Split, list[str]]:
        """The splits that the track has, and the files it takes to score each."""

    def online_splits(self, spec: SpecT, submission: Submission) -> list[Split]:
        """The splits on which the site scores this submission."""
        return list(self.split_files(spec))

    @abstractmethod
    def check(self, track: Track[SpecT]) -> Iterable[Finding]:
        """Mistakes in the track's data, located from the track's entry in the YAML."""

    @abstractmethod
    def read(self, track: Track[SpecT], submission: Submission, splits: Sequence[Split]) -> Reading[AnswerT]:
        """Validate a submission against visible files alone. Raise `Rejected` with all its problems."""

    @abstractmethod
    def score(
        self, track: Track[SpecT], answers: dict[str, AnswerT], splits: Sequence[Split]
    ) -> dict[Split, dict[str, TaskResult]]: ...

    def overview(self, spec: SpecT, tasks: dict[str, TaskResult]) -> dict[str, Detail]:
        """Details that span the tasks of one split."""
        return {}

    def derive(self, track: Track[SpecT], rng: np.random.Generator) -> Iterable[tuple[str, bytes]]:
        """Visible files that are made from hidden ones, by name. Only those that are absent or out of date."""
        return ()

    @abstractmethod
    def baselines(self, spec: SpecT) -> dict[str, str]:
        """Names and one-line descriptions. The first baseline's output is the sample submission."""

    @abstractmethod
    def run_baseline(self, track: Track[SpecT], name: str, seed: int) -> dict[str, bytes]:
        """The files of a baseline's submission."""

    @abstractmethod
    def write_example(self, writer: FolderWriter) -> None:
        """A small working challenge, for `datajoust init` and the contract suite."""


def read_answers(
    submission: Submission, assignment: Assignment, read_one: Callable[[str, str, str], AnswerT]
) -> Reading[AnswerT]:
    """Call `read_one(task, file name, text)` for every task, and reject with the problems of all."""
    answers, problems = {}, list(assignment.problems)
    for task, name in assignment.files.items():
        try:
            answers[task] = read_one(task, name, decode(submission.files[name]))
        except Malformed as fault:
            problems.append(fault.in_file(name))
        except Rejected as rejection:
            problems += rejection.all_problems
    if problems:
        raise Rejected(*problems)
    return Reading(answers, assignment.notes)


def named_seed(*names: str) -> int:
    """A seed that depends on a task's name and not on its position among the others."""
    return int.from_bytes(hashlib.sha256("/".join(names).encode()).digest()[:4])


def named_generator(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng([seed, named_seed(name)])


def summary_line(function: Callable[..., object]) -> str:
    return (function.__doc__ or "").partition("\n")[0]
