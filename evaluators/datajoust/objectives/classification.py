"""Classification: each row is of exactly one class. A label is that class's position among the task's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from datajoust.arrays import Floats, Ints, Labels
from datajoust.core.errors import InvalidChallenge, Problem, quoted
from datajoust.data.labels import class_numbers
from datajoust.data.rows import RowSet
from datajoust.metrics import ALWAYS_REPORTED, METRICS, Metric, Outcome
from datajoust.models import Prediction
from datajoust.objectives import Objective
from datajoust.objectives.classes import class_table, compared_f1, mean_caption
from datajoust.objectives.probabilities import as_probabilities
from datajoust.resampling.classification import by_run, metric_spread
from datajoust.resampling.draws import Draws
from datajoust.resampling.spread import Spread
from datajoust.results.details import Detail, Matrix


class Classification(Objective):
    name = "classification"
    metrics = METRICS
    always_reported = ALWAYS_REPORTED
    default_metric = "macro_f1"
    default_model = "logistic_regression"
    quality_metric = "accuracy"
    has_classes = has_one_class_a_row = True
    label_form = "the class you give each"
    variety = "of two classes or more"
    constant_title = "Always the commonest class"

    def parse(self, texts: Sequence[str], separator: str = ",") -> Labels:
        return class_numbers(self.classes, texts)

    def texts(self, labels: Labels) -> list[str]:
        return [self.classes[label] for label in labels]

    def labels(self, rows: RowSet) -> Labels:
        return rows.labels(self.classes)

    def values(self, labels: Labels) -> Labels:
        return np.array(self.classes)[labels]

    def why_monotonous(self, labels: Labels) -> str:
        if not super().why_monotonous(labels):
            return ""
        return f"every row is of class {quoted(self.classes[labels[0]])}; the model needs at least two classes"

    def strata(self, labels: Labels) -> Ints:
        return labels

    def as_columns(self, labels: Labels) -> Floats:
        return np.asarray(labels[:, None] == np.arange(len(self.classes)), np.float64)

    def class_counts(self, labels: Labels) -> Ints:
        return np.bincount(labels, minlength=len(self.classes))

    def typical(self, labels: Labels) -> Labels:
        return np.array([np.bincount(labels).argmax()])

    def pooled(self, rows: Ints, votes: Labels) -> Labels:
        """The label with most votes. The earlier vote settles a tie."""
        count = len(self.classes)
        pairs, first, counts = np.unique(rows * count + votes, return_index=True, return_counts=True)
        order = np.lexsort((first, -counts, pairs // count))
        return np.asarray(pairs[order[np.unique(pairs[order] // count, return_index=True)[1]]] % count)

    def spoiled(self, labels: Labels, rows: Ints, rng: np.random.Generator) -> Labels:
        return np.asarray((labels[rows] + rng.integers(1, len(self.classes), size=len(rows))) % len(self.classes))

    def why_unsuited(self, metric: Metric) -> str:
        if metric.binary_only and len(self.classes) != 2:
            return f"needs two classes, but the task has {len(self.classes)}"
        if len(self.classes) < metric.fewest_classes:
            return f"is always 1 with fewer than {metric.fewest_classes} classes, and the task has {len(self.classes)}"
        return ""

    def always(self, label: Any, count: int) -> Prediction:
        return Prediction(np.full((1, count), label), np.ones((1, count, 1)))

    def answers(self, test: RowSet, prediction: Prediction, trained_on: Labels, metric: Metric) -> list[Outcome]:
        truth, runs, count = self.labels(test), prediction.labels, len(self.classes)
        if not metric.needs_scores:
            return [Outcome(truth, run, count) for run in runs]
        # A class that the training rows leave out is never predicted: all rows tie for it.
        scores = np.zeros((*runs.shape, count))
        if prediction.scores is None:
            raise InvalidChallenge(Problem("metric", f"{metric.name} needs scores, and the fixed model gives none"))
        own = as_probabilities(prediction.scores) if metric.needs_probabilities else prediction.scores
        scores[:, :, np.unique(trained_on)] = own
        return [Outcome(truth, run, count, one) for run, one in zip(runs, scores, strict=True)]

    def spread(
        self, metric: Metric, scored: Sequence[Any], spare: Sequence[Any], draws: Draws, rng: np.random.RandomState
    ) -> Spread:
        return metric_spread(metric, scored, spare, draws, rng, len(self.by_class(scored)))

    def spread_over_trials(
        self,
        metric: Metric,
        scored: Sequence[Any],
        spare: Sequence[Any],
        draws: Draws,
        rng: np.random.RandomState,
        trials: int,
    ) -> Spread:
        if metric.sums:
            return super().spread_over_trials(metric, scored, spare, draws, rng, trials)
        return metric_spread(metric, scored, spare, draws, rng, trials=trials)

    def resampled(self, metric: Metric, runs: Sequence[Any], draws: Draws) -> Floats:
        return super().resampled(metric, runs, draws) if metric.sums else by_run(metric, runs, draws)[:, 0]

    def by_class(self, runs: Sequence[Outcome]) -> dict[str, float]:
        return compared_f1(self.classes, runs)

    def details(self, runs: Sequence[Outcome], sent: Labels, sent_title: str) -> dict[str, Detail]:
        counts = np.mean([run.confusion for run in runs], axis=0).tolist()
        matrix = Matrix(title="Confusion matrix", caption=mean_caption(runs), labels=self.classes, counts=counts)
        table = class_table(self.classes, runs, self.class_counts(sent), sent_title)
        return {"classes": table, "confusion_matrix": matrix}


def as_objective(given: Sequence[str] | Objective) -> Objective:
    """A list of classes stands for classification."""
    return given if isinstance(given, Objective) else Classification(given)
