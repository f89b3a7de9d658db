"""The everyday models. Parameters and defaults are scikit-learn's."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from datajoust.arrays import Floats, Labels
from datajoust.models import WITH_LABELS, EstimatorModel, Predictor
from datajoust.models.logistic import fit_logistic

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

    @property
    def uses_scikit_learn(self) -> bool:
        return self.solver != "lbfgs" or bool(self.class_weight) or not self.fit_intercept

    def fit(self, vectors: Floats, labels: Labels, seeds: Sequence[int]) -> Predictor:
        if self.uses_scikit_learn:
            return super().fit(vectors, labels, seeds)
        return fit_logistic(np.asarray(vectors), labels, self.C, self.max_iter, self.tol)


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
