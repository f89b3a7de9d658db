"""Acquisition baselines. Each takes a `VisibleMarket` and returns a count for each seller."""

from collections.abc import Callable

import numpy as np

from datajoust.benchmarks.acquisition.baselines.simple import even_spend, one_seller, random
from datajoust.benchmarks.acquisition.baselines.summary_match import summary_match
from datajoust.benchmarks.acquisition.visible import VisibleMarket

BASELINES: dict[str, Callable[[VisibleMarket, np.random.Generator], list[int]]] = {
    "random": random,
    "even-spend": even_spend,
    "one-seller": one_seller,
    "summary-match": summary_match,
}
