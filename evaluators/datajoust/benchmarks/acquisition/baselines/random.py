import numpy as np

from datajoust.benchmarks.acquisition.visible import VisibleMarket


def random(market: VisibleMarket, rng: np.random.Generator) -> list[int]:
    """The budget in random shares."""
    return market.spend(rng.dirichlet(np.ones(len(market.sellers))).tolist())
