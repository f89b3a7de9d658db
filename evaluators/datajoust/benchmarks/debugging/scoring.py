"""Repair labels in the submitted order, retraining after each, until the target accuracy is reached."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.debugging.spec import DebuggingSpec, DebuggingTask
from datajoust.benchmarks.whole_tasks import labels_by_id
from datajoust.core.compute import side_by_side
from datajoust.folder.spec import DATAPERF
from datajoust.models import Rows
from datajoust.resampling.crossings import first_steps
from datajoust.resampling.draws import COUNT, Draws
from datajoust.resampling.spread import curve_weights, hits_by_seed
from datajoust.results import Measure, TaskResult
from datajoust.results.details import Curve
from datajoust.scoring.track import Track

MEASURES = [
    Measure(name="fraction_repaired", title="Fraction repaired", higher_is_better=False),
    Measure(name="area_under_curve", title="Area under the curve"),
    Measure(name="accuracy_before", title="Accuracy before"),
    Measure(name="accuracy_after", title="Accuracy after"),
]


def true_labels(track: Track[DebuggingSpec], task: DebuggingTask) -> Ints:
    """The truth in the order of the training rows, matched by id."""
    return labels_by_id(track.rows(task.true_rows), track.rows(task.train), task.classes)


def wrong_rows(track: Track[Any], task: DebuggingTask) -> NDArray[np.bool]:
    """Whether each training row's label differs from the truth."""
    differs = track.spec.objective_of(task).labels(track.rows(task.train)) != true_labels(track, task)
    return np.asarray(differs.reshape(len(differs), -1).any(axis=1))


def repair_curves(track: Track[DebuggingSpec], task: DebuggingTask, order: Ints) -> tuple[Floats, Ints]:
    """Test accuracy after each repair, and how many rows have been inspected by then.

    Inspecting a correct label changes nothing, so it needs no fit. The first column is of the test rows, and any others
    are of resamples of those and of the seeds.
    """
    spec, model, spare = track.spec, track.spec.model.build(), track.spare_seeds
    train, test = track.rows(task.train), track.rows(task.test)
    given, truth, expected = train.labels(task.classes), true_labels(track, task), test.labels(task.classes)
    training, testing = Rows.of(train, model.dtype), Rows.of(test, model.dtype)
    is_wrong, draws = given[order] != truth[order], track.draws(test)
    repairs = order[is_wrong]

    def after(count: int) -> tuple[float, Floats, Floats]:
        labels = given.copy()
        labels[repairs[:count]] = truth[repairs[:count]]
        accuracy, hits = hits_by_seed(
            lambda seeds: model.predicted(training, labels, seeds, testing, track.context) == expected,
            spec.seeds,
            spare,
            draws,
        )
        return accuracy, hits[: len(spec.seeds)].mean(axis=0), hits.sum(axis=1) / len(test)

    found = side_by_side(after, range(len(repairs) + 1), worthwhile=model.gains_from_threads(train.vectors.size))
    curve, by_unit, by_seed = map(np.array, zip(*found, strict=True))
    inspected = np.append(0, np.flatnonzero(is_wrong) + 1)
    if not draws:
        return curve[:, None], inspected
    noise = by_seed @ curve_weights(by_seed.shape[1], len(spec.seeds), draws.noise(order))
    return np.column_stack([curve, draws.means(by_unit) + noise]), inspected


def _is_reached(spec: DebuggingSpec, curves: Floats, inspected: Ints) -> NDArray[np.bool]:
    if spec.conventions != DATAPERF:
        # The margin keeps a product such as 0.95 x 0.8 from landing a last bit above an equal accuracy.
        return np.asarray(curves >= spec.target * curves[-1] - 1e-12)
    is_reached = np.asarray(curves >= spec.target * curves[-1])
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
        value_title="Test accuracy",
        start=curve[0],
        values=curve[1:].tolist(),
        target=spec.target * curve[-1],
        reached_at=rows,
        sealed=not task.is_practice,  # It moves exactly where a label was wrong.
    )
    metrics = {measure.name: figure for measure, figure in zip(MEASURES, figures, strict=True)}
    resamples = []
    if draws := track.draws(track.rows(task.test)):
        needed = _resampled_rows(is_reached[:, 1:], inspected, rows, order, draws)
        resamples = draws.widened((needed - as_published) / len(order), score)
    return TaskResult(score=score, resamples=resamples, metrics=metrics, details={"curve": drawn})
