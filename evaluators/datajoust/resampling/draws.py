"""The resamples of one test set. Every submission meets the same ones, so differences between scores are paired."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from datajoust.arrays import Floats, Ints

COUNT = 1000
FEWEST_GROUPS = 5  # With fewer, the spread between groups cannot be told, so rows are drawn.
# More rows or groups than this are dealt at random into as many bundles. Those vary as their members do, so the
# spread is the same, and the work no longer grows with the test set.
MOST_UNITS = 1000


@dataclass(frozen=True)
class Draws:
    unit_of_row: Ints  # A unit is what is drawn whole: a row, a group or a bundle.
    times: Ints | Floats  # resamples x units: how often each is drawn

    @classmethod
    def of(cls, row_count: int, groups: Ints | None, seed: int) -> Self:
        """Stored resamples must pair with later ones, so none of this may change. NumPy keeps RandomState fixed."""
        state = np.random.RandomState(seed)
        members = groups if groups is not None and groups.max() + 1 >= FEWEST_GROUPS else np.arange(row_count)
        units = min(MOST_UNITS, count := int(members.max()) + 1)
        unit_of_row = (state.permutation(count) % units)[members]
        drawn = state.randint(units, size=(COUNT, units), dtype=np.int32)
        return cls(unit_of_row, np.array([np.bincount(one, minlength=units) for one in drawn], dtype=np.uint8))

    @property
    def unit_count(self) -> int:
        return int(self.times.shape[1])

    @property
    def is_grouped(self) -> bool:
        return self.unit_count < min(len(self.unit_of_row), MOST_UNITS)

    @cached_property
    def _weights(self) -> Floats:
        return self.times.astype(np.float64, copy=False)

    @cached_property
    def smooth(self) -> Self:
        """With exponential weights, as in Rubin's Bayesian bootstrap. Each rises with its count, so the two pair."""
        from scipy.special import bdtrc

        times, units = self.times.astype(np.intp), self.unit_count
        at_least = bdtrc(np.arange(-1, times.max() + 1), units, 1 / units)
        within = self.noise().random_sample(times.shape)
        return replace(self, times=-np.log(at_least[times] + within * np.diff(at_least)[times]))

    def noise(self, *answer: ArrayLike) -> np.random.RandomState:
        """For luck that is an answer's own. Equal answers get the same, and it is as hidden as the draws are."""
        # A float counts by whether it is above the one before, since its last bits differ between machines.
        parts = [np.diff(one) > 0 if one.dtype.kind == "f" else one for one in map(np.asarray, answer)]
        content = b"".join(part.astype("<i8").tobytes() for part in (self.times[:16], *parts))
        return np.random.RandomState(np.frombuffer(hashlib.sha256(content).digest(), "<u4"))

    def by_unit(self, values: Floats | NDArray[np.bool]) -> Floats:
        """From a value for each row to their sum for each unit."""
        return np.bincount(self.unit_of_row, values, self.unit_count).astype(np.float64)

    def means(self, sums_by_unit: Floats) -> Floats:
        """From columns x units to the mean over rows, as columns x resamples."""
        times = self._weights.T
        return np.asarray(sums_by_unit @ times / (np.bincount(self.unit_of_row) @ times))

    def cells(self, classes: Ints, class_count: int, rows: Ints | slice = slice(None)) -> Floats:
        """Units x classes: how many of these rows each holds."""
        places, size = self.unit_of_row[rows] * class_count + classes[rows], self.unit_count * class_count
        return np.bincount(places, minlength=size).reshape(self.unit_count, class_count).astype(np.float64)

    def drawn(self, cells: Floats) -> Floats:
        """From units x columns to resamples x columns. Many columns take little longer than one."""
        return self._weights @ cells

    def rows_of(self, resample: int) -> Ints:
        return np.repeat(np.arange(len(self.unit_of_row)), self.times[resample].astype(int)[self.unit_of_row])

    @cached_property
    def stretch(self) -> float:
        """With few units, resamples spread too little. This takes them to Student's t, and changes little else."""
        from scipy.special import ndtri, stdtrit

        freedom = max(1, self.unit_count - 1)
        return float(stdtrit(freedom, 0.975) / ndtri(0.975) * sqrt(self.unit_count / freedom))

    def widened(self, resampled: Floats, score: float) -> list[float]:
        return list((score + self.stretch * (resampled - score)).tolist())
