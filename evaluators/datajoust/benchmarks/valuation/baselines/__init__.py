"""Valuation baselines. Each file stands alone: it takes a `VisibleTask` and returns a value for each training row."""

from datajoust.benchmarks.valuation.baselines.knn_shapley import knn_shapley
from datajoust.benchmarks.valuation.baselines.leave_one_out import leave_one_out
from datajoust.benchmarks.valuation.baselines.out_of_bag import out_of_bag
from datajoust.benchmarks.valuation.baselines.random import random
from datajoust.benchmarks.valuation.spec import ValuationSpec
from datajoust.scoring.benchmark import Method


def suited_to(spec: ValuationSpec) -> dict[str, Method]:
    if all(task.validation for task in spec.tasks):
        return {"random": random, "leave-one-out": leave_one_out, "knn-shapley": knn_shapley, "out-of-bag": out_of_bag}
    return {"random": random, "out-of-bag": out_of_bag}
