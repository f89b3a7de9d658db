"""scikit-learn's default logistic regression, without scikit-learn, whose import and checks outweigh a small fit.

The loss, the starting point, the optimiser and its settings are the same, so at most the rounding differs.
"""

from functools import cache, partial
from importlib.util import find_spec

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.core.lbfgs import minimum
from datajoust.models import Prediction, Predictor, require_finite

_COMPILED_FROM_VALUES = 1_000_000  # Below this, the rows stay in the processor's cache, and Numba is not worth loading.
# The compiled loss adds in another order. A long search can make much of that, so it is done again without it.
_MOST_COMPILED_ITERATIONS = 30


@cache
def _has_numba() -> bool:
    return find_spec("numba") is not None  # A kit need not.


def fit_logistic(vectors: Floats, labels: Ints, strength: float, max_iter: int, tol: float) -> Predictor:
    """`strength` is scikit-learn's C."""
    classes, numbers = np.unique(labels, return_inverse=True)
    fitted = _parameters(vectors, numbers, len(classes), 1 / (strength * len(labels)), max_iter, tol)
    if not fitted.any():  # NaN stops the optimiser where it starts.
        require_finite(np.asarray(vectors, dtype=np.float64))
    binary = len(classes) == 2

    def predict(vectors: Floats, *, with_scores: bool = False) -> Prediction:
        logits = require_finite(np.asarray(vectors, dtype=np.float64) @ fitted[:-1] + fitted[-1])
        chosen = classes[(logits[:, 0] > 0).astype(np.intp) if binary else logits.argmax(axis=1)]
        if not with_scores:
            return Prediction(chosen[None])
        from scipy.special import expit, softmax

        scores = np.hstack([1 - expit(logits), expit(logits)]) if binary else softmax(logits, axis=1)
        return Prediction(chosen[None], scores[None])

    return predict


def _parameters(vectors: Floats, labels: Ints, class_count: int, penalty: float, max_iter: int, tol: float) -> Floats:
    """A row for each input and a last one for the intercept. Two classes share one column."""
    rows = vectors.shape[1] + 1
    is_large = vectors.size >= _COMPILED_FROM_VALUES and vectors.dtype in (np.float32, np.float64)
    if class_count == 2 and is_large and _has_numba():
        from datajoust.models.logistic_loop import binary_loss

        loss = partial(binary_loss, np.ascontiguousarray(vectors), labels.astype(np.float64), penalty)
        found, iterations = minimum(loss, rows, min(max_iter, _MOST_COMPILED_ITERATIONS + 1), tol)
        if iterations <= _MOST_COMPILED_ITERATIONS:
            return found[:, None]
    targets = labels if class_count == 2 else labels[:, None] == np.arange(class_count)
    loss = partial(_loss, np.ascontiguousarray(vectors, dtype=np.float64), targets.astype(np.float64), penalty)
    with np.errstate(all="ignore"):
        return minimum(loss, rows * (1 if class_count == 2 else class_count), max_iter, tol)[0].reshape(rows, -1)


def _loss(vectors: Floats, targets: Floats, penalty: float, flat: Floats) -> tuple[float, Floats]:
    parameters = flat.reshape(-1, *targets.shape[1:])
    weights, of_rows = parameters[:-1], _binary_terms if targets.ndim == 1 else _multinomial_terms
    losses, slopes = of_rows(vectors @ weights + parameters[-1], targets)
    slopes /= len(targets)
    gradient = np.empty_like(parameters)
    gradient[:-1] = (slopes.T @ vectors).T + penalty * weights
    gradient[-1] = slopes.sum(axis=0)
    return losses.sum() / len(targets) + 0.5 * penalty * (weights.ravel() @ weights.ravel()), gradient.ravel()


def _binary_terms(logits: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Each row's loss and its slope. The ranges are scikit-learn's, so that they are rounded alike."""
    is_low, others = logits <= -2, 1 - targets
    odds = np.exp(np.where(is_low, logits, -logits))
    losses = np.where((logits <= -37) | (logits > 18), odds, np.log1p(odds))
    losses += np.where(is_low, -targets, others) * logits
    return losses, np.where(is_low, others * odds - targets, others - targets * odds) / (1 + odds)


def _multinomial_terms(logits: Floats, targets: Floats) -> tuple[Floats, Floats]:
    by_class = logits.T.copy()  # NumPy is slow along short rows, and would add them in another order.
    highest = by_class.max(axis=0)
    odds = np.exp(by_class - highest)
    totals = odds.sum(axis=0)
    losses = np.log(totals) + highest - np.einsum("rc,rc->r", logits, targets)
    return losses, np.subtract((odds / totals).T, targets, order="C")
