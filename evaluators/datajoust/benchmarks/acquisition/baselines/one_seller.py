import numpy as np

from datajoust.benchmarks.acquisition.visible import VisibleMarket


def one_seller(market: VisibleMarket, rng: np.random.Generator) -> list[int]:
    """Everything from the one seller with whom the budget buys the most rows."""
    purchases = [market.spend(weights.tolist()) for weights in np.eye(len(market.sellers))]
    return max(purchases, key=sum)
