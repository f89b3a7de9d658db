"""Multi-label: each row is of any number of classes. A label is a row of booleans, one for each class."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from datajoust.arrays import Floats, Ints, Labels
from datajoust.core.errors import InvalidChallenge, Refused, listed, quoted
from datajoust.core.registry import Registry
from datajoust.data.labels import NO_CLASS, SEPARATOR, BadLabels, ClassNumbers, class_name, joined_flags, names_in
from datajoust.data.rows import RowSet
from datajoust.data.tables.delimited import find_heading
from datajoust.data.text import faults_in
from datajoust.metrics import Metric, f1_of, share
from datajoust.models import Prediction
from datajoust.objectives import Objective
from datajoust.objectives.classes import class_table, compared_f1
from datajoust.objectives.multilabel_metrics import (
    MultilabelOutcome,
    macro_f1,
    mean_average_precision,
    micro_f1,
    pooled_f1,
)
from datajoust.resampling.any_metric import any_spread
from datajoust.resampling.draws import Draws
from datajoust.resampling.spread import Spread
from datajoust.results.details import Detail


class Multilabel(Objective):
    name = "multilabel"
    always_reported = (micro_f1, macro_f1, mean_average_precision)
    metrics = Registry(
        "metric", "datajoust.multilabel_metrics", {one.name: f"{__name__}:{one.name}" for one in always_reported}
    )
    default_metric = quality_metric = "micro_f1"
    default_model = "logistic_regression"
    # Most classes are rare. Without weights, a model of few rows would hardly ever claim one.
    prepared_parameters: ClassVar[Mapping[str, Any]] = {"class_weight": "balanced"}
    has_classes = True
    label_form = "the classes you give each, as `a|b`, or `[]` for none. A 0/1 column for each class will also do"
    variety = "whose classes are not all the same"
    constant_title = "Always the commonest classes"

    def parse(self, texts: Sequence[str], separator: str = ",") -> Labels:
        known, faults = ClassNumbers(self.classes), {}
        distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        labels = np.zeros((len(distinct), len(self.classes)), dtype=bool)
        for text, row in distinct.items():
            names = [text] if known.find(text) is not None else names_in(text)
            numbers = [number for number in map(known.find, names) if number is not None]
            if unknown := [name for name in names if known.find(name) is None]:
                advice = f'join classes with "{SEPARATOR}". They are {listed(self.classes)}'
                faults[text] = f"{quoted(unknown[0])} is not a class; {advice}"
            elif len(set(numbers)) < len(numbers):  # A list of 0 and 1 must not pass for the classes 0 and 1.
                faults[text] = f"label {quoted(text)} names a class twice"
            labels[row, numbers] = True
        if faults:
            raise BadLabels(faults, f'are not different classes of the task, joined by "{SEPARATOR}"')
        return labels[[distinct[text] for text in texts]]

    def texts(self, labels: Labels) -> list[str]:
        return [SEPARATOR.join(compress(self.classes, row)) or NO_CLASS for row in labels.tolist()]

    def text_of(self, value: Any) -> str:
        """Also from a collection of class names, or from a 0 or 1 for each class."""
        if isinstance(value, str) or not isinstance(value, Iterable):
            return str(value)
        items = list(value)
        if all(isinstance(item, str) for item in items):
            return SEPARATOR.join(sorted(items)) or NO_CLASS
        if len(items) != len(self.classes) or not set(items) <= {0, 1}:
            raise Refused(f"A label is a list of class names, or a 0 or 1 for each of the {len(self.classes)} classes.")
        return self.texts(np.array([items]))[0]

    def why_not_classes(self) -> str:
        if unfit := [name for name in self.classes if names_in(name) != [class_name(name)]]:
            return f"{quoted(unfit[0])} would be read as a list of classes; rename it"
        return ""

    @property
    def flag_columns(self) -> Sequence[str]:
        return self.classes

    def _own_flags(self, rows: RowSet) -> list[int]:
        """The positions of the columns that are named for classes."""
        with faults_in(rows.names.rows, InvalidChallenge):
            found = [find_heading(rows.columns.column_names, [name]) for name in self.classes]
        return [position for position in found if position is not None]

    def is_labelled(self, rows: RowSet) -> bool:
        return rows.has_labels or len(set(self._own_flags(rows))) == len(self.classes)

    def labels(self, rows: RowSet) -> Labels:
        if rows.has_labels or not self.is_labelled(rows):
            return super().labels(rows)

        def read() -> Labels:
            cells = zip(*(rows.columns[position].to_pylist() for position in self._own_flags(rows)), strict=True)
            with faults_in(rows.names.rows, InvalidChallenge):
                return self.parse([joined_flags(self.classes, row) for row in cells])

        return rows.kept_labels((self.name, *self.classes), read)

    def strata(self, labels: Labels) -> Ints:
        """Each row's rarest class. Rows of no class come last."""
        rarest_first = np.argsort(labels.sum(axis=0), kind="stable")
        return np.where(labels.any(axis=1), rarest_first[labels[:, rarest_first].argmax(axis=1)], len(self.classes))

    def likeness(self, labels: Labels, others: Labels) -> Floats:
        """The share of their classes that two rows have in common."""
        either = (labels | others).sum(axis=-1)
        return np.where(either > 0, share((labels & others).sum(axis=-1), either), 1)

    def typical(self, labels: Labels) -> Labels:
        """As many of the commonest classes as give the best micro F1."""
        order = np.argsort(-(counts := labels.sum(axis=0)), kind="stable")
        f1 = f1_of(counts[order].cumsum(), counts.sum(), len(labels) * np.arange(1.0, len(order) + 1))
        return np.isin(np.arange(len(order)), order[: f1.argmax() + 1])[None]

    def pooled(self, rows: Ints, votes: Labels) -> Labels:
        """The classes that most votes name. The first vote settles a tie."""
        _, first, places = np.unique(rows, return_index=True, return_inverse=True)
        margins = np.where(votes[first], 1, -1).astype(np.int32)
        np.add.at(margins, places, np.where(votes, np.int32(2), np.int32(-2)))
        return np.asarray(margins > 0)

    def answers(self, test: RowSet, prediction: Prediction, trained_on: Labels, metric: Metric) -> list[Any]:
        """A model that gives no scores ranks the rows by its answers alone."""
        scores = prediction.labels.astype(np.float32) if prediction.scores is None else prediction.scores
        return [MultilabelOutcome(self.labels(test), *pair) for pair in zip(prediction.labels, scores, strict=True)]

    def spread(
        self, metric: Metric, scored: Sequence[Any], spare: Sequence[Any], draws: Draws, rng: np.random.RandomState
    ) -> Spread:
        classes = [pooled_f1(slice(n, n + 1), "f1", "F1") for n in range(len(self.by_class(scored)))]
        return any_spread([metric, *classes], scored, spare, draws, rng)

    def by_class(self, runs: Sequence[MultilabelOutcome]) -> dict[str, float]:
        return compared_f1(self.classes, runs)

    def details(self, runs: Sequence[MultilabelOutcome], sent: Labels, sent_title: str) -> dict[str, Detail]:
        return {"classes": class_table(self.classes, runs, self.class_counts(sent), sent_title)}
