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


def repair_curve(track: Track[DebuggingSpec], task: DebuggingTask, order: Ints) -> Floats:
    """Test accuracy after 0, 1, ..., n rows. Inspecting a correct label changes nothing, so it needs no fit."""
    spec, model = track.spec, track.spec.model.build()
    train, test = track.rows(task.train), track.rows(task.test)
    given, truth, expected = train.labels(task.classes), true_labels(track, task), test.labels(task.classes)
    vectors, test_vectors = (np.asarray(rows.vectors, dtype=model.dtype) for rows in (train, test))
    is_wrong = given[order] != truth[order]
    repairs = order[is_wrong]

    def accuracy_after(count: int) -> float:
        labels = given.copy()
        labels[repairs[:count]] = truth[repairs[:count]]
        return model.accuracy(vectors, labels, spec.seeds, test_vectors, expected)

    accuracies = np.array(
        side_by_side(accuracy_after, range(len(repairs) + 1), worthwhile=model.gains_from_threads(vectors.size))
    )
    return accuracies.take(np.concatenate([[0], np.cumsum(is_wrong)]).astype(np.intp))


def score_task(track: Track[DebuggingSpec], task: DebuggingTask, order: Ints) -> TaskResult:
    spec, curve = track.spec, repair_curve(track, task, order)
    if spec.conventions == DATAPERF:
        curve = curve.round(2)
        target = spec.target * curve[-1]
        repaired = int(np.argmax(curve[1:] >= target))  # one short of the step that reaches it, as published
        reached_at = repaired + 1
    else:
        target = spec.target * curve[-1]
        # The margin keeps a product such as 0.95 x 0.8 from landing a last bit above an equal accuracy.
        repaired = reached_at = int(np.argmax(curve >= target - 1e-12))
    figures = [repaired / len(order), np.trapezoid(curve) / len(order), curve[0], curve[-1]]
    drawn = Curve(
        title="Repair curve",
        step_title="Rows inspected",
        value_title="Test accuracy",
        start=curve[0],
        values=curve[1:].tolist(),
        target=target,
        reached_at=reached_at,
        sealed=not task.is_practice,  # It moves exactly where a label was wrong.
    )
    metrics = {measure.name: float(figure) for measure, figure in zip(MEASURES, figures, strict=True)}
    return TaskResult(score=repaired / len(order), metrics=metrics, details={"curve": drawn})
