"""The everyday models. Parameters and defaults are scikit-learn's."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from datajoust.arrays import Floats, Ints, Labels
from datajoust.models import WITH_LABELS, EstimatorModel, Prediction, Predictor, require_finite

# scikit-learn takes a second to import, and the site reads these classes without fitting them.


class LogisticRegression(EstimatorModel):
    title = "Logistic regression"
    objectives = ("classification", "multilabel")

    C: PositiveFloat = 1.0  # The inverse of the strength of regularisation.
    class_weight: Literal["balanced"] | None = None  # Gives every class the same total weight.
    fit_intercept: bool = True  # Whether the model has a bias.
    max_iter: int = Field(default=100, ge=1, le=10_000)  # The most iterations of the solver.
    solver: Literal["lbfgs", "newton-cg", "saga"] = "lbfgs"  # The optimiser.
    tol: PositiveFloat = 1e-4  # The tolerance at which the solver stops.

    @property
    def uses_seed(self) -> bool:
        return self.solver == "saga"

    def estimator(self, seed: int, row_count: int) -> Any:
        from sklearn import linear_model

        return linear_model.LogisticRegression(random_state=seed, **self.model_dump())

    def fit(self, vectors: Floats, labels: Labels, seeds: Sequence[int]) -> Predictor:
        if self.solver != "lbfgs" or self.class_weight or not self.fit_intercept:
            return super().fit(vectors, labels, seeds)
        training = np.ascontiguousarray(vectors, dtype=np.float64)
        return _fit_lbfgs(training, labels, self.C, self.max_iter, self.tol)


class SupportVectorClassifier(EstimatorModel):
    title = "Support vector classifier"
    objectives = ("classification", "multilabel")
    gives_probabilities = False
    uses_seed: ClassVar[bool] = False

    C: PositiveFloat = 1.0  # The inverse of the strength of regularisation.
    class_weight: Literal["balanced"] | None = None  # Gives every class the same total weight.
    degree: int = Field(default=3, ge=1, le=10)  # The degree of the `poly` kernel.
    gamma: Literal["scale", "auto"] | PositiveFloat = "scale"  # The kernel's coefficient.
    kernel: Literal["rbf", "linear", "poly", "sigmoid"] = "rbf"  # The kernel.

    def estimator(self, seed: int, row_count: int) -> Any:
        from sklearn.svm import SVC

        return SVC(random_state=seed, **self.model_dump())


class NearestNeighbours(EstimatorModel):
    title = "k-nearest neighbours"
    objectives = WITH_LABELS
    learns_classes_together = True
    uses_seed: ClassVar[bool] = False

    metric: Literal["euclidean", "manhattan", "cosine"] = "euclidean"  # The distance between rows.
    n_neighbors: PositiveInt = 5  # How many neighbours vote. If there are fewer rows, all vote.
    weights: Literal["uniform", "distance"] = "uniform"  # Whether nearer neighbours count for more.

    def estimator(self, seed: int, row_count: int) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        # A subset smaller than k is a valid submission, so every row of it votes.
        return KNeighborsClassifier(min(self.n_neighbors, row_count), metric=self.metric, weights=self.weights)

    def regressor(self, seed: int, row_count: int) -> Any:
        from sklearn.neighbors import KNeighborsRegressor

        return KNeighborsRegressor(min(self.n_neighbors, row_count), metric=self.metric, weights=self.weights)


class Ridge(EstimatorModel):
    title = "Ridge regression"
    objectives = ("regression",)
    uses_seed: ClassVar[bool] = False

    alpha: PositiveFloat = 1.0  # The strength of regularisation.
    fit_intercept: bool = True  # Whether the model has a bias.

    def regressor(self, seed: int, row_count: int) -> Any:
        from sklearn import linear_model

        return linear_model.Ridge(**self.model_dump())


def _fit_lbfgs(vectors: Floats, labels: Ints, strength: float, max_iter: int, tol: float) -> Predictor:
    """scikit-learn's default fit, with `strength` as C, without its overhead, which outweighs a small fit.

    The objective, the starting point, the optimiser and its settings are the same, so only rounding differs.
    """
    from scipy.optimize import minimize
    from scipy.special import expit, softmax
    from sklearn._loss import HalfBinomialLoss, HalfMultinomialLoss  # private, but its version is held

    classes, numbers = np.unique(labels, return_inverse=True)
    binary = len(classes) == 2
    start = np.zeros((vectors.shape[1] + 1, 1 if binary else len(classes)))  # the last row is the intercept
    fitted = minimize(
        partial(_log_loss, HalfBinomialLoss() if binary else HalfMultinomialLoss(n_classes=len(classes))),
        start.ravel(),
        args=(vectors, numbers.astype(np.float64), 1 / (strength * len(labels))),
        method="L-BFGS-B",
        jac=True,
        options={"maxiter": max_iter, "maxls": 50, "gtol": tol, "ftol": 64 * np.finfo(float).eps},
    ).x.reshape(start.shape)
    if not fitted.any():  # NaN stops the optimiser where it starts.
        require_finite(vectors)

    def predict(vectors: Floats, *, with_scores: bool = False) -> Prediction:
        logits = require_finite(np.asarray(vectors, dtype=np.float64) @ fitted[:-1] + fitted[-1])
        chosen = classes[(logits[:, 0] > 0).astype(np.intp) if binary else logits.argmax(axis=1)]
        if not with_scores:
            return Prediction(chosen[None])
        scores = np.hstack([1 - expit(logits), expit(logits)]) if binary else softmax(logits, axis=1)
        return Prediction(chosen[None], scores[None])

    return predict


def _log_loss(loss: Any, flat: Floats, vectors: Floats, target: Floats, penalty: float) -> tuple[float, Floats]:
    parameters = flat.reshape(-1, loss.n_classes) if loss.is_multiclass else flat
    weights = parameters[:-1]
    losses, slopes = loss.loss_gradient(target, vectors @ weights + parameters[-1])
    slopes /= len(target)
    gradient = np.empty_like(parameters)
    gradient[:-1] = (slopes.T @ vectors).T + penalty * weights
    gradient[-1] = slopes.sum(axis=0)
    return losses.sum() / len(target) + 0.5 * penalty * (weights.ravel() @ weights.ravel()), gradient.ravel()
