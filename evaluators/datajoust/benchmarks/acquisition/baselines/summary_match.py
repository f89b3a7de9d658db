import numpy as np

from datajoust.benchmarks.acquisition.summaries import correlations
from datajoust.benchmarks.acquisition.visible import VisibleMarket

SHARPNESS = 10  # the higher, the more the best match gets


def summary_match(market: VisibleMarket, rng: np.random.Generator) -> list[int]:
    """More to the sellers whose features follow their labels as the buyer's own do."""
    own = correlations(market.vectors, market.objective.as_columns(market.labels), len(market.classes)).ravel()
    likeness = []
    for seller in market.sellers:
        theirs = np.concatenate([seller.correlations[name] for name in market.objective.columns])
        likeness.append(own @ theirs / (np.linalg.norm(own) * np.linalg.norm(theirs) or 1))
    relative = np.maximum(likeness, 0) / max(*likeness, 1e-12)
    return market.spend((relative**SHARPNESS + 1e-9).tolist())
