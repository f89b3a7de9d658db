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
    fewest_classes: int = 2
    needs_scores: bool = False
    needs_two_labels: bool = False  # It means nothing on rows that all have one label, so such a subgroup is pooled.
    needs_probabilities: bool = False  # Its scores are then from 0 to 1, and add up to 1 in each row.
    is_calibrated: bool = False  # It takes those at their word, so the model must give true probabilities.
    # With one of the next two, resamples take far less than 1,000 calls of `compute`.
    sums: "Sums | None" = None
    resampled: Callable[[Any, Any], Floats] | None = None  # from answers and `Draws`, whose weights may be fractions
    # How far one more row can lower it, and raise it. Where there are `sums`, a row like the most extreme ones does.
    moves: Callable[[Any], tuple[float, float]] | None = None
    is_biased: bool = False  # On few rows, it leans to one side of its true value.

    @property
    def in_text(self) -> str:
        """Its title within a sentence."""
        return self.title[0].lower() + self.title[1:] if self.title[1:2].islower() else self.title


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


def beside_ones(*columns: Floats) -> Floats:
    """Terms whose last one counts the rows."""
    return np.column_stack([*columns, np.ones(len(columns[0]))])


def moves_of_share(hits: Labels) -> tuple[float, float]:
    return float(hits.mean()) / (len(hits) + 1), (1 - float(hits.mean())) / (len(hits) + 1)


def f1_of(right: Floats, support: Floats, claimed: Floats) -> Floats:
    return share(2 * right, support + claimed)


def matthews_of(right: Floats, support: Floats, claimed: Floats) -> Floats:
    """From counts by class, along the last axis."""
    rows = support.sum(axis=-1)
    spreads = [(one.sum(axis=-1) ** 2 - (one**2).sum(axis=-1)).clip(min=0) for one in (support, claimed)]
    covariance, scale = right.sum(axis=-1) * rows - (support * claimed).sum(axis=-1), np.sqrt(spreads[0] * spreads[1])
    return np.where(scale > 0, share(covariance, scale), 0)


def _matthews(outcome: Outcome) -> float:
    return float(matthews_of(*np.array([outcome.confusion.diagonal(), outcome.support, outcome.claimed], float)))


def _average_precision(outcome: Outcome) -> float:
    from sklearn.metrics import average_precision_score

    assert outcome.scores is not None
    classes = [POSITIVE] if outcome.class_count == 2 else np.flatnonzero(outcome.support).tolist()
    per_class = [
        average_precision_score(outcome.truth == number, outcome.scores[:, number]) if outcome.support[number] else 0.0
        for number in classes
    ]
    return float(np.mean(per_class))


accuracy = Metric(
    name="accuracy",
    title="Accuracy",
    compute=lambda o: np.count_nonzero(o.truth == o.predicted) / len(o.truth),
    sums=Sums(lambda o: beside_ones(o.truth == o.predicted), ratio),
    moves=lambda o: moves_of_share(o.truth == o.predicted),
)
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

matthews = Metric(
    name="matthews", title="Matthews correlation", compute=_matthews, bounds=(-1, 1), needs_two_labels=True
)

ALWAYS_REPORTED = (accuracy, balanced_accuracy, macro_f1, precision, recall, f1)
_OF_PROBABILITIES = ("roc_auc", "log_loss", "top_2_accuracy", "top_3_accuracy", "top_5_accuracy")

METRICS: Registry[Metric] = Registry(
    "metric",
    "datajoust.metrics",
    {metric.name: f"{__name__}:{metric.name}" for metric in (*ALWAYS_REPORTED, average_precision, matthews)}
    | {name: f"datajoust.objectives.probabilities:{name}" for name in _OF_PROBABILITIES},
)
