"""The quality after each test, and when it reaches the target."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.time_to_accuracy.data_only.spec import DataOnlySpec
from datajoust.benchmarks.time_to_accuracy.figures import cost_of, progress_plot
from datajoust.metrics import METRICS, Metric, Outcome, accuracy
from datajoust.resampling.classification import resampled
from datajoust.resampling.crossings import first_steps, first_touches
from datajoust.resampling.draws import COUNT, Draws
from datajoust.resampling.spread import curve_weights
from datajoust.results import TaskResult
from datajoust.results.details import Axis

_SMOOTH_UNITS = 500  # With this many test rows or groups, a resampled curve is about as smooth as the true one.


def _resampled(metric: Metric, outcomes: list[Outcome], draws: Draws) -> Floats:
    """This is done at every check, and accuracy needs no counts by class."""
    if metric is not accuracy:
        return resampled(metric, outcomes, draws)
    return draws.means(draws.by_unit(np.mean([one.truth == one.predicted for one in outcomes], axis=0)))


@dataclass
class Progress:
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

    def follow(self, examples: int, seconds: float, on_all_rows: list[Outcome]) -> None:
        metric, target = METRICS.get(self.spec.metric), self.spec.target - 1e-12  # A mean can lose its last bit.
        outcomes, scored = [one.take(self.rows) for one in on_all_rows], len(self.spec.seeds)
        qualities = list(map(metric.compute, outcomes))
        if self.seconds is None:
            self.points.append((examples, quality := fmean(qualities[:scored])))
            self.seconds = seconds if quality >= target else None
        if self.draws:
            if self._seed_weights is None:
                self._seed_weights = curve_weights(len(outcomes), scored, self.draws.noise(self.subset.rows))
            is_reached = _resampled(metric, outcomes[:scored], self.draws) + qualities @ self._seed_weights >= target
            self._note(examples, is_reached)

    def state(self) -> dict[str, Any]:
        """As JSON holds it."""
        reached = [(examples, "".join(np.where(flags, "1", "0"))) for examples, flags in self._reached.items()]
        return {"points": self.points, "seconds": self.seconds, "reached": reached}

    def restore(self, state: dict[str, Any]) -> None:
        self.points, self.seconds = list(map(tuple, state["points"])), state["seconds"]
        for examples, flags in state["reached"]:
            self._note(examples, np.array(list(flags)) == "1")

    def _note(self, examples: int, is_reached: NDArray[np.bool]) -> None:
        self._reached[examples] = is_reached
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
