"""Models' answers on test rows that are drawn afresh, for `benchmarks.intervals`."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import softmax

from datajoust.arrays import Floats
from datajoust.metrics import Answers, Outcome
from datajoust.objectives.multilabel_metrics import MultilabelOutcome


def numbers(error: float, tails: str, rng: np.random.Generator, rows: int) -> Answers:
    """The errors' standard deviation is this share of the predictions'."""
    draws: dict[str, Callable[[], Floats]] = {
        "normal": lambda: rng.normal(size=rows),
        "heavy": lambda: rng.laplace(size=rows) / np.sqrt(2),
        "skewed": lambda: rng.exponential(size=rows) - 1,
    }
    errors = draws[tails]()
    predicted = rng.normal(size=rows)
    return Answers(predicted + error * errors, predicted)


def probabilities(shares: Sequence[float], margin: float, rng: np.random.Generator, rows: int) -> Outcome:
    """Of a calibrated model, on classes with these shares of the rows."""
    truth = rng.choice(len(shares), rows, p=shares)
    evidence = margin * np.eye(len(shares))[truth] + rng.normal(size=(rows, len(shares)))
    scores = softmax(margin * evidence + np.log(shares), axis=1)
    return Outcome(truth, scores.argmax(axis=1), len(shares), scores)


def tags(shares: Sequence[float], margin: float, rng: np.random.Generator, rows: int) -> MultilabelOutcome:
    """Some rows are hard for all their classes at once."""
    truth = rng.random((rows, len(shares))) < shares
    scores = margin * rng.uniform(0.5, 1.5, (rows, 1)) * (truth - 0.5) + rng.normal(size=truth.shape)
    return MultilabelOutcome(truth, scores > 0.3, scores)
