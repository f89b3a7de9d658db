"""Remove the lowest-valued rows step by step, and train the fixed model on those that remain."""

from dataclasses import replace
from math import hypot
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.debugging.scoring import wrong_rows
from datajoust.benchmarks.debugging.spec import DebuggingTask
from datajoust.benchmarks.valuation.spec import STEP_PERCENT, ValuationSpec
from datajoust.core.compute import named_seed, side_by_side
from datajoust.models import Rows
from datajoust.objectives.measurement import Measurement
from datajoust.results import Measure, TaskResult
from datajoust.results.details import Axis, Plot, Series
from datajoust.scoring.subgroups import Subgroups
from datajoust.scoring.track import Track
from datajoust.scoring.training import TrainedModel

# With one row valued apart from the others, these would say whether that row is bad.
_DETECTION = [
    Measure(name="detection_f1", title="Bad rows found: F1", decimals=3, is_sealed=True),
    Measure(name="detection_ap", title="Bad rows found: average precision", decimals=3, is_sealed=True),
]
_REMOVED = Axis(title="Rows removed, lowest value first (%)", decimals=0)


def measures(spec: ValuationSpec) -> list[Measure]:
    return [
        spec.quality_as(f"mean_{spec.metric}", f"{spec.quality.title} over the steps"),
        spec.quality_as(f"{spec.metric}_before", f"{spec.quality.title} with every row"),
        *_DETECTION,
    ]


def removal_order(track: Track[ValuationSpec], task: DebuggingTask, values: Floats) -> Ints:
    """Ties fall by lot, as hidden as the test rows. The rows' own order might follow their source, or their noise."""
    lots = np.random.RandomState(named_seed("ties", track.files.sha256(task.test.rows))).permutation(len(values))
    return np.lexsort((lots, values))


def _measured(track: Track[ValuationSpec], task: DebuggingTask, kept: Ints) -> Measurement:
    labels = track.spec.objective_of(task).labels(train := track.rows(task.train))
    model = TrainedModel(track, task, Rows.at(train, kept), labels[kept], score_only=True)
    return model.measured(track.rows(task.test), [kept])


def _score_with_every_row(track: Track[ValuationSpec], task: DebuggingTask) -> float:
    return replace(_measured(track, task, np.arange(len(track.rows(task.train)))), draws=None).result().score


def score_task(track: Track[ValuationSpec], task: DebuggingTask, values: Floats) -> TaskResult:
    spec, order, is_bad = track.spec, removal_order(track, task, values), wrong_rows(track, task)
    percents = [STEP_PERCENT * step for step in range(spec.steps + 1)]
    counts = [len(order) * percent // 100 for percent in percents]
    measured = side_by_side(
        lambda count: _measured(track, task, np.sort(order[count:])),
        counts[1:],
        worthwhile=spec.model.build().gains_from_threads(track.rows(task.train).vectors.size),
    )
    before = track.remembered(("with every row", task.name), lambda: _score_with_every_row(track, task))
    result = _mean_of(steps := [one.result() for one in measured])
    figures = [result.score, before, *_detection(values, is_bad)]
    found = np.append(0, is_bad[order].cumsum())[counts] / max(1, is_bad.sum())
    details = {
        "removal": _removal_plot(spec, percents, [before, *(step.score for step in steps)]),
        "search": _search_plot(percents, found.tolist(), sealed=not task.is_practice),
    }
    metrics = {measure.name: figure for measure, figure in zip(measures(spec), figures, strict=True)}
    subgroups = Subgroups(track, task, track.rows(task.test))
    parts = [_mean_of([one.on(*part).result() for one in measured]) for part in subgroups.parts]
    return subgroups.added_to(result.model_copy(update={"metrics": metrics, "details": details}), parts)


def _mean_of(steps: list[TaskResult]) -> TaskResult:
    """The steps share their test rows, so one unseen row joins them all. One for each would average away."""
    unseen = max((step.unseen for step in steps), key=lambda part: hypot(*part))
    seen = np.mean([np.subtract(step.resamples, step.unseen or 0) for step in steps], axis=0)
    score = fmean(step.score for step in steps)
    return TaskResult(score=score, resamples=(seen + (unseen or 0)).tolist(), unseen=unseen, metrics={})


def lower_cluster(values: Floats) -> NDArray[np.bool]:
    """Of the two clusters that k-means would find at best. Equal values stay together, so constant ones have none."""
    ordered = np.sort(values)
    sizes = np.flatnonzero(np.diff(ordered) > 0) + 1
    if not len(sizes):
        return np.zeros(len(values), dtype=bool)
    sums = np.cumsum((ordered - ordered.mean()) / np.ptp(ordered))[sizes - 1]
    best = sizes[np.argmax(sums**2 / (sizes * (len(values) - sizes)))]  # the most variance between the two
    return np.asarray(values < ordered[best])


def _detection(values: Floats, is_bad: NDArray[np.bool]) -> tuple[float, float]:
    from sklearn.metrics import average_precision_score

    if not is_bad.any():
        return 0.0, 0.0
    is_low = lower_cluster(values)
    f1 = 2 * (is_low & is_bad).sum() / (is_low.sum() + is_bad.sum())
    return float(f1), float(average_precision_score(is_bad, -values))


def _removal_plot(spec: ValuationSpec, percents: list[int], scores: list[float]) -> Plot:
    series = [
        Series(title="By these values", points=list(zip(percents, scores, strict=True))),
        Series(title="With every row", points=[(0, scores[0]), (percents[-1], scores[0])], is_guide=True),
    ]
    caption = "The score is the mean of the steps after the start."
    y = Axis(title=spec.quality.title, decimals=None if spec.quality.has_unit else 3)
    return Plot(title="As rows are removed", caption=caption, x=_REMOVED, y=y, series=series)


def _search_plot(percents: list[int], shares: list[float], *, sealed: bool) -> Plot:
    series = [
        Series(title="By these values", points=list(zip(percents, shares, strict=True))),
        Series(title="At random", points=[(0, 0), (percents[-1], percents[-1] / 100)], is_guide=True),
    ]
    y = Axis(title="Share of the bad rows removed", decimals=3)
    return Plot(title="Bad rows found", x=_REMOVED, y=y, series=series, sealed=sealed)
