"""The last layer and the loss of a network, for each objective."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

import numpy as np

from datajoust.arrays import Floats, Labels
from datajoust.models import Prediction, objective_of


class Head(ABC):
    loss: ClassVar[Literal["cross_entropy", "binary_cross_entropy", "squared_error"]]  # Each takes raw outputs.
    width: int  # how many outputs the network needs
    targets: Labels  # For cross entropy, each row's output number. Else float32, as rows x outputs.

    @abstractmethod
    def prediction(self, outputs: Floats, with_scores: bool) -> Prediction:
        """From raw outputs, as runs x rows x outputs."""


class ClassHead(Head):
    loss = "cross_entropy"

    def __init__(self, labels: Labels) -> None:
        self._classes, self.targets = np.unique(labels, return_inverse=True)
        self.width = len(self._classes)

    def prediction(self, outputs: Floats, with_scores: bool) -> Prediction:
        from scipy.special import softmax

        scores = softmax(outputs.astype(np.float64), axis=2) if with_scores else None
        return Prediction(self._classes[outputs.argmax(axis=2)], scores)


class MultilabelHead(Head):
    loss = "binary_cross_entropy"

    def __init__(self, labels: Labels) -> None:
        self.targets, self.width = labels.astype(np.float32), labels.shape[1]

    def prediction(self, outputs: Floats, with_scores: bool) -> Prediction:
        from scipy.special import expit

        return Prediction(outputs > 0, expit(outputs.astype(np.float64)) if with_scores else None)


class RegressionHead(Head):
    """The network learns standardised numbers, so that one learning rate suits any unit."""

    loss = "squared_error"

    def __init__(self, labels: Labels) -> None:
        self._centre, self._scale = labels.mean(), labels.std() or 1.0
        self.targets, self.width = ((labels - self._centre) / self._scale).astype(np.float32)[:, None], 1

    def prediction(self, outputs: Floats, with_scores: bool) -> Prediction:
        return Prediction(self._centre + self._scale * outputs[:, :, 0].astype(np.float64))


def head_for(labels: Labels) -> Head:
    if (objective := objective_of(labels)) == "classification":
        return ClassHead(labels)
    return MultilabelHead(labels) if objective == "multilabel" else RegressionHead(labels)
