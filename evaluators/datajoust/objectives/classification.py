"""Classification: each row is of exactly one class. A label is that class's position among the task's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from datajoust.arrays import Labels
from datajoust.data.labels import class_numbers
from datajoust.data.rows import RowSet
from datajoust.metrics import ALWAYS_REPORTED, METRICS, Metric, Outcome
from datajoust.models import Prediction
from datajoust.objectives import Objective
from datajoust.objectives.classes import class_table, compared_f1, mean_caption
from datajoust.resampling.classification import metric_spread
from datajoust.resampling.draws import Draws
from datajoust.resampling.spread import Spread
from datajoust.results.details import Detail, Matrix


class Classification(Objective):
    name = "classification"
    metrics = METRICS
    always_reported = ALWAYS_REPORTED
    default_metric = "macro_f1"
    default_model = "logistic_regression"
    has_classes = True

    def parse(self, texts: Sequence[str]) -> Labels:
        return class_numbers(self.classes, texts)

    def texts(self, labels: Labels) -> list[str]:
        return [self.classes[label] for label in labels]

    def labels(self, rows: RowSet) -> Labels:
        return rows.labels(self.classes)

    def why_unsuited(self, metric: Metric) -> str:
        if metric.binary_only and len(self.classes) != 2:
            return f"needs two classes, but the task has {len(self.classes)}"
        return ""

    def always(self, label: Any, count: int) -> Prediction:
        return Prediction(np.full((1, count), label), np.ones((1, count, 1)))

    def answers(self, test: RowSet, prediction: Prediction, trained_on: Labels, metric: Metric) -> list[Outcome]:
        truth, runs, count = self.labels(test), prediction.labels, len(self.classes)
        if not metric.needs_scores:
            return [Outcome(truth, run, count) for run in runs]
        # A class that the training rows leave out is never predicted: all rows tie for it.
        scores = np.zeros((*runs.shape, count))
        scores[:, :, np.unique(trained_on)] = prediction.scores
        return [Outcome(truth, run, count, one) for run, one in zip(runs, scores, strict=True)]

    def spread(
        self, metric: Metric, scored: Sequence[Any], spare: Sequence[Any], draws: Draws, rng: np.random.RandomState
    ) -> Spread:
        return metric_spread(metric, scored, spare, draws, rng, len(self.by_class(scored)))

    def by_class(self, runs: Sequence[Outcome]) -> dict[str, float]:
        return compared_f1(self.classes, runs)

    def details(self, runs: Sequence[Outcome], sent: Labels, sent_title: str) -> dict[str, Detail]:
        counts = np.mean([run.confusion for run in runs], axis=0).tolist()
        matrix = Matrix(title="Confusion matrix", caption=mean_caption(runs), labels=self.classes, counts=counts)
        table = class_table(self.classes, runs, np.bincount(sent, minlength=len(self.classes)), sent_title)
        return {"classes": table, "confusion_matrix": matrix}
