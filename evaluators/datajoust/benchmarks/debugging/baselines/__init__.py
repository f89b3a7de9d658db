"""Debugging baselines. Each file stands alone: it takes a `VisibleTask` and returns every row number, in order."""

from datajoust.benchmarks.debugging.baselines.confident_learning import confident_learning
from datajoust.benchmarks.debugging.baselines.influence import influence
from datajoust.benchmarks.debugging.baselines.knn_shapley import knn_shapley
from datajoust.benchmarks.debugging.baselines.random import random
from datajoust.benchmarks.debugging.baselines.residuals import residuals
from datajoust.benchmarks.debugging.spec import DebuggingSpec
from datajoust.scoring.benchmark import Method


def suited_to(spec: DebuggingSpec) -> dict[str, Method]:
    has_validation = all(task.validation for task in spec.tasks)
    methods: dict[str, Method] = {"random": random, **({"knn-shapley": knn_shapley} if has_validation else {})}
    if not spec.objective_type.has_one_class_a_row:
        return methods | {"residuals": residuals}
    return methods | {"confident-learning": confident_learning, **({"influence": influence} if has_validation else {})}
