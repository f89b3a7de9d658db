"""Repair labels in the submitted order, retraining after each, until the target accuracy is reached."""

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.debugging.spec import DebuggingSpec, DebuggingTask
from datajoust.compute import side_by_side
from datajoust.errors import InvalidChallenge, Problem
from datajoust.folder.spec import DATAPERF
from datajoust.results import Curve, Measure, TaskResult
from datajoust.track import Track

MEASURES = [
    Measure(name="fraction_repaired", title="Fraction repaired", higher_is_better=False),
    Measure(name="area_under_curve", title="Area under the curve"),
    Measure(name="accuracy_before", title="Accuracy before"),
    Measure(name="accuracy_after", title="Accuracy after"),
]


def true_labels(track: Track[DebuggingSpec], task: DebuggingTask) -> Ints:
    """The truth in the order of the training rows, matched by id."""
    truth, ids = track.rows(task.true_rows), track.rows(task.train).table["id"].to_pylist()
    rows = truth.find(ids)
    if absent := [one for one in ids if one not in rows]:
        message = f"there is no true label for {len(absent):,} training rows, such as {absent[0]}"
        raise InvalidChallenge(Problem("missing-truth", message, task.truth))
    return truth.labels(task.classes)[[rows[one] for one in ids]]


def repair_curves(track: Track[DebuggingSpec], task: DebuggingTask, order: Ints) -> tuple[Floats, Ints]:
    """Test accuracy after each repair, and how many rows have been inspected by then.

    Inspecting a correct label changes nothing, so it needs no fit. The first column is of the test rows, and any others
    are of their resamples.
    """
    spec, model = track.spec, track.spec.model.build()
    train, test = track.rows(task.train), track.rows(task.test)
    given, truth, expected = train.labels(task.classes), true_labels(track, task), test.labels(task.classes)
    vectors, test_vectors = (np.asarray(rows.vectors, dtype=model.dtype) for rows in (train, test))
    is_wrong, draws = given[order] != truth[order], track.draws(test)
    repairs = order[is_wrong]

    def after(count: int) -> Floats:
        labels = given.copy()
        labels[repairs[:count]] = truth[repairs[:count]]
        hits = model.hits(vectors, labels, spec.seeds, test_vectors, expected)
        return np.append(hits.mean(), draws.by_unit(hits.mean(axis=0)) if draws else [])

    found = np.array(side_by_side(after, range(len(repairs) + 1), worthwhile=model.gains_from_threads(vectors.size)))
    curves = np.hstack([found[:, :1], draws.means(found[:, 1:])]) if draws else found
    return curves, np.append(0, np.flatnonzero(is_wrong) + 1)


def _steps_to_target(spec: DebuggingSpec, curves: Floats, inspected: Ints) -> Ints:
    if spec.conventions != DATAPERF:
        # The margin keeps a product such as 0.95 x 0.8 from landing a last bit above an equal accuracy.
        return np.asarray(inspected[np.argmax(curves >= spec.target * curves[-1] - 1e-12, axis=0)])
    first = int(1 in inspected)  # The published curve starts after the first row.
    return np.asarray(inspected[first + np.argmax(curves[first:] >= spec.target * curves[-1], axis=0)].clip(min=1))


def score_task(track: Track[DebuggingSpec], task: DebuggingTask, order: Ints) -> TaskResult:
    spec, (curves, inspected) = track.spec, repair_curves(track, task, order)
    as_published = spec.conventions == DATAPERF
    curves = curves.round(2) if as_published else curves
    steps = _steps_to_target(spec, curves, inspected)
    curve = np.repeat(curves[:, 0], np.diff(inspected, append=len(order) + 1))  # after 0, 1, ..., n rows
    fractions = (steps - as_published) / len(order)  # The published score is one step short.
    score = float(fractions[0])
    figures = [score, float(np.trapezoid(curve)) / len(order), float(curve[0]), float(curve[-1])]
    drawn = Curve(
        title="Repair curve",
        step_title="Rows inspected",
        value_title="Test accuracy",
        start=curve[0],
        values=curve[1:].tolist(),
        target=spec.target * curve[-1],
        reached_at=int(steps[0]),
        sealed=not task.is_practice,  # It moves exactly where a label was wrong.
    )
    metrics = {measure.name: figure for measure, figure in zip(MEASURES, figures, strict=True)}
    resamples = draws.widened(fractions[1:], score) if (draws := track.draws(track.rows(task.test))) else []
    return TaskResult(score=score, resamples=resamples, metrics=metrics, details={"curve": drawn})
