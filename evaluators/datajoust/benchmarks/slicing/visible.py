"""What a participant sees of one slicing task."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.slicing.spec import SlicingSpec, SlicingTask
from datajoust.scoring.track import Track


@dataclass(frozen=True)
class VisibleTask:
    vectors: Floats
    labels: Ints
    probabilities: Floats  # the fixed model's: rows x classes

    @classmethod
    def of(cls, track: Track[SlicingSpec], task: SlicingTask) -> Self:
        test = track.rows(task.test)
        return cls(test.vectors, test.labels(task.classes), track.rows(task.predicted_rows).vectors)

    @property
    def is_wrong(self) -> NDArray[np.bool]:
        return np.asarray(self.probabilities.argmax(axis=1) != self.labels)

    @property
    def confidence(self) -> Floats:
        """The probability that the model gives each row's true label."""
        return self.probabilities[np.arange(len(self.labels)), self.labels]
