"""Repair labels in the submitted order, retraining after each, until the model is good enough."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints, Labels, blocks, differ
from datajoust.benchmarks.debugging.spec import DebuggingSpec, DebuggingTask
from datajoust.benchmarks.whole_tasks import labels_by_id
from datajoust.core.compute import side_by_side
from datajoust.folder.spec import DATAPERF
from datajoust.metrics import Answers
from datajoust.models import Rows
from datajoust.resampling.crossings import first_steps
from datajoust.resampling.draws import COUNT, Draws
from datajoust.resampling.spread import curve_weights
from datajoust.results import Measure, TaskResult
from datajoust.results.details import Curve
from datajoust.scoring.track import Track
from datajoust.scoring.training import TrainedModel

_STEPS_AT_ONCE = 32  # Their answers are held until they have been resampled together.


def measures(spec: DebuggingSpec) -> list[Measure]:
    return [
        Measure(name="fraction_repaired", title="Fraction repaired", higher_is_better=False),
        spec.quality_as("area_under_curve", "Area under the curve"),
        *(spec.quality_as(f"{spec.metric}_{when}", f"{spec.quality.title} {when}") for when in ("before", "after")),
    ]


def true_labels(track: Track[DebuggingSpec], task: DebuggingTask) -> Labels:
    """The truth in the order of the training rows, matched by id."""
    return labels_by_id(track.rows(task.true_rows), track.rows(task.train), track.spec.objective_of(task))


def wrong_rows(track: Track[Any], task: DebuggingTask) -> NDArray[np.bool]:
    """Whether each training row's label differs from the truth."""
    return differ(track.spec.objective_of(task).labels(track.rows(task.train)), true_labels(track, task))


def repair_curves(track: Track[DebuggingSpec], task: DebuggingTask, order: Ints) -> tuple[Floats, Ints]:
    """The metric after each repair, and how many rows have been inspected by then.

    Inspecting a correct label changes nothing, so it needs no fit. The first column is of the test rows, and any others
    are of resamples of those and of the seeds.
    """
    spec, model, objective = track.spec, track.spec.model.build(), track.spec.objective_of(task)
    train, test, metric, seeds = track.rows(task.train), track.rows(task.test), spec.quality, len(spec.seeds)
    given, truth = objective.labels(train), true_labels(track, task)
    training, testing = Rows.of(train, model.dtype), Rows.of(test, model.dtype)
    is_wrong, draws = differ(given[order], truth[order]), track.draws(test)
    repairs = order[is_wrong]

    def after(count: int) -> list[Answers]:
        labels = given.copy()
        labels[repairs[:count]] = truth[repairs[:count]]
        return TrainedModel(track, task, training, labels, score_only=True).runs_by_seed(test, testing)

    curve, by_seed, resampled, steps = [], [], [], range(len(repairs) + 1)
    for block in blocks(len(steps), _STEPS_AT_ONCE):
        found = side_by_side(after, steps[block], worthwhile=model.gains_from_threads(train.vectors.size))
        curve += [spec.mean_quality(runs[:seeds]) for runs in found]
        if draws:
            by_seed += [list(map(metric.compute, runs)) for runs in found]
            values = objective.resampled(metric, [run for runs in found for run in runs[:seeds]], draws)
            resampled.append(values.reshape(len(found), seeds, -1).mean(axis=1))
    inspected = np.append(0, np.flatnonzero(is_wrong) + 1)
    if not draws:
        return np.array(curve)[:, None], inspected
    noise = by_seed @ curve_weights(len(by_seed[0]), seeds, draws.noise(order))
    return np.column_stack([curve, np.vstack(resampled) + noise]), inspected


def _is_reached(spec: DebuggingSpec, curves: Floats, inspected: Ints) -> NDArray[np.bool]:
    lead = (1 if spec.quality.higher_is_better else -1) * (curves - spec.goal(curves[-1]))
    if spec.conventions != DATAPERF:
        # The margin keeps a product such as 0.95 x 0.8 from landing a last bit above an equal accuracy.
        return np.asarray(lead >= -1e-12 * np.abs(curves[-1]))
    is_reached = np.asarray(lead >= 0)
    is_reached[0] &= 1 not in inspected  # The published curve starts after the first row.
    return is_reached


def _resampled_rows(is_reached: NDArray[np.bool], inspected: Ints, rows: int, order: Ints, draws: Draws) -> Floats:
    """The rows inspected in each resample, where the test rows needed `rows`.

    Each would be the place of a wrong label, and so would an interval's ends. So they are moved outwards at random, by
    up to the mean distance between two wrong labels.
    """
    needed = inspected[first_steps(is_reached).clip(max=len(inspected) - 1)]
    blur = draws.noise(order, [1]).uniform(-1, 1, COUNT) * len(order) / len(inspected)
    return np.asarray(needed + np.where(needed == rows, blur, np.abs(blur) * np.sign(needed - rows)))


def score_task(track: Track[DebuggingSpec], task: DebuggingTask, order: Ints) -> TaskResult:
    spec, (curves, inspected) = track.spec, repair_curves(track, task, order)
    as_published = spec.conventions == DATAPERF
    curves = curves.round(2) if as_published else curves
    is_reached = _is_reached(spec, curves, inspected)
    rows = max(int(as_published), int(inspected[is_reached[:, 0].argmax()]))
    curve = np.repeat(curves[:, 0], np.diff(inspected, append=len(order) + 1))  # after 0, 1, ..., n rows
    score = (rows - as_published) / len(order)  # The published score is one step short.
    figures = [score, float(np.trapezoid(curve)) / len(order), float(curve[0]), float(curve[-1])]
    drawn = Curve(
        title="Repair curve",
        step_title="Rows inspected",
        value_title=f"Test {spec.quality.in_text}",
        start=curve[0],
        values=curve[1:].tolist(),
        target=float(spec.goal(curve[-1])),
        reached_at=rows,
        sealed=not task.is_practice,  # It moves exactly where a label was wrong.
    )
    metrics = {measure.name: figure for measure, figure in zip(measures(spec), figures, strict=True)}
    resamples = []
    if draws := track.draws(track.rows(task.test)):
        needed = _resampled_rows(is_reached[:, 1:], inspected, rows, order, draws)
        resamples = draws.widened((needed - as_published) / len(order), score)
    return TaskResult(score=score, resamples=resamples, metrics=metrics, details={"curve": drawn})
