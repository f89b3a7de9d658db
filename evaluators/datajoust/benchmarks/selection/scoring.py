"""Train the fixed model on a subset, once, and measure it on each split."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from datajoust.arrays import Floats, Ints, blocks
from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask, Subset
from datajoust.core.compute import side_by_side
from datajoust.core.errors import InvalidChallenge, Problem
from datajoust.data.rows import RowSet
from datajoust.metrics import ALWAYS_REPORTED, METRICS, Metric, Outcome
from datajoust.models import PREDICTION_BLOCK, Prediction, Rows
from datajoust.resampling.classification import metric_spread
from datajoust.resampling.draws import Draws
from datajoust.results import Resampled, Split, TaskResult
from datajoust.results.details import Column, Detail, Matrix, Table
from datajoust.scoring.track import Track

MOST_CLASSES_COMPARED = 100  # Each takes 4 KB of every evaluation's breakdown.


def reported_metrics(name: str) -> list[Metric]:
    """The track's metric, then the others."""
    return list({metric.name: metric for metric in (METRICS.get(name), *ALWAYS_REPORTED)}.values())


def score_task(
    track: Track[SelectionSpec], task: SelectionTask, subset: Subset, splits: Sequence[Split]
) -> dict[Split, TaskResult]:
    pool, tests = track.rows(task.pool), track.spec.scored_rows(task)
    model = TrainedModel(track, task, Rows.at(pool, subset.rows), subset.labels)
    answer = (subset.rows, subset.labels)
    return {split: model.result(track.rows(tests[split]), subset.labels, answer) for split in splits if split in tests}


class TrainedModel:
    """Rows of a single class give a model that always answers that class."""

    def __init__(self, track: Track[Any], task: Any, rows: Rows, labels: Ints) -> None:
        spec, self._track, self._classes, self.labels = track.spec, track, task.classes, labels
        self._metrics = [one for one in reported_metrics(spec.metric) if len(task.classes) == 2 or not one.binary_only]
        if self._metrics[0].name != spec.metric:
            raise InvalidChallenge(Problem("metric", f"{spec.metric} needs two classes; task {task.name} has more"))
        self._predict, self._spare = _always(labels[0]), None
        if (labels != labels[0]).any():
            self._predict = spec.model.build().train(rows, labels, spec.seeds, track.context)
            spare = track.spare_seeds  # They are fitted apart, so that they change no score.
            self._spare = spec.model.build().train(rows, labels, spare, track.context) if spare else None

    def result(self, test: RowSet, sent: Ints, answer: Sequence[Ints], sent_title: str = "Rows selected") -> TaskResult:
        """`sent` are the labels that the team sent. `answer` tells apart two submissions that predict alike."""
        classes, with_scores = self._classes, self._metrics[0].needs_scores
        outcomes, spare = (
            _outcomes(predict, test, classes, self.labels, with_scores) if predict else []
            for predict in (self._predict, self._spare)
        )
        details = _class_details(classes, sent, sent_title, outcomes)
        return task_result(self._metrics, outcomes, details, self._track.draws(test), classes, spare, answer)


def task_result(
    metrics: Sequence[Metric],
    outcomes: list[Outcome],
    details: dict[str, Detail],
    draws: Draws | None,
    classes: Sequence[str] = (),
    spare: Sequence[Outcome] = (),
    answer: Sequence[Ints] = (),
) -> TaskResult:
    """The first metric is the score."""
    figures = {metric.name: fmean(map(metric.compute, outcomes)) for metric in metrics}
    result = TaskResult(score=figures[metrics[0].name], metrics=dict(figures), details=details)
    if not draws:
        return result
    names = classes if len(classes) <= MOST_CLASSES_COMPARED else ()
    rng = draws.noise(*answer, *(one.predicted for one in outcomes))
    spread = metric_spread(metrics[0], outcomes, spare, draws, rng, len(names))
    (own, *others), f1 = spread.values.tolist(), np.mean([outcome.f1 for outcome in outcomes], axis=0)
    by_class = {name: Resampled(score=f1[number], resamples=others[number]) for number, name in enumerate(names)}
    return result.model_copy(update={"resamples": own, "unseen": spread.unseen[0].tolist(), "classes": by_class})


def _always(label: int) -> Callable[[Rows, bool], Prediction]:
    return lambda rows, _: Prediction(np.full((1, len(rows.vectors)), label), np.ones((1, len(rows.vectors), 1)))


def _outcomes(
    predict: Callable[[Rows, bool], Prediction],
    test: RowSet,
    classes: Sequence[str],
    trained_on: Ints,
    with_scores: bool,
) -> list[Outcome]:
    truth, rows = test.labels(classes), Rows.of(test)
    parts = side_by_side(lambda block: predict(rows[block], with_scores), blocks(len(test), PREDICTION_BLOCK))
    runs = np.concatenate([part.labels for part in parts], axis=1)
    scores: Sequence[Floats | None] = [None] * len(runs)
    if with_scores:
        # A class that the subset leaves out is never predicted: all rows tie for it.
        every_class = np.zeros((*runs.shape, len(classes)))
        seen = [part.scores for part in parts if part.scores is not None]
        every_class[:, :, np.unique(trained_on)] = np.concatenate(seen, axis=1)
        scores = list(every_class)
    return [Outcome(truth, labels, len(classes), one) for labels, one in zip(runs, scores, strict=True)]


def _class_details(classes: Sequence[str], sent: Ints, sent_title: str, outcomes: list[Outcome]) -> dict[str, Detail]:
    caption = f"The mean over {len(outcomes)} seeds." if len(outcomes) > 1 else ""
    columns = {
        "class": list(classes),
        "selected": np.bincount(sent, minlength=len(classes)).tolist(),
        "support": outcomes[0].support.tolist(),
        "precision": np.mean([outcome.precision for outcome in outcomes], axis=0).tolist(),
        "recall": np.mean([outcome.recall for outcome in outcomes], axis=0).tolist(),
        "f1": np.mean([outcome.f1 for outcome in outcomes], axis=0).tolist(),
    }
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    headings = [
        Column(name="class", title="Class"),
        Column(name="selected", title=sent_title, decimals=0),
        Column(name="support", title="Test rows", decimals=0),
        Column(name="precision", title="Precision", decimals=3),
        Column(name="recall", title="Recall", decimals=3),
        Column(name="f1", title="F1", decimals=3),
    ]
    counts = np.mean([outcome.confusion for outcome in outcomes], axis=0).tolist()
    return {
        "classes": Table(title="By class", caption=caption, columns=headings, rows=rows),
        "confusion_matrix": Matrix(title="Confusion matrix", caption=caption, labels=list(classes), counts=counts),
    }
