"""What a participant sees of one task. That includes the fixed models, since they learn from visible rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from datajoust.arrays import Floats, Ints, blocks
from datajoust.benchmarks.test_creation.spec import TestCreationSpec, TestCreationTask
from datajoust.models import PREDICTION_BLOCK, Prediction, Rows
from datajoust.scoring.track import Track

MOST_CANDIDATES = 5000


def votes(track: Track[TestCreationSpec], task: TestCreationTask, rows: Rows) -> Floats:
    """Rows x classes: the share of the fixed models that answer each class. A model's seeds divide its vote."""

    def trained() -> list[Callable[[Rows, bool], Prediction]]:
        train, spec = track.rows(task.train), track.spec
        labels = train.labels(task.classes)
        return [one.build().train(Rows.of(train), labels, spec.seeds, track.context) for one in spec.models]

    predictors, found = track.remembered(("fixed models", task.name), trained), np.zeros((len(rows), len(task.classes)))
    for block in blocks(len(rows), PREDICTION_BLOCK):
        for predict in predictors:
            found[block] += (predict(rows[block], False).labels[..., None] == np.arange(len(task.classes))).mean(axis=0)
    return found / len(predictors)


@dataclass(frozen=True)
class VisibleTask:
    cap: int
    class_count: int
    pool: Rows  # `pool.vectors` is memory-mapped, and `pool[numbers]` gives some of the rows.
    validation: Rows  # empty where the task has no validation set
    validation_labels: Ints
    votes: Callable[[Rows], Floats]  # rows x classes: the share of the fixed models that answer each class

    @classmethod
    def of(cls, track: Track[TestCreationSpec], task: TestCreationTask) -> Self:
        pool, known = Rows.of(track.rows(task.pool)), track.rows(task.validation) if task.validation else None
        rows, labels = (Rows.of(known), known.labels(task.classes)) if known else (pool[:0], np.zeros(0, dtype=np.intp))
        return cls(track.spec.cap, len(task.classes), pool, rows, labels, partial(votes, track, task))

    def candidates(self, rng: np.random.Generator) -> Ints:
        """Pool rows in a random order: all of a small pool, and a sample of a large one, to bound the work."""
        return rng.permutation(len(self.pool))[: max(self.cap, MOST_CANDIDATES)]
