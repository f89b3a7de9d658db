"""Ensembles of decision trees, as people use on tables. Parameters are scikit-learn's."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from datajoust.models import WITH_LABELS, EstimatorModel

Depth = Annotated[int, Field(ge=1, le=100)]


class GradientBoosting(EstimatorModel):
    title = "Gradient boosting"
    objectives = WITH_LABELS
    uses_seed: ClassVar[bool] = False

    l2_regularization: NonNegativeFloat = 0.0  # The penalty on the leaves' values.
    learning_rate: float = Field(default=0.1, gt=0, le=1)  # How much each tree adds.
    max_depth: Depth | None = None  # The greatest depth of a tree.
    max_iter: int = Field(default=100, ge=1, le=10_000)  # How many trees, for each class where there are many.
    max_leaf_nodes: int = Field(default=31, ge=2, le=10_000)  # The most leaves of a tree.
    min_samples_leaf: PositiveInt | None = None  # The fewest rows in a leaf. Without it: a tenth of them, up to 20.

    def _settings(self, row_count: int) -> dict[str, Any]:
        # With scikit-learn's 20, a selection of under 40 rows would grow no branch.
        leaf = self.min_samples_leaf or min(20, max(1, row_count // 10))
        # Early stopping would hold back some of a team's rows. The seed then only samples very many rows for binning.
        return self.model_dump() | {"min_samples_leaf": leaf, "early_stopping": False, "random_state": 0}

    def estimator(self, seed: int, row_count: int) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        return HistGradientBoostingClassifier(**self._settings(row_count))

    def regressor(self, seed: int, row_count: int) -> Any:
        from sklearn.ensemble import HistGradientBoostingRegressor

        return HistGradientBoostingRegressor(**self._settings(row_count))


class RandomForest(EstimatorModel):
    title = "Random forest"
    objectives = WITH_LABELS
    learns_classes_together = True
    dtype = np.float32

    max_depth: Depth | None = None  # The greatest depth of a tree.
    # The share of the features that each split tries. Without it: `sqrt` for classes, and all for regression.
    max_features: Literal["sqrt", "log2"] | Annotated[float, Field(gt=0, le=1)] | None = None
    min_samples_leaf: PositiveInt = 1  # The fewest rows in a leaf.
    n_estimators: int = Field(default=100, ge=1, le=5000)  # How many trees.

    def estimator(self, seed: int, row_count: int) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(random_state=seed, **self.model_dump(exclude_none=True))

    def regressor(self, seed: int, row_count: int) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor(random_state=seed, **self.model_dump(exclude_none=True))
