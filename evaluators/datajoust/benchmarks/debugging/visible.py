"""What a participant sees of one debugging task."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from datajoust.arrays import Floats, Ints, Labels
from datajoust.benchmarks.debugging.spec import DebuggingSpec, DebuggingTask
from datajoust.scoring.track import Track


@dataclass(frozen=True)
class VisibleTask:
    class_count: int
    vectors: Floats
    labels: Ints  # some of them wrong
    validation_vectors: Floats  # empty where the task has no validation set
    validation_labels: Ints

    @classmethod
    def of(cls, track: Track[DebuggingSpec], task: DebuggingTask) -> Self:
        train = track.rows(task.train)
        vectors, labels = train.vectors.astype(np.float64), train.labels(task.classes)
        if task.validation is None:
            return cls(len(task.classes), vectors, labels, vectors[:0], labels[:0])
        clean = track.rows(task.validation)
        return cls(len(task.classes), vectors, labels, clean.vectors.astype(np.float64), clean.labels(task.classes))

    def targets(self, labels: Labels) -> Floats:
        """Labels as rows x numbers, for a method that fits any objective by squared error."""
        if labels.dtype.kind == "i":
            return np.eye(self.class_count)[labels]
        return labels.reshape(len(labels), -1).astype(np.float64)
