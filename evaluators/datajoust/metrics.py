"""What a metric is, and those of classification. Each agrees with its scikit-learn namesake, with 0 for 0/0."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from datajoust.arrays import Floats, Ints, Labels
from datajoust.core.registry import Registry
from datajoust.results import Measure

POSITIVE = 1  # In a task with two classes, the second is the one to find.


@dataclass(frozen=True)
class Answers:
    """One fitted model's answers on one test set. Each array has an entry for each test row."""

    truth: Labels
    predicted: Labels

    def take(self, rows: Ints | slice) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: one[rows] for name, one in values.items() if isinstance(one, np.ndarray)})


@dataclass(frozen=True)
class Outcome(Answers):
    """The answers of a classifier. Classes are numbered from 0."""

    class_count: int
    scores: Floats | None = None  # rows x classes; present where the metric sets `needs_scores`

    @cached_property
    def confusion(self) -> Ints:
        cells = np.bincount(self.truth * self.class_count + self.predicted, minlength=self.class_count**2)
        return cells.reshape(self.class_count, self.class_count)

    @cached_property
    def support(self) -> Ints:
        return np.asarray(self.confusion.sum(axis=1))

    @cached_property
    def claimed(self) -> Ints:
        return np.asarray(self.confusion.sum(axis=0))

    @property
    def precision(self) -> Floats:
        return self.confusion.diagonal() / np.maximum(self.claimed, 1)

    @property
    def recall(self) -> Floats:
        return self.confusion.diagonal() / np.maximum(self.support, 1)

    @property
    def f1(self) -> Floats:
        return np.asarray(2 * self.confusion.diagonal() / np.maximum(self.support + self.claimed, 1))


@dataclass(frozen=True, kw_only=True)
class Metric(Measure):
    compute: Callable[[Any], float]  # from the objective's `Answers`; for classification, an `Outcome`
    binary_only: bool = False
    needs_scores: bool = False
    needs_two_labels: bool = False  # It means nothing on rows that all have one label, so such a subgroup is pooled.
    sums: "Sums | None" = None  # With these, resamples take one product of matrices, and not 1,000 calls of `compute`.


@dataclass(frozen=True)
class Sums:
    """A metric that is a function of sums over the test rows."""

    terms: Callable[[Any], Floats]  # from the answers to rows x terms
    figure: Callable[[Floats], Floats]  # from their sums, along the last axis, to the metric

    def __call__(self, answers: Any) -> float:
        return float(self.figure(self.terms(answers).sum(axis=0)))


def summed(terms: Callable[[Any], Floats], figure: Callable[[Floats], Floats], **measure: Any) -> Metric:
    return Metric(compute=Sums(terms, figure), sums=Sums(terms, figure), **measure)


def share(part: Floats, whole: Floats) -> Floats:
    """0 for 0/0."""
    return np.asarray(part / np.where(whole > 0, whole, 1))


def ratio(sums: Floats) -> Floats:
    """The first sum over the second. Where every row's second term is 1, that is a mean."""
    return share(sums[..., 0], sums[..., 1])


def _average_precision(outcome: Outcome) -> float:
    from sklearn.metrics import average_precision_score

    assert outcome.scores is not None
    classes = [POSITIVE] if outcome.class_count == 2 else np.flatnonzero(outcome.support).tolist()
    per_class = [
        average_precision_score(outcome.truth == number, outcome.scores[:, number]) if outcome.support[number] else 0.0
        for number in classes
    ]
    return float(np.mean(per_class))


accuracy = Metric(name="accuracy", title="Accuracy", compute=lambda o: o.confusion.trace() / len(o.truth))
balanced_accuracy = Metric(
    name="balanced_accuracy", title="Balanced accuracy", compute=lambda o: o.recall[o.support > 0].mean()
)
macro_f1 = Metric(name="macro_f1", title="Macro F1", compute=lambda o: o.f1[o.support + o.claimed > 0].mean())
f1 = Metric(name="f1", title="F1", compute=lambda o: o.f1[POSITIVE], binary_only=True)
precision = Metric(name="precision", title="Precision", compute=lambda o: o.precision[POSITIVE], binary_only=True)
recall = Metric(name="recall", title="Recall", compute=lambda o: o.recall[POSITIVE], binary_only=True)
average_precision = Metric(
    name="average_precision",
    title="Average precision",
    compute=_average_precision,
    needs_scores=True,
    needs_two_labels=True,
)

ALWAYS_REPORTED = (accuracy, balanced_accuracy, macro_f1, precision, recall, f1)

METRICS: Registry[Metric] = Registry(
    "metric",
    "datajoust.metrics",
    {metric.name: f"{__name__}:{metric.name}" for metric in (*ALWAYS_REPORTED, average_precision)},
)
