"""The settings of an acquisition track."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from datajoust.benchmarks.whole_tasks import QualitySpec, WholeTask
from datajoust.core.errors import quoted
from datajoust.core.registry import fold_name
from datajoust.folder.fields import DataFile, Spec, TaskName
from datajoust.folder.spec import RowFiles, SubgroupSpec

SUFFIX = ".csv"
ANSWER_FORMAT = (
    "A file is one line of comma-separated counts: **how many rows to buy from each seller**, in the order of "
    "the market's summaries. The total must be within the budget."
)


class Tier(Spec):
    up_to: PositiveInt | None = None  # The last row that this tier prices. The final tier has none.
    per_row: NonNegativeFloat  # The price of each row in this tier.


class Pricing(Spec):
    price: NonNegativeFloat | None = None  # The price of all the seller's rows. A share of them costs that share.
    tiers: Annotated[list[Tier], Field(min_length=1)] | None = None  # Prices by quantity, in place of `price`.

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.price is None) == (self.tiers is None):
            raise ValueError("give either `price` or `tiers`")
        if self.tiers:
            ends = [tier.up_to or 0 for tier in self.tiers[:-1]]
            if self.tiers[-1].up_to or any(low >= high for low, high in pairwise([0, *ends])):
                raise ValueError("each tier needs a larger `up_to` than the one before, and the last tier needs none")
        return self

    def cost(self, count: int, stock: int) -> float:
        """What `count` of the seller's `stock` rows cost. Each row is charged at the rate of its own tier."""
        if self.tiers is None:
            return count / stock * (self.price or 0)
        ends = [0, *(min(count, tier.up_to or count) for tier in self.tiers)]
        return sum(tier.per_row * (high - low) for tier, (low, high) in zip(self.tiers, pairwise(ends), strict=True))


class Seller(Pricing):
    name: TaskName  # The name by which teams buy from this seller.
    rows: DataFile  # The seller's table of ids and labels. It is hidden, except in a practice market.
    vectors: DataFile  # The vectors of those rows.
    raw: DataFile | None = None  # For a network: their pixels, samples or documents, as for any set of rows.
    offsets: DataFile | None = None  # Where each of those documents starts.

    @property
    def files(self) -> RowFiles:
        return RowFiles(rows=self.rows, vectors=self.vectors, raw=self.raw, offsets=self.offsets)


class Market(WholeTask):
    visible_settings = {"split", "classes", "budget", "buyer", "test", "summaries", "sellers"}

    budget: PositiveFloat  # The most that a purchase may cost.
    buyer: RowFiles  # The buyer's own labelled rows, which participants get.
    test: RowFiles | None = None  # The hidden rows that are scored. DataPerf's conventions score `buyer` instead.
    summaries: DataFile  # The JSON file of sellers' summaries, which `datajoust derive` writes.
    sellers: Annotated[list[Seller], Field(min_length=1, max_length=1000)]  # Who sells rows in this market.

    @field_validator("sellers")
    @classmethod
    def _distinct(cls, sellers: list[Seller]) -> list[Seller]:
        seen = set()
        for seller in sellers:
            if fold_name(seller.name) in seen:
                raise ValueError(f"two sellers are named {quoted(seller.name)}")
            seen.add(fold_name(seller.name))
        return sellers

    @property
    def secrets(self) -> list[str]:
        return [
            *(name for seller in self.sellers for name in seller.files.names),
            *(self.test.names if self.test else []),
        ]


class AcquisitionSpec(QualitySpec, SubgroupSpec):
    visible_settings = {"model", "seeds", "metric", "trials", "accuracy_weight"}

    trials: int = Field(default=10, ge=1, le=100)  # How many times the purchase is drawn and scored.
    accuracy_weight: float = Field(default=0.98, ge=0, le=1)  # The metric's share. Money left has the rest.
    tasks: list[Market]
