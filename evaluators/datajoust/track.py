"""The one scorer: the command line, the worker and Python users all call a `Track`."""

import hashlib
import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from statistics import fmean
from typing import Any, Generic, TypeVar, cast

from datajoust.benchmarks import BENCHMARKS
from datajoust.compute import scoring_conditions
from datajoust.errors import Refused, listed, quoted, suggestion
from datajoust.folder.files import Files, OnlyFiles
from datajoust.folder.rowset import RowSet
from datajoust.folder.spec import RowFiles, TrackSpec, named_files
from datajoust.registry import fold_name
from datajoust.results import Measure, Result, Split, library_versions, mean_metrics
from datajoust.submission import Submission

T = TypeVar("T")
SpecT = TypeVar("SpecT", bound=TrackSpec)
SubmissionLike = Submission | str | PathLike[str]


def parse_definition(definition: Mapping[str, Any]) -> TrackSpec:
    """The spec that `TrackSpec.definition` wrote."""
    spec: TrackSpec = BENCHMARKS.get(definition["benchmark"]).track_spec.model_validate(definition)
    return spec


class Track(Generic[SpecT]):
    """A track's settings and its files. It keeps what it has read, so a second score is quicker."""

    def __init__(self, spec: SpecT, files: Files) -> None:
        self.spec = spec
        self.files = files
        self.benchmark = BENCHMARKS.get(spec.benchmark)
        self._memory: dict[Hashable, Any] = {}

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def measure(self) -> Measure:
        """What the score is."""
        return self.benchmark.measures(self.spec)[0]

    @cached_property
    def file_names(self) -> list[str]:
        return sorted({name for _, name in named_files(self.spec)})

    @cached_property
    def visible_files(self) -> list[str]:
        return sorted(set(map(str, self.benchmark.visible_files(self.spec))))

    @cached_property
    def version(self) -> str:
        """A hash of the settings and of every data file."""
        hashes = {name: self.files.sha256(name) if self.files.has(name) else None for name in self.file_names}
        content = json.dumps({"definition": self.spec.definition(), "files": hashes}, sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()

    @property
    def splits(self) -> list[Split]:
        """The splits whose files are at hand."""
        needs = self.benchmark.split_files(self.spec)
        return [split for split, names in needs.items() if all(map(self.files.has, names))]

    def rows(self, names: RowFiles) -> RowSet:
        return self.remembered(names, lambda: RowSet(self.files, names))

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something read from the track's files, kept for the next submission."""
        return cast(T, self._memory[key] if key in self._memory else self._memory.setdefault(key, make()))

    def as_participant(self) -> "Track[SpecT]":
        """The same track with only the files that participants may see."""
        return Track(self.spec, OnlyFiles(self.files, self.visible_files))

    def validate(self, submission: SubmissionLike) -> None:
        """Raise `Rejected` if the site would reject this submission. Nothing is trained."""
        submission = _opened(submission)
        self.benchmark.read(self, submission, self.benchmark.online_splits(self.spec, submission))

    def evaluate(self, submission: SubmissionLike, split: str | None = None) -> Result:
        """Score a file, folder or zip: on the public split where the folder holds it, else on dev."""
        if split is None:
            held = self.splits
            split = "dev" if "dev" in held and "public" not in held else "public"
        chosen = self._require_split(split)
        return self.evaluate_splits(submission, [chosen])[chosen]

    def evaluate_splits(self, submission: SubmissionLike, splits: Sequence[Split]) -> dict[Split, Result]:
        """Score several splits with one fit."""
        submission = _opened(submission)
        reading = self.benchmark.read(self, submission, [self._require_split(split) for split in splits])
        with scoring_conditions():
            scored = self.benchmark.score(self, reading.answers, splits)
        return {
            split: Result(
                score=fmean(task.score for task in tasks.values()),
                metric=self.measure.name,
                metrics=mean_metrics(tasks),
                tasks=tasks,
                details=self.benchmark.overview(self.spec, tasks),
                split=split,
                track=self.name,
                track_version=self.version,
                submission_sha256=submission.sha256,
                versions=library_versions(),
                notes=reading.notes,
            )
            for split, tasks in scored.items()
        }

    @property
    def baselines(self) -> dict[str, str]:
        """The baselines that suit this track, each with a line on what it does."""
        return self.benchmark.baselines(self.spec)

    def baseline(self, name: str, seed: int = 0) -> Submission:
        """A baseline's submission, made from participant-visible files alone."""
        known = {fold_name(one): one for one in self.baselines}
        if fold_name(name) not in known:
            raise Refused(f"Track {self.name} has no baseline {quoted(name)}; {suggestion(name, self.baselines)}")
        name = known[fold_name(name)]
        with scoring_conditions():
            return Submission.of_files(self.benchmark.run_baseline(self.as_participant(), name, seed), name)

    def _require_split(self, name: str) -> Split:
        needs = self.benchmark.split_files(self.spec)
        for split, files in needs.items():
            if split == name.casefold():
                if absent := [file for file in files if not self.files.has(file)]:
                    raise Refused(f"The {split} split cannot be scored here: the folder lacks {listed(absent)}.")
                return split
        raise Refused(f"Track {self.name} has no {quoted(name)} split to score; it has {listed(needs) or 'none'}.")


def _opened(submission: SubmissionLike) -> Submission:
    return submission if isinstance(submission, Submission) else Submission.open(submission)
