"""What the buyer may know of each seller. It is a file of its own, so that it needs no hidden file to read."""

from typing import Self, TypeVar

import numpy as np
from pydantic import BaseModel, PositiveInt, ValidationError

from datajoust.arrays import Floats, Labels
from datajoust.benchmarks.acquisition.spec import AcquisitionSpec, Market, Pricing, Seller
from datajoust.core.compute import named_seed
from datajoust.core.errors import InvalidChallenge, Problem
from datajoust.scoring.track import Track

ShapeT = TypeVar("ShapeT", bound=BaseModel)
BINS = 10
SAMPLES = 5


class Summary(BaseModel):
    name: str
    pricing: Pricing
    rows: PositiveInt
    columns: int
    low: list[float]  # by feature: where its histogram begins
    high: list[float]
    histograms: list[list[int]]  # by feature: rows in each of ten equal bins
    correlations: dict[str, list[float]]  # by class, or under `label` for a number, then by feature: Pearson's r
    sample_vectors: list[list[float]]
    sample_labels: list[str]

    def cost(self, count: int) -> float:
        return self.pricing.cost(count, self.rows)

    def is_like(self, other: Self) -> bool:
        """Equal but for rounding, which can differ between machines."""
        if self.model_dump(exclude={"correlations"}) != other.model_dump(exclude={"correlations"}):
            return False
        shapes = [{name: len(row) for name, row in one.correlations.items()} for one in (self, other)]
        return shapes[0] == shapes[1] and all(
            np.allclose(row, other.correlations[name], atol=1e-5) for name, row in self.correlations.items()
        )


class Summaries(BaseModel):
    budget: float
    sellers: list[Summary]


def correlations(vectors: Floats, labels: Labels, class_count: int) -> Floats:
    """Classes x features. `labels` are class numbers, or columns. Where either does not vary, it is 0."""
    features = vectors - vectors.mean(axis=0, dtype=np.float64)
    members = labels[:, None] == np.arange(class_count) if labels.ndim == 1 else labels
    centred = members - members.mean(axis=0)
    scale = np.outer(*(np.linalg.norm(one, axis=0) * (np.ptp(one, axis=0) > 0) for one in (centred, features)))
    return np.asarray(np.divide(centred.T @ features, scale, out=np.zeros_like(scale), where=scale > 0))


def summarise(track: Track[AcquisitionSpec], market: Market) -> Summaries:
    return Summaries(budget=market.budget, sellers=[_summary(track, market, seller) for seller in market.sellers])


def _summary(track: Track[AcquisitionSpec], market: Market, seller: Seller) -> Summary:
    rows, objective = track.rows(seller.files), track.spec.objective_of(market)
    vectors, labels = rows.vectors.astype(np.float64), objective.labels(rows)
    if not np.isfinite(vectors).all():
        raise InvalidChallenge(Problem("not-finite", "the vectors hold NaN or infinity", seller.vectors))
    low, high = vectors.min(axis=0), vectors.max(axis=0)
    bins = np.minimum((vectors - low) / np.where(high > low, high - low, 1) * BINS, BINS - 1).astype(np.intp)
    histograms = np.bincount((bins + BINS * np.arange(len(low))).ravel(), minlength=BINS * len(low))
    samples = np.random.RandomState(named_seed("samples", market.name, seller.name)).permutation(len(rows))[:SAMPLES]
    by_class = correlations(vectors, objective.as_columns(labels), len(market.classes)).round(6).tolist()
    return Summary(
        name=seller.name,
        pricing=Pricing(price=seller.price, tiers=seller.tiers),
        rows=len(rows),
        columns=len(low),
        low=low.tolist(),
        high=high.tolist(),
        histograms=histograms.reshape(-1, BINS).tolist(),
        correlations=dict(zip(objective.columns, by_class, strict=True)),
        sample_vectors=vectors[samples].tolist(),
        sample_labels=objective.texts(labels[samples]),
    )


def read_summaries(track: Track[AcquisitionSpec], market: Market) -> Summaries:
    return _read(track, market, Summaries)


class _Stock(BaseModel):
    name: str
    rows: PositiveInt


class _Stocks(BaseModel):
    sellers: list[_Stock]


def stocks(track: Track[AcquisitionSpec], market: Market) -> list[int]:
    """How many rows each seller has. Only this much is kept in memory, since only this is needed to validate."""

    def read() -> list[int]:
        stored = _read(track, market, _Stocks).sellers
        if [seller.name for seller in stored] != [seller.name for seller in market.sellers]:
            raise out_of_date(market)
        return [seller.rows for seller in stored]

    return track.remembered(("stocks", market.name), read)


def _read(track: Track[AcquisitionSpec], market: Market, shape: type[ShapeT]) -> ShapeT:
    try:
        return shape.model_validate_json(track.files.path(market.summaries).read_bytes())
    except ValidationError:
        raise out_of_date(market) from None


def are_current(track: Track[AcquisitionSpec], market: Market, fresh: Summaries) -> bool:
    try:
        stored = read_summaries(track, market)
    except InvalidChallenge:
        return False
    same_shape = (stored.budget, len(stored.sellers)) == (fresh.budget, len(fresh.sellers))
    return same_shape and all(map(Summary.is_like, stored.sellers, fresh.sellers))


def out_of_date(market: Market) -> InvalidChallenge:
    message = "this does not describe the market's sellers; run `datajoust derive` to write it"
    return InvalidChallenge(Problem("not-derived", message, market.summaries))
