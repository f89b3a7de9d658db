"""A linear classifier trained by plain stochastic gradient descent, from zero weights."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from datajoust.arrays import Floats, Ints, blocks
from datajoust.models import IncrementalModel, Prediction, Predictor, require_finite

_BATCH, _PASSES = 10, 20  # where a benchmark trains it in one go


class _Softmax:
    def __init__(self, width: int, class_count: int, rate: float, decay: float) -> None:
        self._weights, self._bias = np.zeros((width, class_count)), np.zeros(class_count)
        self._rate, self._decay = rate, decay

    def logits(self, vectors: Floats) -> Floats:
        return require_finite(np.asarray(vectors, dtype=np.float64) @ self._weights + self._bias)

    def learn(self, vectors: Floats, labels: Ints) -> None:
        logits = self.logits(vectors)
        slopes = np.exp(logits - logits.max(axis=1, keepdims=True))
        slopes /= slopes.sum(axis=1, keepdims=True)
        slopes[np.arange(len(labels)), labels] -= 1
        slopes *= self._rate / len(labels)
        self._weights *= 1 - min(1, self._rate * self._decay)
        self._weights -= vectors.T @ slopes
        self._bias -= slopes.sum(axis=0)

    def predict(self, vectors: Floats) -> Ints:
        return np.asarray(self.logits(vectors).argmax(axis=1))


class SoftmaxSgd(IncrementalModel):
    title = "Softmax regression by SGD"
    starts_at_random = False
    uses_scikit_learn: ClassVar[bool] = False

    rate: float = Field(default=0.5, gt=0, le=1000)  # The learning rate.
    decay: float = Field(default=0, ge=0, le=1)  # The weight decay.

    def start(self, width: int, class_count: int, seed: int) -> _Softmax:
        return _Softmax(width, class_count, self.rate, self.decay)

    def fit(self, vectors: Floats, labels: Ints, seeds: Sequence[int]) -> Predictor:
        classes, numbers = np.unique(labels, return_inverse=True)
        learners = [self.start(vectors.shape[1], len(classes), seed) for seed in seeds]
        for learner, rng in zip(learners, map(np.random.default_rng, seeds), strict=True):
            order = np.concatenate([rng.permutation(len(labels)) for _ in range(_PASSES)])
            for block in blocks(len(order), _BATCH):
                learner.learn(vectors[order[block]], numbers[order[block]])

        def predict(vectors: Floats, *, with_scores: bool = False) -> Prediction:
            logits = np.stack([learner.logits(vectors) for learner in learners])
            return Prediction(classes[logits.argmax(axis=2)], logits if with_scores else None)

        return predict
