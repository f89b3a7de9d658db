"""Repair labels in the submitted order, retraining after each, until the model is good enough."""

from collections.abc import Sequence
from dataclasses import replace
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
from datajoust.scoring.subgroups import Part, Subgroups
from datajoust.scoring.track import Track
from datajoust.scoring.training import TrainedModel

_STEPS_AT_ONCE = 32  # Their answers are held until they have been resampled together.
_STEPS_WITH_SPARE_SEEDS = 11  # How far seeds differ changes slowly along a curve, so other steps borrow from these.


def measures(spec: DebuggingSpec) -> list[Measure]:
    return [
        Measure(name="fraction_repaired", title="Fraction repaired", higher_is_better=False),
        replace(spec.quality_as("area_under_curve", "Area under the curve"), is_sealed=True),
        *(spec.quality_as(f"{spec.metric}_{when}", f"{spec.quality.title} {when}") for when in ("before", "after")),
    ]


def true_labels(track: Track[DebuggingSpec], task: DebuggingTask) -> Labels:
    """The truth in the order of the training rows, matched by id."""
    return labels_by_id(track.rows(task.true_rows), track.rows(task.train), track.spec.objective_of(task))


def wrong_rows(track: Track[Any], task: DebuggingTask) -> NDArray[np.bool]:
    """Whether each training row's label differs from the truth."""
    return differ(track.spec.objective_of(task).labels(track.rows(task.train)), true_labels(track, task))


def repair_curves(
    track: Track[DebuggingSpec], task: DebuggingTask, order: Ints, parts: Sequence[Part]
) -> tuple[list[Floats], Ints]:
    """The metric on each part of the test rows after each repair, and how many rows have been inspected by then.

    Inspecting a correct label changes nothing, so it needs no fit. The first column is of the test rows, and any others
    are of resamples of those and of the seeds.
    """
    spec, model, objective = track.spec, track.spec.model.build(), track.spec.objective_of(task)
    train, test = track.rows(task.train), track.rows(task.test)
    given, truth = objective.labels(train), true_labels(track, task)
    training, testing = Rows.of(train, model.dtype), Rows.of(test, model.dtype)
    is_wrong = differ(given[order], truth[order])
    repairs = order[is_wrong]

    steps = range(len(repairs) + 1)
    is_sampled = bool(track.spare_seeds) and len(steps) > _STEPS_WITH_SPARE_SEEDS
    sampled = (
        np.linspace(0, len(repairs), _STEPS_WITH_SPARE_SEEDS).round().astype(int) if is_sampled else np.array(steps)
    )

    def after(count: int) -> list[Answers]:
        labels = given.copy()
        labels[repairs[:count]] = truth[repairs[:count]]
        trained = TrainedModel(track, task, training, labels, score_only=True, with_spare_seeds=count in sampled)
        return trained.runs_by_seed(test, testing)

    curves, by_seed = [list[Floats]() for _ in parts], [list[list[float]]() for _ in parts]
    for block in blocks(len(steps), _STEPS_AT_ONCE):
        found = side_by_side(after, steps[block], worthwhile=model.gains_from_threads(train.vectors.size))
        for curve, of_seeds, (rows, draws) in zip(curves, by_seed, parts, strict=True):
            by_step = [[run.take(rows) for run in runs] for runs in found]
            curve.append(_qualities(spec, task, by_step, draws))
            of_seeds += [list(map(spec.quality.compute, runs)) for runs in by_step if draws]
    joined = list(map(np.vstack, curves))
    for whole, of_seeds, (_, draws) in zip(joined, by_seed, parts, strict=True):
        if draws:
            filled = _filled_in(of_seeds, sampled, len(spec.seeds)) if is_sampled else np.array(of_seeds)
            whole[:, 1:] += filled @ curve_weights(filled.shape[1], len(spec.seeds), draws.noise(order))
    return joined, np.append(0, np.flatnonzero(is_wrong) + 1)


def _filled_in(by_step: list[list[float]], sampled: Ints, seeds: int) -> Floats:
    """Steps x seeds, where only the sampled steps have spare seeds.

    Between those, the spare seeds' mean moves evenly, and they differ from it as at the nearest one. The track's own
    seeds keep their values, so that a step at which they are lucky still counts as uncertain.
    """
    steps, spare = np.arange(len(by_step)), np.array([by_step[step][seeds:] for step in sampled])
    means, nearest = spare.mean(axis=1), np.searchsorted((sampled[:-1] + sampled[1:]) / 2, steps)
    borrowed = np.interp(steps, sampled, means)[:, None] + (spare - means[:, None])[nearest]
    return np.column_stack([[values[:seeds] for values in by_step], borrowed])


def _qualities(spec: DebuggingSpec, task: DebuggingTask, by_step: list[list[Answers]], draws: Draws | None) -> Floats:
    seeds = len(spec.seeds)
    own = np.array([[spec.mean_quality(runs[:seeds])] for runs in by_step])
    if not draws:
        return own
    values = spec.objective_of(task).resampled(spec.quality, [run for runs in by_step for run in runs[:seeds]], draws)
    return np.column_stack([own, values.reshape(len(by_step), seeds, -1).mean(axis=1)])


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
    subgroups = Subgroups(track, task, track.rows(task.test))
    parts = [subgroups.whole, *subgroups.parts]
    curves, inspected = repair_curves(track, task, order, parts)
    whole, *others = (
        _result(track.spec, task, order, own, inspected, draws) for own, (_, draws) in zip(curves, parts, strict=True)
    )
    # Each one's score is the place of a wrong label.
    return subgroups.added_to(whole, others, sealed=not task.is_practice)


def _result(
    spec: DebuggingSpec, task: DebuggingTask, order: Ints, curves: Floats, inspected: Ints, draws: Draws | None
) -> TaskResult:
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
    if draws:
        needed = _resampled_rows(is_reached[:, 1:], inspected, rows, order, draws)
        resamples = draws.widened((needed - as_published) / len(order), score)
    return TaskResult(score=score, resamples=resamples, metrics=metrics, details={"curve": drawn})
