"""Train the fixed model on some rows, once, and measure it on any test rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from datajoust.arrays import Labels, blocks
from datajoust.core.compute import side_by_side
from datajoust.data.rows import RowSet
from datajoust.metrics import Answers
from datajoust.models import PREDICTION_BLOCK, FixedModel, Prediction, Rows
from datajoust.objectives.measurement import Measurement
from datajoust.results import TaskResult
from datajoust.scoring.subgroups import Subgroups
from datajoust.scoring.track import Track

Predict = Callable[[Rows, bool], Prediction]


def _trained(track: Track[Any], task: Any, rows: Rows, labels: Labels, seeds: Sequence[int]) -> Predict:
    if track.spec.model_image:
        from datajoust.scoring.containers.model import train_image  # The Docker SDK is slow to import.

        return train_image(track, task, rows, labels, seeds)
    model: FixedModel = track.spec.model.build()
    return model.train(rows, labels, seeds, track.context)


class TrainedModel:
    """For a track with a `metric`. Rows that all have one label give a model that always answers it."""

    def __init__(self, track: Track[Any], task: Any, rows: Rows, labels: Labels) -> None:
        spec, self._track, self._task, self.labels = track.spec, track, task, labels
        self.objective = spec.objective_of(task)
        self.metrics = self.objective.reported(spec.metric)
        self._predict: Predict = lambda test, _: self.objective.always(labels[0], len(test))
        self._spare = None
        if not self.objective.has_labels or (labels != labels[0]).any():
            self._predict = _trained(track, task, rows, labels, spec.seeds)
            spare = track.spare_seeds  # They are fitted apart, so that they change no score.
            self._spare = _trained(track, task, rows, labels, spare) if spare else None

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
        runs, spare = (self._answers(predict, test) if predict else [] for predict in (self._predict, self._spare))
        return Measurement(self.objective, self.metrics, runs, self._track.draws(test), spare, answer)

    def _answers(self, predict: Predict, test: RowSet) -> Sequence[Answers]:
        rows, with_scores = Rows.of(test), self.metrics[0].needs_scores
        parts = side_by_side(lambda block: predict(rows[block], with_scores), blocks(len(test), PREDICTION_BLOCK))
        labels = np.concatenate([part.labels for part in parts], axis=1)
        scores = [part.scores for part in parts if part.scores is not None]
        whole = Prediction(labels, np.concatenate(scores, axis=1) if with_scores else None)
        return self.objective.answers(test, whole, self.labels, self.metrics[0])
