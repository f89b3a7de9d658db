"""Objectives: what the fixed model predicts. Each says how its labels are read, and how answers are measured."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints, Labels, differ
from datajoust.core.errors import InvalidChallenge, Problem, Refused, listed, quoted
from datajoust.core.registry import Registry, UnknownName, fold_name
from datajoust.data.labels import BadLabels
from datajoust.data.rows import RowSet
from datajoust.metrics import Answers, Metric
from datajoust.models import Prediction
from datajoust.resampling.any_metric import any_spread, under_draws
from datajoust.resampling.draws import Draws
from datajoust.resampling.spread import Spread
from datajoust.results.details import Detail

DEFAULT_OBJECTIVE = "classification"


class Objective(ABC):
    """An instance belongs to one task, and knows that task's classes."""

    name: ClassVar[str]
    metrics: ClassVar[Registry[Metric]]  # those that a track may name
    always_reported: ClassVar[tuple[Metric, ...]]
    default_metric: ClassVar[str]
    # For debugging and acquisition, which set a figure against a share: higher is better, and the best is 1.
    quality_metric: ClassVar[str]
    default_model: ClassVar[str]
    prepared_parameters: ClassVar[Mapping[str, Any]] = {}  # of that model, in a track that `prepare` writes
    has_labels: ClassVar[bool] = True
    has_classes: ClassVar[bool] = False  # whether a task lists its `classes`
    has_one_class_a_row: ClassVar[bool] = False  # Its labels are then class numbers.
    label_form: ClassVar[str] = ""  # for participants, to follow "holds"
    variety: ClassVar[str] = ""  # what a training set needs, to follow "rows"
    constant_title: ClassVar[str] = ""  # of the answer that `typical` gives

    def __init__(self, classes: Sequence[str] = ()) -> None:
        self.classes = list(classes)

    # Labels. As they stand, these suit an objective that has none.

    def parse(self, texts: Sequence[str], separator: str = ",") -> Labels:
        """Labels from what people wrote, in a table with this separator. Raises `BadLabels`."""
        return np.empty((len(texts), 0))

    def faults(self, texts: Sequence[str], separator: str = ",") -> dict[str, str]:
        """A message for each of these texts that is no label."""
        try:
            self.parse(list(dict.fromkeys(texts)), separator)
        except BadLabels as error:
            return error.faults
        return {}

    def texts(self, labels: Labels) -> list[str]:
        """What `parse` reads back as these labels."""
        return [""] * len(labels)

    def text_of(self, value: Any) -> str:
        """Of one label in an answer that was made in Python."""
        return str(value)

    def values(self, labels: Labels) -> Labels:
        """For notebooks. `text_of` takes each of them."""
        return labels

    def why_not_classes(self) -> str:
        """Empty where labels can be written with these classes' names."""
        return ""

    @property
    def flag_columns(self) -> Sequence[str]:
        """Headings of columns of 0 and 1, which a table may have in place of its column of labels."""
        return ()

    def is_labelled(self, rows: RowSet) -> bool:
        return rows.has_labels

    def labels(self, rows: RowSet) -> Labels:
        """Those of a challenge's own file. Raises `InvalidChallenge`."""
        if not self.has_labels:
            return np.empty((len(rows), 0))
        return rows.parsed_labels((self.name, *self.classes), self.parse)

    def contradict(self, copied: Labels, labels: Labels) -> NDArray[np.bool]:
        """For each row, whether a label that a team copied is not the one that it was given."""
        return differ(copied, labels)

    def why_monotonous(self, labels: Labels) -> str:
        """Empty unless all these rows have one label, which teaches nothing."""
        if not self.has_labels or not len(labels) or differ(labels, labels[0]).any():
            return ""
        return f"every row has the label {quoted(self.texts(labels[:1])[0])}; the model needs labels that differ"

    # For splits, baselines and harvests

    def strata(self, labels: Labels) -> Ints:
        """Numbers from 0 for groups of rows with like labels, which a split or a selection should all take from."""
        return np.zeros(len(labels), dtype=np.intp)

    def likeness(self, labels: Labels, others: Labels) -> Floats:
        """From 0 to 1, for each pair. The two are broadcast against each other."""
        return np.asarray(labels == others, dtype=np.float64)

    @property
    def columns(self) -> list[str]:
        """The headings of `as_columns`."""
        return self.classes or ["label"]

    def as_columns(self, labels: Labels) -> Floats:
        return labels.reshape(len(labels), len(self.columns)).astype(np.float64)

    def class_counts(self, labels: Labels) -> Ints:
        """How many of these rows are of each class."""
        return np.asarray(labels.sum(axis=0)) if self.classes else np.zeros(0, dtype=np.intp)

    def typical(self, labels: Labels) -> Labels:
        """The one label that best stands for all of these, as an array of one row."""
        return labels[:1]

    def arbitrary(self, count: int) -> Labels:
        """Labels that are valid, and differ."""
        return self.parse([self.classes[n % len(self.classes)] if self.classes else str(n) for n in range(count)])

    def pooled(self, rows: Ints, votes: Labels) -> Labels:
        """For each distinct row, in order: the label that its votes agree on. Better teams' votes come first."""
        return votes[np.unique(rows, return_index=True)[1]]

    def spoiled(self, labels: Labels, rows: Ints, rng: np.random.Generator) -> Labels:
        """Wrong labels for these rows, which are in a random order.

        They trade labels among themselves. A label that was made up, or that another row kept, would stand out.
        """
        wrong = np.roll(labels[rows], 1, axis=0)
        while len(same := np.flatnonzero(~differ(wrong, labels[rows]))):
            others = np.flatnonzero(differ(labels, wrong[same[0]]))
            if not len(others):
                raise Refused("All rows have one label, so none can be given another's.")
            alike = same[~differ(wrong[same], wrong[same[0]])]
            wrong[alike] = labels[rng.choice(others, len(alike))]
        return wrong

    # Results

    @classmethod
    def metric_named(cls, name: str) -> str:
        """Its canonical name. Raises `UnknownName`."""
        try:
            return cls.metrics.canonical(name)
        except UnknownName:
            for other in map(OBJECTIVES.get, OBJECTIVES.names()):
                if fold_name(name) in map(fold_name, other.metrics.names()):
                    own = f"those of {cls.name} are {listed(cls.metrics.names(), 20)}"
                    raise UnknownName(f"{name} is a metric of {other.name}; {own}") from None
            raise

    @classmethod
    def measures(cls, metric: str) -> list[Metric]:
        """The track's metric, then the others."""
        return list({one.name: one for one in (cls.metrics.get(metric), *cls.always_reported)}.values())

    def why_unsuited(self, metric: Metric) -> str:
        """Empty where the metric means something for this task. Else why not, to follow its name."""
        return ""

    def reported(self, metric: str) -> list[Metric]:
        """The measures that suit this task."""
        if reason := self.why_unsuited(self.metrics.get(metric)):
            raise InvalidChallenge(Problem("metric", f"{metric} {reason}"))
        return [one for one in self.measures(metric) if not self.why_unsuited(one)]

    def always(self, label: Any, count: int) -> Prediction:
        """What a model answers for this many rows, if all its training rows had this label."""
        return Prediction(np.full((1, count, *np.shape(label)), label))

    def answers(self, test: RowSet, prediction: Prediction, trained_on: Labels, metric: Metric) -> Sequence[Answers]:
        """What its metrics take, for each run."""
        return [Answers(self.labels(test), run) for run in prediction.labels]

    def spread(
        self, metric: Metric, scored: Sequence[Any], spare: Sequence[Any], draws: Draws, rng: np.random.RandomState
    ) -> Spread:
        """The resamples of the metric's mean over the scored runs, and then those of each figure of `by_class`."""
        return any_spread([metric], scored, spare, draws, rng)

    def spread_over_trials(
        self,
        metric: Metric,
        scored: Sequence[Any],
        spare: Sequence[Any],
        draws: Draws,
        rng: np.random.RandomState,
        trials: int,
    ) -> Spread:
        """Of the metric alone, where each seed has several runs, one after another."""
        return any_spread([metric], scored, spare, draws, rng, trials)

    def resampled(self, metric: Metric, runs: Sequence[Any], draws: Draws) -> Floats:
        """Runs x resamples, with no allowance for few rows or for seeds."""
        return under_draws([metric], runs, draws)[:, 0]

    def by_class(self, runs: Sequence[Any]) -> dict[str, float]:
        """Each class's F1, for comparisons."""
        return {}

    @abstractmethod
    def details(self, runs: Sequence[Any], sent: Labels, sent_title: str) -> dict[str, Detail]:
        """What a result shows beside its figures. `sent` are the labels that the team sent."""


OBJECTIVES: Registry[type[Objective]] = Registry(
    "objective",
    "datajoust.objectives",
    {
        "classification": "datajoust.objectives.classification:Classification",
        "multilabel": "datajoust.objectives.multilabel:Multilabel",
        "regression": "datajoust.objectives.regression:Regression",
        "language": "datajoust.objectives.language:Language",
    },
)
