"""The fixed model after training, for a participant's method to ask."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from datajoust import models
from datajoust.arrays import Floats, Labels, blocks
from datajoust.core.compute import scoring_conditions
from datajoust.core.errors import Refused, counted
from datajoust.data.labels import BadLabels
from datajoust.objectives import Objective
from datajoust.objectives.probabilities import as_probabilities
from datajoust.scoring.picking import Rows
from datajoust.scoring.training import trained

if TYPE_CHECKING:
    from datajoust.scoring.task import Task


class FittedModel:
    """It is trained as for a score, once for each of the track's seeds. Its methods take rows, or their vectors."""

    def __init__(self, task: Task, rows: Rows, labels: Sequence[Any] | None) -> None:
        track = task.track
        self._objective: Objective = task.objective
        if track.model is None or not self._objective.has_labels:
            raise Refused(f"Track {track.name} has no fixed model that predicts labels.")
        if reason := track.model.why_unusable():
            raise Refused(reason)
        self._model, self._width, self.classes = track.model, rows.source.vectors.shape[1], self._objective.classes
        # A score does not depend on the order of the rows, so neither does this.
        order = np.argsort(rows.positions, kind="stable")
        self._labels = self._parsed(rows, labels)[order]
        if reason := self._objective.why_monotonous(self._labels) if len(rows) else "there are none":
            raise Refused(f"The model cannot be fitted to these rows: {reason}.")
        training = models.Rows.at(rows.source, rows.positions[order])
        with scoring_conditions():
            self._predict = trained(track, task.spec, training, self._labels, track.spec.seeds)

    def __repr__(self) -> str:
        return f"<{self._model.title}, fitted to {counted(len(self._labels), 'row')}>"

    def predict(self, rows: Rows | Floats) -> Labels:
        """In the form of `rows.labels`. Where the seeds disagree, it is their majority or their median."""
        runs = np.concatenate([part.labels for part in self._predictions(rows, False)], axis=1)
        if len(runs) == 1:
            return self._objective.values(runs[0])
        voted_on = np.tile(np.arange(runs.shape[1]), len(runs))
        return self._objective.values(self._objective.pooled(voted_on, np.concatenate(runs)))

    def predict_proba(self, rows: Rows | Floats) -> Floats:
        """Rows x `classes`, the mean over the seeds. A class that it was not trained on has 0."""
        if not self._model.gives_probabilities:
            raise Refused(f"{self._model.title} gives margins, and no probabilities. Use `decision_function`.")
        scores = self._scores(rows)
        return self._by_class(as_probabilities(scores) if self._objective.has_one_class_a_row else scores, 0)

    def decision_function(self, rows: Rows | Floats) -> Floats:
        """Rows x `classes`: the model's own scores, of which a higher is surer. An untrained class has -inf."""
        return self._by_class(self._scores(rows), -np.inf)

    def _parsed(self, rows: Rows, labels: Sequence[Any] | None) -> Labels:
        objective = self._objective
        if labels is None:
            if not objective.is_labelled(rows.source):
                raise Refused(f"The {rows.name} rows have no labels. Give some with `labels=`, or fit other rows.")
            return objective.labels(rows.source)[rows.positions]
        if len(labels) != len(rows):
            raise Refused(f"There are {counted(len(labels), 'label')} for {counted(len(rows), 'row')}.")
        try:
            return objective.parse(list(map(objective.text_of, labels)))
        except BadLabels as error:
            raise Refused(f"These labels cannot be used: {error}.") from None

    def _scores(self, rows: Rows | Floats) -> Floats:
        if not self._objective.has_classes:
            raise Refused("This task has no classes, so there is nothing to give a probability of. Use `predict`.")
        found = [part.scores for part in self._predictions(rows, True) if part.scores is not None]
        if not found:
            raise Refused("This fixed model gives only labels. Use `predict`.")
        return np.concatenate(found, axis=1)

    def _by_class(self, scores: Floats, untrained: float) -> Floats:
        filled = np.full((scores.shape[1], len(self.classes)), untrained, dtype=np.float64)
        filled[:, np.unique(self._labels) if self._objective.has_one_class_a_row else ...] = scores.mean(axis=0)
        return filled

    def _predictions(self, rows: Rows | Floats, with_scores: bool) -> list[models.Prediction]:
        """A block at a time, so that a pool of millions is never held whole."""
        shape = (len(rows), rows.source.vectors.shape[1]) if isinstance(rows, Rows) else np.shape(rows)
        if len(shape) != 2 or not shape[0] or shape[1] != self._width:
            raise Refused(f"The model takes one or more rows of {self._width:,} numbers, and these have shape {shape}.")
        parts = blocks(len(rows), models.PREDICTION_BLOCK)
        if isinstance(rows, Rows):
            source, positions = rows.source, rows.positions
            tests = (models.Rows.at(source, positions[part]) for part in parts)
        elif not self._model.takes("vectors") or not np.isfinite(vectors := np.asarray(rows)).all():
            raise Refused("Give rows, such as `task.dev`, or finite vectors to a model that learns from vectors.")
        else:
            tests = (models.Rows(vectors[part]) for part in parts)
        with scoring_conditions():
            return [self._predict(test, with_scores) for test in tests]
