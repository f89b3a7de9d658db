"""How far the fits of one evaluation have come, and how long the rest will take."""

import threading
from collections.abc import Callable
from math import isfinite
from statistics import fmean
from time import monotonic
from typing import Annotated

from pydantic import Field

from datajoust.models.context import TrainingStep
from datajoust.results.details import Record

POINTS = 50  # of each loss curve
CURVES = 8  # Earlier fits keep only their count of steps.
MOST_FITS = 10_000
_TELLING_SECONDS = 1.0

FitName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
_Count = Annotated[int, Field(ge=0, lt=2**53)]


class Fit(Record):
    name: FitName
    step: _Count
    steps: _Count
    losses: list[tuple[_Count, float]] = Field(max_length=POINTS)  # a step, and the mean loss since the point before


class Training(Record):
    fits: list[Fit] = Field(max_length=MOST_FITS)  # those that have begun, in that order
    step: _Count  # These two are over all fits, begun or not.
    steps: _Count
    seconds_left: _Count | None = None


class _Curve:
    def __init__(self, fit: Fit) -> None:
        self.name, self.step, self.steps, self.points = fit.name, fit.step, fit.steps, list(fit.losses)
        self._recent: list[float] = []

    def add(self, one: TrainingStep) -> None:
        if one.step < self.step:  # It has resumed from a checkpoint.
            self.points = [point for point in self.points if point[0] < one.step]
        self._recent += [one.loss] if isfinite(one.loss) else []
        ends_point = one.step * POINTS // one.steps > (one.step - 1) * POINTS // one.steps
        if ends_point and self._recent:
            earlier = [point for point in self.points if point[0] < one.step]
            self.points = [*earlier, (one.step, fmean(self._recent))][-POINTS:]
            self._recent = []
        self.step, self.steps = one.step, one.steps


class Follower:
    """Takes each step from any thread, and tells `watch` about once a second. It counts on `fit_count` fits."""

    def __init__(self, fit_count: int, watch: Callable[[Training], None], earlier: Training | None = None) -> None:
        self._fit_count, self._watch, self._lock = min(fit_count, MOST_FITS), watch, threading.Lock()
        self._curves = {fit.name: _Curve(fit) for fit in (earlier.fits if earlier else [])}
        self._began_at, self._told_at, self._timed_steps, self._timed_seconds = 0.0, 0.0, 0, 0.0

    def __call__(self, one: TrainingStep) -> None:
        with self._lock:
            now, is_first = monotonic(), not self._began_at
            if not one.is_secret and one.fit not in self._curves and len(self._curves) < self._fit_count:
                self._curves[one.fit] = _Curve(Fit(name=one.fit, step=0, steps=one.steps, losses=[]))
            if curve := self._curves.get(one.fit):
                if not is_first and one.step != curve.step:
                    self._timed_steps, self._timed_seconds = self._timed_steps + 1, now - self._began_at
                curve.add(one)
            self._began_at = self._began_at or now
            if is_first or now > self._told_at + _TELLING_SECONDS or (curve and one.step == one.steps):
                self._watch(self._training())  # which may raise, and then does for the other threads too
                self._told_at = now

    def _training(self) -> Training:
        curves = list(self._curves.values())
        fits = [
            Fit(name=one.name, step=one.step, steps=one.steps, losses=one.points if one in curves[-CURVES:] else [])
            for one in curves
        ]
        step = sum(fit.step for fit in fits)
        steps = sum(fit.steps for fit in fits) + sum(fit.steps for fit in fits[-1:]) * (self._fit_count - len(fits))
        left = round((steps - step) * self._timed_seconds / self._timed_steps) if self._timed_steps else None
        return Training(fits=fits, step=step, steps=steps, seconds_left=left)
