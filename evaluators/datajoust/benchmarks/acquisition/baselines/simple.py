import numpy as np

from datajoust.benchmarks.acquisition.visible import VisibleMarket


def random(market: VisibleMarket, rng: np.random.Generator) -> list[int]:
    """The budget in random shares."""
    return market.spend(rng.dirichlet(np.ones(len(market.sellers))).tolist())


def even_spend(market: VisibleMarket, rng: np.random.Generator) -> list[int]:
    """The same sum to every seller."""
    return market.spend([1.0] * len(market.sellers))


def one_seller(market: VisibleMarket, rng: np.random.Generator) -> list[int]:
    """Everything from the one seller with whom the budget buys the most rows."""
    purchases = [market.spend(weights.tolist()) for weights in np.eye(len(market.sellers))]
    return max(purchases, key=sum)
