"""Draw the purchased rows, train the fixed model on them, and weigh its accuracy against the money left."""

import threading
from collections.abc import Sequence
from math import fsum, inf, prod
from statistics import fmean

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.acquisition.reading import costs, money
from datajoust.benchmarks.acquisition.spec import AcquisitionSpec, Market
from datajoust.benchmarks.acquisition.summaries import out_of_date, stocks
from datajoust.core.compute import named_seed, side_by_side
from datajoust.data.raw import joined
from datajoust.folder.spec import DATAPERF
from datajoust.models import Rows
from datajoust.resampling.draws import COUNT
from datajoust.resampling.spread import Spread, accuracy_spread, hits_by_seed
from datajoust.results import Measure, TaskResult
from datajoust.results.details import Bars, BarSeries, Detail
from datajoust.scoring.track import Track

DATAPERF_SEED = 1111
MEASURES = [
    Measure(name="acquisition_score", title="Score"),
    Measure(name="accuracy", title="Accuracy"),
    Measure(name="cost", title="Cost", higher_is_better=False, bounds=(0, inf), decimals=2),
    Measure(name="budget_spent", title="Share of budget spent", higher_is_better=False, decimals=3),
]


def draw_rows(spec: AcquisitionSpec, market: Market, sizes: Sequence[int], counts: Sequence[int]) -> list[list[Ints]]:
    """The rows that each trial gets from each seller. RandomState, because NumPy keeps its streams fixed."""
    if spec.conventions == DATAPERF:
        state = np.random.RandomState(DATAPERF_SEED)
        return [[state.choice(*order) for order in zip(sizes, counts, strict=True)] for _ in range(spec.trials)]
    # Each seller has a queue of its own, so buying more adds rows, and other purchases change none.
    states = [np.random.RandomState(named_seed("trials", market.name, seller.name)) for seller in market.sellers]
    return [
        [state.permutation(size)[:count] for state, size, count in zip(states, sizes, counts, strict=True)]
        for _ in range(spec.trials)
    ]


def _accuracy(track: Track[AcquisitionSpec], market: Market, counts: list[int]) -> tuple[float, Spread | None]:
    """On the test rows, and on their resamples."""
    test = track.rows(market.test or market.buyer)
    draws, guess = track.draws(test), 1 / len(market.classes)
    if not any(counts):
        # With nothing to learn from, the model guesses.
        return guess, Spread(np.full((1, COUNT), guess), np.zeros((1, COUNT))) if draws else None
    spec, model = track.spec, track.spec.model.build()
    sellers = [track.rows(seller.files) for seller in market.sellers]
    if [len(rows) for rows in sellers] != stocks(track, market):
        raise out_of_date(market)
    stock = [(rows.vectors, rows.labels(market.classes)) for rows in sellers]
    testing, truth = Rows.of(test, model.dtype), test.labels(market.classes)

    shape, buffers = (sum(counts), test.vectors.shape[1]), threading.local()
    ends, spare = np.cumsum(counts), track.spare_seeds

    def trial(drawn: list[Ints]) -> tuple[float, Floats]:
        # Each thread fills one array again and again: fresh memory would cost as much as the fit.
        if not hasattr(buffers, "vectors"):
            buffers.vectors = np.empty(shape, dtype=model.dtype)
        for (held, _), rows, end in zip(stock, drawn, ends, strict=True):
            buffers.vectors[end - len(rows) : end] = held[rows]
        labels = np.concatenate([held[rows] for (_, held), rows in zip(stock, drawn, strict=True)])
        raw = [held.raw[rows] for held, rows in zip(sellers, drawn, strict=True) if held.raw is not None]
        bought = Rows(buffers.vectors, decoded=joined(raw) if len(raw) == len(sellers) else None)
        return hits_by_seed(
            lambda seeds: model.predicted(bought, labels, seeds, testing, track.context) == truth,
            spec.seeds,
            spare,
            draws,
        )

    purchases = draw_rows(spec, market, stocks(track, market), counts)
    found = side_by_side(trial, purchases, worthwhile=model.gains_from_threads(prod(shape)))
    accuracy, by_seed = fmean(one for one, _ in found), np.mean([one for _, one in found], axis=0)
    return accuracy, accuracy_spread(draws, by_seed, len(spec.seeds), draws.noise(counts)) if draws else None


def score_market(track: Track[AcquisitionSpec], market: Market, counts: list[int]) -> TaskResult:
    accuracy, spread = _accuracy(track, market, counts)
    sizes, weight = stocks(track, market), track.spec.accuracy_weight
    paid = costs(market, sizes, counts)
    spent = min(1, fsum(paid) / market.budget)
    resampled, unseen = (spread.values[0].tolist(), (weight * spread.unseen[0]).tolist()) if spread else ([], [])
    score, *resamples = (weight * one + (1 - weight) * (1 - spent) for one in (accuracy, *resampled))
    bought = BarSeries(
        title="Rows bought",
        fractions=[count / size for count, size in zip(counts, sizes, strict=True)],
        texts=[f"{count:,} of {size:,}" for count, size in zip(counts, sizes, strict=True)],
    )
    spend = BarSeries(title="Spend", fractions=[cost / market.budget for cost in paid], texts=list(map(money, paid)))
    names = [seller.name for seller in market.sellers]
    return TaskResult(
        score=score,
        resamples=resamples,
        unseen=unseen,
        metrics=dict(zip((one.name for one in MEASURES), [score, accuracy, fsum(paid), spent], strict=True)),
        details={"sellers": Bars(title="By seller", label_title="Seller", labels=names, series=[bought, spend])},
    )


def by_market(spec: AcquisitionSpec, results: dict[str, TaskResult]) -> dict[str, Detail]:
    budgets = {market.name: market.budget for market in spec.tasks}
    spend = BarSeries(
        title="Spend",
        fractions=[result.metrics["budget_spent"] for result in results.values()],
        texts=[f"{money(result.metrics['cost'] or 0)} of {money(budgets[name])}" for name, result in results.items()],
    )
    accuracies = [result.metrics["accuracy"] for result in results.values()]
    accuracy = BarSeries(title="Accuracy", fractions=accuracies, texts=[f"{value:.4f}" for value in accuracies])
    title = "Spend and accuracy by market"
    return {"markets": Bars(title=title, label_title="Market", labels=list(results), series=[spend, accuracy])}
