"""Slicing baselines. Each file stands alone: it takes a `VisibleTask` and returns rankings of row numbers."""

from datajoust.benchmarks.slicing.baselines.error_clusters import error_clusters
from datajoust.benchmarks.slicing.baselines.lowest_confidence import lowest_confidence
from datajoust.benchmarks.slicing.baselines.random import random
from datajoust.scoring.benchmark import Method

METHODS: dict[str, Method] = {
    "random": random,
    "lowest-confidence": lowest_confidence,
    "error-clusters": error_clusters,
}
