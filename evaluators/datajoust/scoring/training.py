"""Train the fixed model on some rows, once, and measure it on any test rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from datajoust.arrays import Labels, blocks
from datajoust.core.compute import side_by_side
from datajoust.data.rows import RowSet
from datajoust.metrics import Answers
from datajoust.models import PREDICTION_BLOCK, FixedModel, Prediction, Rows
from datajoust.objectives import Objective
from datajoust.objectives.measurement import Measurement
from datajoust.results import TaskResult
from datajoust.scoring.subgroups import Subgroups

if TYPE_CHECKING:
    from datajoust.scoring.track import Track

Predict = Callable[[Rows, bool], Prediction]


def trained(track: Track[Any], task: Any, rows: Rows, labels: Labels, seeds: Sequence[int]) -> Predict:
    if track.spec.model_image:
        from datajoust.scoring.containers.model import train_image  # The Docker SDK is slow to import.

        return train_image(track, task, rows, labels, seeds)
    model: FixedModel = track.spec.model.build()
    return model.train(rows, labels, seeds, track.context)


class TrainedModel:
    """For a track with a `metric`. Rows that all have one label give a model that always answers it."""

    def __init__(
        self,
        track: Track[Any],
        task: Any,
        rows: Rows,
        labels: Labels,
        *,
        score_only: bool = False,
        with_spare_seeds: bool = True,
    ) -> None:
        spec, self._track, self._task, self.labels = track.spec, track, task, labels
        self.objective: Objective = spec.objective_of(task)
        self.metrics = self.objective.reported(spec.metric)[: 1 if score_only else None]
        self._predict: Predict = lambda test, _: self.objective.always(labels[0], len(test))
        self._spare, self._spare_count = None, len(spare := track.spare_seeds if with_spare_seeds else [])
        if not self.objective.has_labels or (labels != labels[0]).any():
            self._predict = trained(track, task, rows, labels, spec.seeds)
            # Spare seeds are fitted apart, so that they change no score.
            self._spare = trained(track, task, rows, labels, spare) if spare else None

    def result(
        self, test: RowSet, sent: Labels | None = None, answer: Sequence[Labels] = (), sent_title: str = "Rows selected"
    ) -> TaskResult:
        """With its details, any subgroups and, where the track is resampling, its resamples.

        `sent` are the labels that the team sent, if not those that the model was trained on.
        `answer` tells apart two submissions that predict alike.
        """
        measured = self.measured(test, answer)
        details = self.objective.details(measured.runs, self.labels if sent is None else sent, sent_title)
        subgroups = Subgroups(self._track, self._task, test)
        return subgroups.added_to(measured.result(details), [measured.on(*part).result() for part in subgroups.parts])

    def measured(self, test: RowSet, answer: Sequence[Labels] = ()) -> Measurement:
        runs, spare = (self._answers(one, test, Rows.of(test)) if one else [] for one in (self._predict, self._spare))
        return Measurement(self.objective, self.metrics, runs, self._track.draws(test), spare, answer)

    def runs_by_seed(self, test: RowSet, rows: Rows) -> list[Answers]:
        """One for each of the track's seeds, and then for each spare one. `rows` are the test's, read only once."""
        own, spare = (self._answers(one, test, rows) if one else [] for one in (self._predict, self._spare))
        # A single run stands for all of its seeds.
        return [*islice(cycle(own), len(self._track.spec.seeds)), *islice(cycle(spare or own), self._spare_count)]

    def _answers(self, predict: Predict, test: RowSet, rows: Rows) -> Sequence[Answers]:
        with_scores = any(metric.needs_scores for metric in self.metrics)
        parts = side_by_side(lambda block: predict(rows[block], with_scores), blocks(len(test), PREDICTION_BLOCK))
        labels = np.concatenate([part.labels for part in parts], axis=1)
        scores = [part.scores for part in parts if part.scores is not None]
        whole = Prediction(labels, np.concatenate(scores, axis=1) if scores else None)
        return self.objective.answers(test, whole, self.labels, self.metrics[0])
