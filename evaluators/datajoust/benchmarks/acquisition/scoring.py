"""Draw the purchased rows, train the fixed model on them, and weigh how good it is against the money left."""

import threading
from collections.abc import Sequence
from itertools import chain
from math import fsum, inf, prod
from statistics import fmean

import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.acquisition.reading import costs, money
from datajoust.benchmarks.acquisition.spec import AcquisitionSpec, Market
from datajoust.benchmarks.acquisition.summaries import out_of_date, stocks
from datajoust.core.compute import named_seed, side_by_side
from datajoust.data.raw import joined
from datajoust.data.rows import RowSet
from datajoust.folder.spec import DATAPERF
from datajoust.metrics import Answers, accuracy
from datajoust.models import Rows
from datajoust.resampling.draws import COUNT
from datajoust.resampling.spread import Spread
from datajoust.results import Measure, TaskResult
from datajoust.results.details import Bars, BarSeries, Detail
from datajoust.scoring.subgroups import Part, Subgroups
from datajoust.scoring.track import Track
from datajoust.scoring.training import TrainedModel

DATAPERF_SEED = 1111


def measures(spec: AcquisitionSpec) -> list[Measure]:
    return [
        Measure(name="acquisition_score", title="Score", bounds=(min(0, spec.quality.bounds[0]), 1)),
        spec.quality_as(spec.metric, spec.quality.title),
        Measure(name="cost", title="Cost", higher_is_better=False, bounds=(0, inf), decimals=2),
        Measure(name="budget_spent", title="Share of budget spent", higher_is_better=False, decimals=3),
    ]


def draw_rows(spec: AcquisitionSpec, market: Market, sizes: Sequence[int], counts: Sequence[int]) -> list[list[Ints]]:
    """The rows that each trial gets from each seller. RandomState, because NumPy keeps its streams fixed."""
    if spec.conventions == DATAPERF:
        state = np.random.RandomState(DATAPERF_SEED)
        orders = list(zip(sizes, counts, strict=True))
        # These are the draws of `choice`, without its checks.
        return [[state.randint(size, size=count) for size, count in orders] for _ in range(spec.trials)]
    # Each seller has a queue of its own, so buying more adds rows, and other purchases change none.
    states = [np.random.RandomState(named_seed("trials", market.name, seller.name)) for seller in market.sellers]
    return [
        [state.permutation(size)[:count] for state, size, count in zip(states, sizes, counts, strict=True)]
        for _ in range(spec.trials)
    ]


def _quality(
    spec: AcquisitionSpec, market: Market, counts: list[int], trials: list[list[Answers]], part: Part
) -> tuple[float, Spread | None]:
    """The metric on these test rows, and on their resamples."""
    (rows, draws), metric, seeds = part, spec.quality, len(spec.seeds)
    if not trials:
        # With nothing to learn from, the model guesses. By any other metric than accuracy, that counts as 0.
        guess = 1 / len(market.classes) if metric is accuracy else 0
        return guess, Spread(np.full((1, COUNT), float(guess)), np.zeros((1, COUNT))) if draws else None
    by_trial = [[run.take(rows) for run in runs] for runs in trials]
    quality = fmean(spec.mean_quality(runs[:seeds]) for runs in by_trial)
    if not draws:
        return quality, None
    runs, scored = list(chain.from_iterable(zip(*by_trial, strict=True))), seeds * spec.trials
    objective, rng = spec.objective_of(market), draws.noise(counts)
    return quality, objective.spread_over_trials(metric, runs[:scored], runs[scored:], draws, rng, spec.trials)


def _trials(track: Track[AcquisitionSpec], market: Market, counts: list[int], test: RowSet) -> list[list[Answers]]:
    """For each draw of the rows bought, the model's answers under each seed."""
    spec, model = track.spec, track.spec.model.build()
    sellers = [track.rows(seller.files) for seller in market.sellers]
    if [len(rows) for rows in sellers] != stocks(track, market):
        raise out_of_date(market)
    stock = [(rows.vectors, spec.objective_of(market).labels(rows)) for rows in sellers]
    testing, ends = Rows.of(test, model.dtype), np.cumsum(counts)
    shape, buffers = (sum(counts), test.vectors.shape[1]), threading.local()

    def trial(drawn: list[Ints]) -> list[Answers]:
        # Each thread fills one array again and again: fresh memory would cost as much as the fit.
        if not hasattr(buffers, "vectors"):
            buffers.vectors = np.empty(shape, dtype=model.dtype)
        for (held, _), rows, end in zip(stock, drawn, ends, strict=True):
            if held.dtype == buffers.vectors.dtype:  # Only a mode that checks nothing makes no copy on the way.
                held.take(rows, axis=0, out=buffers.vectors[end - len(rows) : end], mode="clip")
            else:
                buffers.vectors[end - len(rows) : end] = held[rows]
        labels = np.concatenate([held[rows] for (_, held), rows in zip(stock, drawn, strict=True)])
        raw = [held.raw[rows] for held, rows in zip(sellers, drawn, strict=True) if held.raw is not None]
        bought = Rows(buffers.vectors, decoded=joined(raw) if len(raw) == len(sellers) else None)
        return TrainedModel(track, market, bought, labels, score_only=True).runs_by_seed(test, testing)

    purchases = draw_rows(spec, market, stocks(track, market), counts)
    return side_by_side(trial, purchases, worthwhile=model.gains_from_threads(prod(shape)))


def _guesses(track: Track[AcquisitionSpec], market: Market, test: RowSet) -> list[list[Answers]]:
    """The trials of a team that buys nothing. There are none where a guess has a known score.

    An R² of 0 would take the mean of the very rows that are scored. On a subgroup, that can beat every purchase.
    """
    spec, buyer = track.spec, track.rows(market.buyer)
    if spec.quality.bounds[0] > -inf:
        return []
    objective = spec.objective_of(market)
    model = TrainedModel(track, market, Rows.of(buyer)[:1], objective.typical(objective.labels(buyer)), score_only=True)
    return [model.runs_by_seed(test, Rows.of(test))] * spec.trials


def score_market(track: Track[AcquisitionSpec], market: Market, counts: list[int]) -> TaskResult:
    test = track.rows(market.test or market.buyer)
    trials = _trials(track, market, counts, test) if any(counts) else _guesses(track, market, test)
    subgroups = Subgroups(track, market, test)
    whole, *others = (_result(track, market, counts, trials, part) for part in (subgroups.whole, *subgroups.parts))
    return subgroups.added_to(whole, others)


def _result(
    track: Track[AcquisitionSpec], market: Market, counts: list[int], trials: list[list[Answers]], part: Part
) -> TaskResult:
    quality, spread = _quality(track.spec, market, counts, trials, part)
    sizes, weight = stocks(track, market), track.spec.accuracy_weight
    paid = costs(market, sizes, counts)
    spent = min(1, fsum(paid) / market.budget)
    resampled, unseen = (spread.values[0].tolist(), (weight * spread.unseen[0]).tolist()) if spread else ([], [])
    score, *resamples = (weight * one + (1 - weight) * (1 - spent) for one in (quality, *resampled))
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
        metrics=dict(zip((one.name for one in measures(track.spec)), [score, quality, fsum(paid), spent], strict=True)),
        details={"sellers": Bars(title="By seller", label_title="Seller", labels=names, series=[bought, spend])},
    )


def by_market(spec: AcquisitionSpec, results: dict[str, TaskResult]) -> dict[str, Detail]:
    budgets = {market.name: market.budget for market in spec.tasks}
    spend = BarSeries(
        title="Spend",
        fractions=[result.metrics["budget_spent"] for result in results.values()],
        texts=[f"{money(result.metrics['cost'] or 0)} of {money(budgets[name])}" for name, result in results.items()],
    )
    values = [result.metrics[spec.metric] or 0 for result in results.values()]
    fractions, texts = [max(0, value) for value in values], list(map(spec.quality.format, values))
    quality = BarSeries(title=spec.quality.title, fractions=fractions, texts=texts)
    title = f"Spend and {spec.quality.in_text} by market"
    return {"markets": Bars(title=title, label_title="Market", labels=list(results), series=[spend, quality])}
