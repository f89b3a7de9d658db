"""What a participant sees of one market."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from datajoust.arrays import Floats, Labels
from datajoust.benchmarks.acquisition.spec import AcquisitionSpec, Market
from datajoust.benchmarks.acquisition.summaries import Summary, read_summaries
from datajoust.objectives import Objective
from datajoust.scoring.track import Track


@dataclass(frozen=True)
class VisibleMarket:
    budget: float
    classes: list[str]
    sellers: list[Summary]
    vectors: Floats  # the buyer's own rows
    labels: Labels
    objective: Objective

    @classmethod
    def of(cls, track: Track[AcquisitionSpec], market: Market) -> Self:
        buyer, sellers = track.rows(market.buyer), read_summaries(track, market).sellers
        objective = track.spec.objective_of(market)
        return cls(market.budget, market.classes, sellers, buyer.vectors, objective.labels(buyer), objective)

    def spend(self, weights: Sequence[float]) -> list[int]:
        """Counts that share out the budget by these weights. What a sold-out seller cannot take goes to the rest."""
        counts, money = [0] * len(self.sellers), self.budget
        waiting = [position for position, weight in enumerate(weights) if weight > 0]
        waiting.sort(key=lambda one: self.sellers[one].cost(self.sellers[one].rows) / weights[one])
        for turn, position in enumerate(waiting):
            seller = self.sellers[position]
            share = max(0.0, money) * weights[position] / sum(weights[other] for other in waiting[turn:])
            counts[position] = bisect_right(range(seller.rows + 1), share, key=seller.cost) - 1
            money -= seller.cost(counts[position])
        return counts
