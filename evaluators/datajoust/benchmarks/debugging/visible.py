"""What a participant sees of one debugging task."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from datajoust.arrays import Floats, Labels
from datajoust.benchmarks.debugging.spec import DebuggingSpec, DebuggingTask
from datajoust.objectives import Objective
from datajoust.scoring.track import Track


@dataclass(frozen=True)
class VisibleTask:
    class_count: int
    vectors: Floats
    labels: Labels  # some of them wrong
    validation_vectors: Floats  # empty where the task has no validation set
    validation_labels: Labels
    objective: Objective

    @classmethod
    def of(cls, track: Track[DebuggingSpec], task: DebuggingTask) -> Self:
        train, objective = track.rows(task.train), track.spec.objective_of(task)
        vectors, labels = train.vectors.astype(np.float64), objective.labels(train)
        clean = track.rows(task.validation) if task.validation else None
        validation = (clean.vectors.astype(np.float64), objective.labels(clean)) if clean else (vectors[:0], labels[:0])
        return cls(len(task.classes), vectors, labels, *validation, objective)

    def targets(self, labels: Labels) -> Floats:
        """Labels as rows x numbers, for a method that fits any objective by squared error."""
        return self.objective.as_columns(labels)
