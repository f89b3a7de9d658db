"""The everyday classifiers. Parameters and defaults are scikit-learn's."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from datajoust.models.base import EstimatorModel

# scikit-learn takes a second to import, and the site reads these classes without fitting them.


class LogisticRegression(EstimatorModel):
    title = "Logistic regression"

    C: PositiveFloat = 1.0
    class_weight: Literal["balanced"] | None = None
    fit_intercept: bool = True
    max_iter: int = Field(default=100, ge=1, le=10_000)
    solver: Literal["lbfgs", "newton-cg", "saga"] = "lbfgs"
    tol: PositiveFloat = 1e-4

    @property
    def uses_seed(self) -> bool:
        return self.solver == "saga"

    def estimator(self, seed: int, row_count: int) -> Any:
        from sklearn import linear_model

        return linear_model.LogisticRegression(random_state=seed, **self.model_dump())


class SupportVectorClassifier(EstimatorModel):
    title = "Support vector classifier"

    C: PositiveFloat = 1.0
    class_weight: Literal["balanced"] | None = None
    degree: int = Field(default=3, ge=1, le=10)
    gamma: Literal["scale", "auto"] | PositiveFloat = "scale"
    kernel: Literal["rbf", "linear", "poly", "sigmoid"] = "rbf"

    @property
    def uses_seed(self) -> bool:
        return False

    def estimator(self, seed: int, row_count: int) -> Any:
        from sklearn.svm import SVC

        return SVC(random_state=seed, **self.model_dump())


class NearestNeighbours(EstimatorModel):
    title = "k-nearest neighbours"

    metric: Literal["euclidean", "manhattan", "cosine"] = "euclidean"
    n_neighbors: PositiveInt = 5
    weights: Literal["uniform", "distance"] = "uniform"

    @property
    def uses_seed(self) -> bool:
        return False

    def estimator(self, seed: int, row_count: int) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        # A subset smaller than k is a valid submission, so every row of it votes.
        return KNeighborsClassifier(min(self.n_neighbors, row_count), metric=self.metric, weights=self.weights)
