"""Objectives: what the fixed model predicts. Each says how its labels are read, and how answers are measured."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from datajoust.arrays import Labels
from datajoust.core.errors import InvalidChallenge, Problem, listed
from datajoust.core.registry import Registry, UnknownName, fold_name
from datajoust.data.rows import RowSet
from datajoust.metrics import Answers, Metric
from datajoust.models import Prediction
from datajoust.resampling.any_metric import any_spread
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
    default_model: ClassVar[str]
    has_labels: ClassVar[bool] = True
    has_classes: ClassVar[bool] = False  # whether a task lists its `classes`

    def __init__(self, classes: Sequence[str] = ()) -> None:
        self.classes = list(classes)

    # Labels. As they stand, these suit an objective that has none.

    def parse(self, texts: Sequence[str]) -> Labels:
        """Labels from what people wrote. Raises `BadLabels`."""
        return np.empty((len(texts), 0))

    def texts(self, labels: Labels) -> list[str]:
        """What `parse` reads back as these labels."""
        return [""] * len(labels)

    def labels(self, rows: RowSet) -> Labels:
        """Those of a challenge's own file. Raises `InvalidChallenge`."""
        if not self.has_labels:
            return np.empty((len(rows), 0))
        return rows.parsed_labels((self.name, *self.classes), self.parse)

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
        return any_spread(metric, scored, spare, draws, rng)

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
    },
)
