"""Feed a team's rows to the fixed trainer, and count the examples that it needs."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints, blocks
from datajoust.benchmarks.selection.spec import SelectionTask, Subset
from datajoust.benchmarks.time_to_accuracy.data_only.spec import DataOnlySpec
from datajoust.benchmarks.time_to_accuracy.figures import cost_of, progress_plot
from datajoust.core.errors import InvalidChallenge, Problem
from datajoust.data.rows import RowSet
from datajoust.metrics import METRICS, Metric, Outcome, accuracy
from datajoust.models import PREDICTION_BLOCK, Rows, Stepper, StepwiseModel
from datajoust.resampling.classification import resampled
from datajoust.resampling.crossings import first_steps, first_touches
from datajoust.resampling.draws import COUNT, Draws
from datajoust.resampling.spread import curve_weights
from datajoust.results import Split, TaskResult
from datajoust.results.details import Axis
from datajoust.scoring.subgroups import Subgroups
from datajoust.scoring.track import Track

NOT_INCREMENTAL = "this mode needs a model that learns batch by batch, such as softmax_sgd or convnet"
_SMOOTH_UNITS = 500  # With this many test rows or groups, a resampled curve is about as smooth as the true one.


@dataclass(frozen=True)
class _Check:
    examples: int
    seconds: float  # of training alone, for each seed
    learners: list[Stepper]  # of the track's seeds, and then of any spare ones


def _train(track: Track[DataOnlySpec], task: SelectionTask, subset: Subset) -> Iterator[_Check]:
    """At the end of its rows, the trainer starts on them again in the same order."""
    if not isinstance(model := track.model, StepwiseModel):
        raise InvalidChallenge(Problem("model", NOT_INCREMENTAL))
    spec, chosen, seconds = track.spec, Rows.at(track.rows(task.pool), subset.rows), 0.0
    seeds = [*spec.seeds, *(track.spare_seeds if model.starts_at_random else [])]
    steps = ceil(spec.max_examples / spec.batch)
    learners = [model.begin(chosen, subset.labels, len(task.classes), steps, seed, track.context) for seed in seeds]
    for step, first in enumerate(range(0, spec.max_examples, spec.batch), 1):
        examples = min(first + spec.batch, spec.max_examples)
        rows = np.arange(first, examples) % len(chosen)
        started = time.thread_time()  # Other work on the machine does not add to this.
        for learner in learners:
            learner.learn(rows)
        seconds += time.thread_time() - started
        if step % spec.check_every == 0 or examples == spec.max_examples:
            yield _Check(examples, seconds / len(learners), learners)


def _resampled(metric: Metric, outcomes: list[Outcome], draws: Draws) -> Floats:
    """This is done at every check, and accuracy needs no counts by class."""
    if metric is not accuracy:
        return resampled(metric, outcomes, draws)
    return draws.means(draws.by_unit(np.mean([one.truth == one.predicted for one in outcomes], axis=0)))


@dataclass
class _Progress:
    """How far a test set or a subgroup is from the target, and each of its resamples."""

    spec: DataOnlySpec
    subset: Subset
    rows: Ints | slice
    draws: Draws | None
    points: list[tuple[float, float]] = field(default_factory=list)
    seconds: float | None = None  # once it is reached

    def __post_init__(self) -> None:
        self._reached: dict[int, NDArray[np.bool]] = {}  # by the examples consumed: which resamples are at the target
        self._is_rough = self.draws is not None and self.draws.unit_count < _SMOOTH_UNITS
        self._is_settled = np.zeros(COUNT if self.draws else 0, dtype=bool)
        self._seed_weights: Floats | None = None

    @property
    def is_over(self) -> bool:
        return self.seconds is not None and bool(self._is_settled.all())

    def follow(self, check: _Check, on_all_rows: list[Outcome]) -> None:
        metric, target = METRICS.get(self.spec.metric), self.spec.target - 1e-12  # A mean can lose its last bit.
        outcomes, scored = [one.take(self.rows) for one in on_all_rows], len(self.spec.seeds)
        qualities = list(map(metric.compute, outcomes))
        if self.seconds is None:
            self.points.append((check.examples, quality := fmean(qualities[:scored])))
            self.seconds = check.seconds if quality >= target else None
        if self.draws:
            if self._seed_weights is None:
                self._seed_weights = curve_weights(len(outcomes), scored, self.draws.noise(self.subset.rows))
            is_reached = _resampled(metric, outcomes[:scored], self.draws) + qualities @ self._seed_weights >= target
            self._reached[check.examples] = is_reached
            self._is_settled |= is_reached.all() if self._is_rough else is_reached

    def _resamples(self) -> Floats:
        steps = (first_steps if self._is_rough else first_touches)(np.array(list(self._reached.values())))
        return np.array([*self._reached, self.spec.missed], dtype=float)[steps]

    def result(self, hourly_price: float | None) -> TaskResult:
        spec, seconds = self.spec, self.seconds
        score = spec.missed if seconds is None else self.points[-1][0]
        x, title = Axis(title="Examples consumed", decimals=0), METRICS.get(spec.metric).title
        return TaskResult(
            score=score,
            resamples=self.draws.widened(self._resamples(), score) if self.draws else [],
            metrics={
                "examples": score,
                "quality": max(quality for _, quality in self.points),
                "seconds": seconds,
                "cost_usd": None if seconds is None else cost_of(seconds, hourly_price),
            },
            details={**progress_plot({title: self.points}, x, title, spec.target)},
        )


def _outcome(learner: Stepper, test: RowSet, classes: list[str]) -> Outcome:
    parts = [learner.predict(Rows.of(test)[block]) for block in blocks(len(test), PREDICTION_BLOCK)]
    return Outcome(test.labels(classes), np.concatenate(parts), len(classes))


def score_task(
    track: Track[DataOnlySpec], task: SelectionTask, subset: Subset, splits: Sequence[Split]
) -> dict[Split, TaskResult]:
    spec = track.spec
    tests = {split: track.rows(files) for split, files in spec.scored_rows(task).items() if split in splits}
    subgroups = {split: Subgroups(track, task, test) for split, test in tests.items()}
    by_split = {
        split: [_Progress(spec, subset, *part) for part in (subgroups[split].whole, *subgroups[split].parts)]
        for split in tests
    }
    for check in _train(track, task, subset):
        for split, parts in by_split.items():
            if unfinished := [progress for progress in parts if not progress.is_over]:
                outcomes = [_outcome(learner, tests[split], task.classes) for learner in check.learners]
                for progress in unfinished:
                    progress.follow(check, outcomes)
        if all(progress.is_over for parts in by_split.values() for progress in parts):
            break
    price = spec.hourly_price if track.hourly_price is None else track.hourly_price
    return {
        split: subgroups[split].added_to(whole.result(price), [part.result(price) for part in parts])
        for split, (whole, *parts) in by_split.items()
    }
