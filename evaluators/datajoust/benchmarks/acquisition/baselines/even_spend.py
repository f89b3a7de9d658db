import numpy as np

from datajoust.benchmarks.acquisition.visible import VisibleMarket


def even_spend(market: VisibleMarket, rng: np.random.Generator) -> list[int]:
    """The same sum to every seller."""
    return market.spend([1.0] * len(market.sellers))
