"""The model of DataPerf's debugging benchmark, without PyTorch: two linear layers, trained by AdamW."""

from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.models import FixedModel, Prediction, Predictor

HIDDEN = 128
THRESHOLDS = np.arange(0.1, 1, 0.05)


class TwoLayer(FixedModel):
    """Published for two classes. With more, one such model is trained for each class against the rest."""

    title = "Two linear layers, trained by AdamW"
    requirements = ("numba",)
    dtype = np.float32
    uses_scikit_learn: ClassVar[bool] = False

    def gains_from_threads(self, value_count: int) -> bool:
        return True  # The compiled loop needs no interpreter.

    def fit(self, vectors: Floats, labels: Ints, seeds: Sequence[int]) -> Predictor:
        from scipy.special import expit

        from datajoust.models.two_layer_loop import train

        training = np.asarray(vectors, dtype=self.dtype)
        inputs = np.hstack([training, np.ones((len(training), 1), dtype=self.dtype)])
        classes = np.unique(labels)
        targets = [(labels == one).astype(self.dtype) for one in (classes[1:] if len(classes) == 2 else classes)]
        starts = [initial_layers(training.shape[1], seed) for seed in seeds]
        # With no activation between them, the two layers are one vector: seeds x inputs x outputs.
        weights = np.array([[train(inputs, target, *start) for target in targets] for start in starts]).mT
        thresholds = np.array([_threshold(expit(inputs @ run[:, 0]), targets[0]) for run in weights])

        def predict(vectors: Floats, *, with_scores: bool = False) -> Prediction:
            logits = np.asarray(vectors, dtype=self.dtype) @ weights[:, :-1] + weights[:, -1:]
            if len(classes) > 2:
                return Prediction(classes[logits.argmax(axis=2)], expit(logits) if with_scores else None)
            positive = expit(logits[:, :, 0])
            scores = np.stack([1 - positive, positive], axis=2) if with_scores else None
            return Prediction(classes[(positive > thresholds[:, None]).astype(np.intp)], scores)

        return predict


@lru_cache(maxsize=8)
def initial_layers(width: int, seed: int) -> tuple[Floats, Floats]:
    """What PyTorch's default initialisation gives after this seed. Each layer's bias is its last column."""
    sizes = {"first": HIDDEN * width, "first bias": HIDDEN, "second": HIDDEN + 1}
    outputs = np.random.RandomState(seed).randint(2**32, size=sum(sizes.values()), dtype=np.uint32)
    uniform = (outputs & 0xFFFFFF).astype(np.float32) / np.float32(2**24)
    first, first_bias, second = np.split(2 * uniform - 1, np.cumsum(list(sizes.values()))[:-1])
    return np.column_stack([first.reshape(HIDDEN, width), first_bias]) * width**-0.5, second * HIDDEN**-0.5


def _threshold(probabilities: Floats, target: Floats) -> float:
    accuracies = ((probabilities > THRESHOLDS[:, None]) == target).mean(axis=1)
    return float(THRESHOLDS[accuracies.round(2).argmax()])
