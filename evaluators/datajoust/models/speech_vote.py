"""The model of DataPerf's speech benchmark: a soft vote of an SVC and a logistic regression.

It predicts as `VotingClassifier([SVC(probability=True), LogisticRegression()], voting="soft")` does. The seed moves
only the SVC's calibration, so the kernel, the SVC's margins and the regression are computed once for all seeds.
Where only labels are wanted, it votes in single precision, and again in double precision wherever that vote is close.
"""

import threading
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from datajoust.arrays import Floats, Ints, blocks
from datajoust.models import FixedModel, Prediction, Predictor

# libsvm shuffles its calibration folds with one generator for the whole process.
_LIBSVM = threading.Lock()
_CACHED_BYTES = 2_400_000
_MAX_KERNEL_VALUES = 2**24
# Of two votes that each add up to 1. Single precision moves them by far less, unless it ends `_couple` a round
# sooner or later, which moves them by about 0.001.
_CLOSE_VOTE = 0.01
_MOST_MAGNIFICATION = 2000  # of a rounding error, on its way to a pair's log-odds


class SpeechVote(FixedModel):
    title = "Soft vote of an SVC and a logistic regression"
    dtype = np.float32

    def fit(self, vectors: Floats, labels: Ints, seeds: Sequence[int]) -> Predictor:
        from sklearn.linear_model import LogisticRegression

        training = np.asarray(vectors, dtype=self.dtype)
        classes, numbers = np.unique(labels, return_inverse=True)
        regression = LogisticRegression().fit(training, numbers)
        machine = _CalibratedSvc(training.astype(np.float64), numbers, seeds)

        def votes_on(test: Floats, of_regression: Floats) -> Floats:
            """Classes x seeds x rows, in the precision of the test rows."""
            votes = np.repeat(of_regression.T[:, None].astype(test.dtype), len(seeds), axis=1)
            kernel, step = (
                machine.kernel(test),
                max(1, _CACHED_BYTES // (test.itemsize * len(seeds) * len(classes) ** 2)),
            )
            for rows in blocks(len(test), step):
                votes[:, :, rows] += machine.probabilities(kernel[rows])
            return votes

        def predict(vectors: Floats, *, with_scores: bool = False) -> Prediction:
            test = np.asarray(vectors, dtype=self.dtype)
            of_regression = regression.predict_proba(test)
            if with_scores or machine.magnification > _MOST_MAGNIFICATION:
                votes = votes_on(test.astype(np.float64), of_regression)
                return Prediction(classes[votes.argmax(axis=0)], votes.transpose(1, 2, 0) / 2 if with_scores else None)
            with np.errstate(all="ignore"):
                votes = votes_on(test, of_regression)
            leaders = votes > votes.max(axis=0) - _CLOSE_VOTE  # NaN leaves none.
            winners, close = (
                leaders.argmax(axis=0),
                np.flatnonzero((leaders.sum(axis=0, dtype=np.int16) != 1).any(axis=0)),
            )
            if len(close):
                winners[:, close] = votes_on(test[close].astype(np.float64), of_regression[close]).argmax(axis=0)
            return Prediction(classes[winners])

        return predict


class _CalibratedSvc:
    def __init__(self, vectors: Floats, labels: Ints, seeds: Sequence[int]) -> None:
        from sklearn.svm import SVC

        self._vectors = vectors
        self._gamma = 1 / (vectors.shape[1] * variance) if (variance := vectors.var()) else 1.0
        # A large subset's kernel would not fit in memory, so there libsvm computes what it needs.
        kind, data = ("precomputed", self._gram()) if len(labels) ** 2 <= _MAX_KERNEL_VALUES else ("rbf", vectors)
        with _LIBSVM:
            fits = [SVC(kernel=kind, probability=True, random_state=seed).fit(data, labels) for seed in seeds]
        self._vectors = vectors[fits[0].support_]
        self._class_count = len(fits[0].classes_)
        self._weights, self._offsets = _one_against_one(fits[0])
        self._slopes = np.array([fit.probA_ for fit in fits]).T[:, :, None]
        self._shifts = np.array([fit.probB_ for fit in fits]).T[:, :, None]
        self._squares = np.einsum("ij,ij->i", self._vectors, self._vectors)
        self._single_vectors = self._vectors.astype(np.float32)
        gains = np.abs(self._weights).sum(axis=1) * np.abs(self._slopes).max(axis=(1, 2))
        self.magnification = float((1 + self._gamma * self._squares.max()) * gains.max())

    def _gram(self) -> Floats:
        from scipy.spatial.distance import pdist, squareform

        # By differences, so that identical rows are at distance 0 exactly, as they are for libsvm.
        return np.asarray(np.exp(-self._gamma * squareform(pdist(self._vectors, "sqeuclidean"))))

    def kernel(self, vectors: Floats) -> Floats:
        exponent = vectors @ (self._single_vectors if vectors.dtype == np.float32 else self._vectors).T
        exponent *= 2
        exponent -= np.einsum("ij,ij->i", vectors, vectors)[:, None]
        exponent -= self._squares.astype(vectors.dtype)
        exponent *= float(self._gamma)
        return np.asarray(np.exp(exponent, out=exponent))

    def probabilities(self, kernel: Floats) -> Floats:
        """Classes x seeds x rows."""
        margins = (self._weights @ kernel.T + self._offsets[:, None]).astype(kernel.dtype)
        wins = margins[:, None, :] * self._slopes.astype(kernel.dtype)
        wins += self._shifts.astype(kernel.dtype)
        with np.errstate(over="ignore"):
            np.exp(wins, out=wins)
        wins += 1
        np.clip(np.reciprocal(wins, out=wins), 1e-7, 1 - 1e-7, out=wins)
        return _couple(wins.reshape(len(wins), -1), self._class_count).reshape(self._class_count, *wins.shape[1:])


def _one_against_one(fit: Any) -> tuple[Floats, Floats]:
    """Each pair of classes' weights on the support vectors, and its offset. Positive favours the first class."""
    ends = np.cumsum(fit.n_support_)
    spans = [slice(end - count, end) for end, count in zip(ends, fit.n_support_, strict=True)]
    weights = np.zeros((len(fit.intercept_), ends[-1]))
    for pair, (first, second) in enumerate(combinations(range(len(spans)), 2)):
        weights[pair, spans[first]] = fit.dual_coef_[second - 1, spans[first]]
        weights[pair, spans[second]] = fit.dual_coef_[first, spans[second]]
    sign = -1 if len(spans) == 2 else 1  # scikit-learn turns libsvm's signs round for two classes
    return sign * weights, sign * fit.intercept_


def _couple(wins: Floats, class_count: int) -> Floats:
    """From pairs x cases, the chance that a pair's first class beats its second, to classes x cases.

    It minimises p'Qp by coordinate descent (Wu, Lin and Weng 2004, method 2). Each case stops where libsvm's would,
    short of the exact minimum, because published scores were made that way.
    """
    quadratic = _quadratic_form(wins, class_count)
    found = np.empty((class_count, wins.shape[1]), wins.dtype)
    cases = np.arange(wins.shape[1])
    guess = np.full_like(found, 1 / class_count)
    for _ in range(max(100, class_count)):
        gradient = np.einsum("tjn,jn->tn", quadratic, guess)
        value = np.einsum("tn,tn->n", guess, gradient)
        gradient -= value
        moving = np.abs(gradient, out=gradient).max(axis=0) >= 0.005 / class_count
        # Dropping settled cases costs a copy, which pays only once they are many.
        if np.count_nonzero(moving) < 0.6 * len(cases):
            found[:, cases] = guess
            kept = np.flatnonzero(moving)
            if not len(kept):
                return found
            cases, value, moving = cases[kept], value[kept], moving[kept]
            guess, quadratic = guess.take(kept, axis=1), quadratic.take(kept, axis=2)
        _descend(quadratic, guess, value, moving)
    found[:, cases] = guess
    return found


def _quadratic_form(wins: Floats, class_count: int) -> Floats:
    quadratic = np.empty((class_count, class_count, wins.shape[1]), wins.dtype)
    quadratic[np.diag_indices(class_count)] = 0
    for win, (first, second) in zip(wins, combinations(range(class_count), 2), strict=True):
        minus_loss = win - 1
        quadratic[second, first] = np.multiply(win, minus_loss, out=quadratic[first, second])
        quadratic[first, first] += minus_loss * minus_loss
        quadratic[second, second] += win * win
    return quadratic


def _descend(quadratic: Floats, guess: Floats, value: Floats, moving: np.ndarray) -> None:
    """One step along each class in turn. `guess` is scaled back to a sum of 1 only at the end."""
    total = np.ones_like(value)
    for number, row in enumerate(quadratic):
        slope = np.einsum("jn,jn->n", row, guess)
        rise = (value / total - slope) * moving
        step = rise / row[number]
        guess[number] += step
        total += step
        value += step * (rise + 2 * slope)
    guess /= total
