"""The one scorer: the command line, the worker and Python users all call a `Track`."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast

from datajoust.core.compute import named_generator, named_seed, scoring_conditions
from datajoust.core.errors import Refused, listed
from datajoust.core.registry import fold_name, one_named
from datajoust.data.files import Files, OnlyFiles
from datajoust.data.located_yaml import Location
from datajoust.data.rows import RowSet
from datajoust.data.submission import NOT_READ, Submission, match_files
from datajoust.folder.hosting_spec import KitSpec
from datajoust.folder.spec import ModelTrackSpec, RowFiles, TaskSpec, TrackSpec, row_files_in
from datajoust.models import FixedModel
from datajoust.models.context import NO_CONTEXT, Context
from datajoust.resampling import certainty
from datajoust.resampling.comparison import Comparison, compare
from datajoust.resampling.draws import Draws
from datajoust.resampling.spread import spare_seeds
from datajoust.results import Measure, Result, Split, library_versions, mean_metrics, mean_resamples, sealed
from datajoust.results.details import Record
from datajoust.scoring import in_kit, in_memory, subgroups
from datajoust.scoring.benchmark import Baselines, Description, Method, Reading, benchmark_for
from datajoust.scoring.containers import texts as closed_texts
from datajoust.scoring.picking import Rows
from datajoust.scoring.roles import Overlap
from datajoust.scoring.task import Task
from datajoust.scoring.track_files import TrackFiles

if TYPE_CHECKING:
    from datajoust.scoring.containers.runner import Host, Step

T = TypeVar("T")
SpecT = TypeVar("SpecT", bound=TrackSpec)
Answers = Iterable[Any]  # Each benchmark's `write_answer` says what it takes.
SubmissionLike = Submission | str | PathLike[str] | Answers


class Prepared(NamedTuple):
    """A valid submission, read and ready to be scored."""

    reading: Reading[Any]
    split: Split
    sha256: str
    site_notes: list[str]


def parse_definition(definition: Mapping[str, Any]) -> TrackSpec:
    """The spec that `TrackSpec.definition` wrote."""
    spec_type: type[TrackSpec] = benchmark_for(definition["benchmark"], definition.get("mode")).track_spec
    return spec_type.model_validate(definition)


class Track(Generic[SpecT]):
    """A track's settings and its files. It keeps what it has read, so a second score is quicker."""

    def __init__(self, spec: SpecT, files: Files, kit: KitSpec | None = None) -> None:
        self.spec, self.name, self.kit = spec, spec.name, kit
        self.benchmark = benchmark_for(spec.benchmark, getattr(spec, "mode", None))
        self.files = TrackFiles(files, spec, self.benchmark.files(spec), in_kit=kit is not None)
        self.hourly_price: float | None = None  # of the machine that does the work, in US dollars
        self.context = NO_CONTEXT  # for the fixed model to train with
        self.host: Host | None = None  # where that is an image: the terms of whoever runs it
        self._memory: dict[Hashable, Any] = {}
        self._resamples = False

    # What it is

    @cached_property
    def description(self) -> Description:
        """Its texts name no task that is hidden from participants."""
        found = self.benchmark.describe(self.spec)
        if self.spec.hides_tasks:
            found = replace(self.benchmark.describe(self.spec.shown()), measures=found.measures, seals_details=True)
        found = subgroups.described(self.spec, found)
        facts = {**found.facts, **({"The Ladder": certainty.LADDER_RULE} if self.spec.ladder else {})}
        return replace(found, facts=facts | closed_texts.facts(self) if self.spec.is_closed else facts)

    @cached_property
    def model(self) -> FixedModel | None:
        return self.spec.model.build() if isinstance(self.spec, ModelTrackSpec) else None

    @property
    def libraries(self) -> dict[str, str]:
        """The versions that its scores depend on."""
        return library_versions(*(self.model.requirements if self.model else ()))

    @property
    def measure(self) -> Measure:
        """What the score is."""
        return self.description.measures[0]

    @property
    def instructions(self) -> str:
        """Markdown that tells a participant what to submit, in the track's division."""
        return closed_texts.instructions(self) if self.spec.is_closed else self.description.instructions

    @cached_property
    def version(self) -> str:
        """A hash of the settings and of every data file."""
        hashes = {name: self.files.sha256(name) if self.files.has(name) else None for name in self.files.names}
        content = json.dumps({"definition": self.spec.definition(), "files": hashes}, sort_keys=True)
        own = hashlib.sha256(content.encode()).hexdigest()
        origin = self.kit.tracks.get(self.name) if self.kit else None
        return origin.version if origin and origin.in_kit == own else own

    @property
    def tasks(self) -> list[Task]:
        return [Task(self, task) for task in self.spec.tasks]

    def task(self, name: str | None = None) -> Task:
        """The task of that name, with its data as arrays. A track with one task needs no name."""
        tasks = {task.name: task for task in self.tasks}
        if not name and len(tasks) > 1:
            raise Refused(f"Track {self.name} has several tasks; name one: {listed(tasks)}.")
        return one_named(tasks, name, "There is no task") if name else self.tasks[0]

    @property
    def splits(self) -> list[Split]:
        return self.files.splits

    # For benchmarks

    def rows(self, names: RowFiles) -> RowSet:
        return self.remembered(names, lambda: RowSet(self.files, names))

    def row_sets(self, task: TaskSpec) -> dict[Location, RowSet]:
        """Every set of rows in the task, by its place in the task's entry."""
        return {place: self.rows(names) for place, names in row_files_in(task.model_dump())}

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something read from the track's files, kept for the next submission."""
        return cast(T, self._memory[key] if key in self._memory else self._memory.setdefault(key, make()))

    def draws(self, test: RowSet) -> Draws | None:
        """None unless the track is resampling. The seed is as hidden as the rows are."""
        if not self._resamples:
            return None
        seed = named_seed("resamples", self.files.sha256(test.names.vectors))
        return self.remembered(("draws", test.names), lambda: Draws.of(len(test), test.groups, seed))

    @property
    def spare_seeds(self) -> list[int]:
        """Seeds to fit beside the track's own, only to see how far its score depends on them. Empty unless needed."""
        if self._resamples and isinstance(spec := self.spec, ModelTrackSpec) and self.model and self.model.uses_seed:
            return spare_seeds(spec.seeds, self.model.fewest_runs)
        return []

    # The same track, with a difference

    def resampling(self) -> "Track[SpecT]":
        """Its results also hold their score under each resample of the test rows."""
        twin = copy(self)
        twin._resamples, twin.version, twin.description = True, self.version, self.description
        return twin

    def priced(self, hourly_price: float | None) -> "Track[SpecT]":
        twin = copy(self)
        twin.hourly_price = hourly_price
        return twin

    def with_context(self, context: Context, host: "Host | None" = None) -> "Track[SpecT]":
        twin = copy(self)
        twin.context, twin.host = context, host or self.host
        return twin

    def with_files(self, names: Sequence[str]) -> "Track[SpecT]":
        """It can open no other file. Give it `files.visible` or `files.inputs`."""
        return Track(self.spec, OnlyFiles(self.files, {name: name for name in names}), self.kit)

    def with_tasks(self, tasks: Sequence[Any]) -> "Track[SpecT]":
        narrowed = Track(self.spec.only(tasks), self.files.source, self.kit)
        narrowed._memory, narrowed.context, narrowed.host = self._memory, self.context, self.host
        return narrowed

    def afresh(self) -> Callable[[], "Track[SpecT]"]:
        """Something small that another process can be sent, and that opens this track there."""
        state = {"version": self.version, "_resamples": self._resamples, "hourly_price": self.hourly_price}
        return partial(_reopened, self.spec.definition(), self.files.source, self.kit, state)

    # Scoring

    def online_splits(self, submission: Submission) -> list[Split]:
        """The splits on which the site scores this submission."""
        splits = list(self.files.by_split)
        if self.description.practice_is_optional:
            matches = match_files(submission.files, {task.name: [task.name] for task in self.spec.tasks})
            if not any(matches[task.name] for task in self.spec.practice_tasks):
                return [split for split in splits if split != "dev"]
        return splits

    def validate(self, submission: SubmissionLike) -> None:
        """Raise `Rejected` if the site would reject this submission. Nothing is trained."""
        with in_memory.explained(submission := self._opened(submission), self.spec):
            self.benchmark.read(self, submission, self.online_splits(submission))

    def evaluate(self, submission: SubmissionLike, split: str | None = None) -> Result:
        """Score a file, folder, zip or answers in memory: on the public split where it is at hand, else on dev."""
        return self.score_prepared(self._prepared(submission, split))

    def evaluate_many(
        self,
        submissions: Iterable[SubmissionLike],
        split: str | None = None,
        *,
        processes: int | None = None,
        progress: bool | None = None,
    ) -> list[Result]:
        """What `evaluate` gives for each, in their order, on all cores. Progress shows in a terminal or a notebook."""
        from datajoust.scoring.batches import Batch, default_processes

        if not isinstance(submissions, Iterable) or isinstance(submissions, str | Mapping | Rows | Record):
            raise Refused(f"Give a list of submissions, and not a {type(submissions).__name__}.")
        if processes is not None and processes < 1:
            raise Refused(f"`processes` is {processes}, and must be 1 or more. Leave it out to use all cores.")

        def prepare() -> list[Prepared]:
            prepared = []
            for position, submission in enumerate(submissions):
                with in_memory.in_batch(position, submission):
                    prepared.append(self._prepared(submission, split))
            return prepared

        return Batch(self, processes or default_processes(self)).score(prepare, progress)

    def _prepared(self, submission: SubmissionLike, split: str | None) -> Prepared:
        with in_memory.explained(submission := self._opened(submission), self.spec):
            notes = in_kit.validate_for_site(self, submission, needs_score=split is None) if self.kit else []
            chosen = self.files.require_split(split)
            reading = self.benchmark.read(self, submission, [chosen])
        if submission.is_from_memory:
            reading = replace(reading, notes=[note for note in reading.notes if not note.startswith(NOT_READ)])
        return Prepared(reading, chosen, submission.sha256, notes)

    def score_prepared(self, prepared: Prepared) -> Result:
        reading, split, sha256, site_notes = prepared
        result = self.results_of(reading.answers, [split], sha256, reading.notes)[split]
        return result.model_copy(update={"notes": [*result.notes, *site_notes]})

    def evaluate_image(
        self,
        image: str | PathLike[str],
        split: str | None = None,
        *,
        mlcube: str | PathLike[str] | None = None,
        watch: Callable[["Step"], None] = lambda _: None,
    ) -> Result:
        """Run an image, a saved image or a script on this machine's Docker engine, as the site would, and score it."""
        from datajoust.sandbox.images.local import opened_entry  # The Docker SDK is slow to import.
        from datajoust.scoring.containers.runner import Host, evaluate_entry

        chosen = self.files.require_split(split)
        with opened_entry(image, mlcube) as entry:
            return evaluate_entry(self, entry, [chosen], Host(watch))[chosen]

    def evaluate_splits(self, submission: SubmissionLike, splits: Sequence[Split]) -> dict[Split, Result]:
        """Score several splits with one fit."""
        with in_memory.explained(submission := self._opened(submission), self.spec):
            reading = self.benchmark.read(self, submission, [self.files.require_split(split) for split in splits])
        return self.results_of(reading.answers, splits, submission.sha256, reading.notes)

    def results_of(
        self, answers: dict[str, Any], splits: Sequence[Split], sha256: str, notes: Sequence[str] = ()
    ) -> dict[Split, Result]:
        """Score answers that the benchmark has read."""
        self._require_model()
        with scoring_conditions(with_scikit_learn=bool(self.model and self.model.uses_scikit_learn)):
            scored = self.benchmark.score(self, answers, splits) if splits else {}
        overlap = self.benchmark.role(Overlap) if self._resamples else None
        choices = {name: list(overlap.choices(answer)) for name, answer in answers.items()} if overlap else {}
        results, measure = {}, self.measure
        for split, scores in scored.items():
            # A container could spell out a hidden task's input in its details.
            shown = sealed if self.spec.hides_tasks and split != "dev" else dict
            tasks = {
                name: one.model_copy(update={"details": shown(one.all_details(measure)), "choices": choices.get(name)})
                for name, one in scores.tasks.items()
            }
            results[split] = Result(
                score=fmean(task.score for task in tasks.values()),
                resamples=mean_resamples(tasks.values()),
                metric=measure.name,
                higher_is_better=measure.higher_is_better,
                metrics=mean_metrics(tasks),
                sealed_metrics=[one.name for one in self.description.measures if one.is_sealed],
                tasks=tasks,
                details=shown(scores.details),
                split=split,
                track=self.name,
                track_version=self.version,
                submission_sha256=sha256,
                versions=self.libraries,
                device=self.model.device_used(self.context) if self.model else "",
                notes=[*notes, *scores.notes, *in_kit.warnings_of(self)],
                system=scores.system,
            )
        return results

    def interval(self, result: Result) -> tuple[float, float] | None:
        """The 95% interval of a result from `resampling()`. None without test rows, and for a missed target."""
        return certainty.interval(result.resamples, result.score, self.measure) if result.resamples else None

    def compare(self, first: SubmissionLike, second: SubmissionLike, split: str | None = None) -> Comparison:
        """The paired difference of two submissions: overall, by task and by class, with the overlap of their picks."""
        track = self.resampling()
        return compare(track.evaluate(first, split), track.evaluate(second, split), self.measure)

    # Making submissions

    @cached_property
    def baselines(self) -> Baselines:
        return self.benchmark.baselines(self.spec)

    def baseline(self, name: str, seed: int = 0) -> Submission:
        """A baseline's submission, made from participant-visible files alone."""
        return self.run(self.baseline_method(name), seed, fold_name(name))

    def baseline_method(self, name: str) -> Method:
        if not self.baselines.methods:
            raise Refused(f"Track {self.name} has no baselines.")
        return one_named(self.baselines.methods, name, f"Track {self.name} has no baseline")

    def run(self, method: Method, seed: int = 0, name: str = "submission") -> Submission:
        """The submission of a function that is written as the baselines are."""
        if reason := self.files.why_absent(self.files.inputs):
            raise Refused(f"Track {self.name} cannot be run here: {reason}.")
        visible, baselines = self.with_files(self.files.inputs).with_context(self.context), self.baselines
        with scoring_conditions():
            answers = [
                (task, method(baselines.visible_task(visible, task), named_generator(seed, task.name)))
                for task in self.spec.tasks
            ]
        files = dict(baselines.write_answer(visible, *one) for one in answers)
        return Submission.of_files(files, name, self.description.limits)

    def submission(self, answers: Answers) -> Submission:
        """From a mapping of task names to answers or, where there is one task, from its answer."""
        for one in answers.values() if isinstance(answers, dict) else [answers]:
            if isinstance(one, Record):  # which would be read as a list of its fields
                raise Refused(f"A {type(one).__name__} is not an answer. Give the answer that was scored.")
        names = {task.name for task in self.spec.tasks}
        if not (isinstance(answers, dict) and (len(names) > 1 or answers.keys() == names)):
            if len(names) > 1:
                raise Refused(f"Give a dict with an answer for each task: {listed(sorted(names))}.")
            answers = {self.task().name: answers}
        baselines, by_task = self.baselines, ((self.task(str(name)), one) for name, one in answers.items())
        files = dict(baselines.write_answer(self, task.spec, baselines.resolve(task, one)) for task, one in by_task)
        return replace(Submission.of_files(files, limits=self.description.limits), is_from_memory=True)

    def write_submission(self, answers: Answers, path: str | PathLike[str]) -> Path:
        """Write a file, a zip or a folder, by the path's suffix. Raises `Rejected` if the site would reject it."""
        self.validate(submission := self.submission(answers))
        return submission.save(path)

    def _require_model(self) -> None:
        if self.model and (reason := self.model.why_unusable()):
            raise Refused(reason)

    def _opened(self, submission: SubmissionLike) -> Submission:
        limits = self.description.limits
        if isinstance(submission, str | PathLike):
            return Submission.open(submission, limits)
        if not isinstance(submission, Submission):
            return self.submission(submission)
        return submission if submission.limits == limits else replace(submission, limits=limits)


def _reopened(definition: Mapping[str, Any], files: Files, kit: KitSpec | None, state: dict[str, Any]) -> Track[Any]:
    vars(track := Track(parse_definition(definition), files, kit)).update(state)
    return track
