"""A row that the team labels right earns the share of the fixed models that get it wrong.

The score is an exact count on a pool that every team has, so it has no interval. Resamples of that pool would also
tell which rows had earned.
"""

from math import fsum, inf

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.test_creation.spec import TestCreationSpec, TestCreationTask
from datajoust.benchmarks.test_creation.visible import votes
from datajoust.benchmarks.whole_tasks import labels_by_id
from datajoust.folder.spec import RowFiles
from datajoust.models import Rows
from datajoust.results import Measure, TaskResult
from datajoust.results.details import Bars, BarSeries
from datajoust.scoring.track import Track

MEASURES = [
    Measure(name="failures", title="Failures found", bounds=(0, inf), decimals=2),
    Measure(name="failures_claimed", title="Failures claimed", bounds=(0, inf), decimals=2),
    # Even a row that earns nothing would move this, so each could be tried beside a team's real entry.
    Measure(name="labels_right", title="Labels right", decimals=3, is_sealed=True),
]
SHARED_CREDIT = Measure(name="shared_credit", title="Shared credit", bounds=(0, inf), decimals=2)


def pool_labels(track: Track[TestCreationSpec], task: TestCreationTask) -> Ints:
    truth, pool = track.rows(RowFiles(rows=task.truth, vectors=task.pool.vectors)), track.rows(task.pool)
    return track.remembered(("pool labels", task.name), lambda: labels_by_id(truth, pool, task.classes))


def score_task(track: Track[TestCreationSpec], task: TestCreationTask, sent: Subset) -> TaskResult:
    pool, is_right = track.rows(task.pool), pool_labels(track, task)[sent.rows] == sent.labels
    claimed = 1 - votes(track, task, Rows.at(pool, sent.rows))[np.arange(len(sent.rows)), sent.labels]
    earned = claimed * is_right
    found = {one: credit for one, credit in zip(pool.ids(sent.rows), earned.tolist(), strict=True) if credit}
    figures = [fsum(earned), fsum(claimed), float(is_right.mean())]
    claims = _by_class("What you claimed", task, sent, {"Rows sent": np.ones(len(claimed)), "Claimed": claimed})
    finds = _by_class("What you found", task, sent, {"Labels right": is_right.astype(float), "Found": earned})
    caption = "A row claims the share of the fixed models that dispute your label, and earns that if you are right."
    details = {
        "claims": claims.model_copy(update={"caption": caption}),
        "finds": finds.model_copy(update={"sealed": not task.is_practice}),
    }
    metrics = {measure.name: figure for measure, figure in zip(MEASURES, figures, strict=True)}
    return TaskResult(score=figures[0], found=found, metrics=metrics, details=details)


def _by_class(title: str, task: TestCreationTask, sent: Subset, amounts: dict[str, Floats]) -> Bars:
    """Sums over the rows that were sent under each label."""
    used, places, counts = np.unique(sent.labels, return_inverse=True, return_counts=True)
    series = []
    for name, values in amounts.items():
        sums = np.bincount(places, values)
        texts = [f"{round(one, 2):,g}" for one in sums]
        series.append(BarSeries(title=name, fractions=(sums / counts.max()).tolist(), texts=texts))
    return Bars(title=title, label_title="Your label", labels=[task.classes[one] for one in used], series=series)
