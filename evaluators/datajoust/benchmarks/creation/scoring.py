"""Embed a training set, train the fixed model on it once, and measure it on each split."""

from collections.abc import Sequence
from functools import partial

from datajoust.benchmarks.creation.checking import as_selection
from datajoust.benchmarks.creation.copies import CopyFinder
from datajoust.benchmarks.creation.embedding import embed_upload
from datajoust.benchmarks.creation.spec import CreationSpec
from datajoust.benchmarks.creation.uploads import Upload
from datajoust.benchmarks.selection.scoring import class_details, outcomes_on, reported_metrics, task_result
from datajoust.errors import InvalidChallenge, Problem
from datajoust.metrics import Metric
from datajoust.results import Detail, Split, Table, TaskResult
from datajoust.track import Track


def metrics_of(spec: CreationSpec) -> list[Metric]:
    return reported_metrics(as_selection(spec))


def score_upload(track: Track[CreationSpec], upload: Upload, splits: Sequence[Split]) -> dict[Split, TaskResult]:
    spec, task = track.spec, track.spec.task
    metrics = [metric for metric in metrics_of(spec) if len(task.classes) == 2 or not metric.binary_only]
    if metrics[0].name != spec.metric:
        raise InvalidChallenge(Problem("metric", f"{spec.metric} needs two classes; task {task.name} has more"))
    vectors = embed_upload(track, task, upload)
    predict, results = spec.model.build().fit(vectors, upload.labels, spec.seeds), {}
    visible = [track.rows(files) for files in (task.pool, task.dev) if files]
    for split in splits:
        test = track.rows(task.tests[split])
        outcomes = outcomes_on(predict, test, task.classes, upload.labels, metrics[0].needs_scores)
        details = {key: _reworded(one) for key, one in class_details(task.classes, upload.labels, outcomes).items()}
        if split != "dev":
            finder = track.remembered(("copies", split), partial(CopyFinder, test, visible))
            details |= {"copies": copies} if (copies := finder.find(upload, vectors)) else {}
        results[split] = task_result(metrics, outcomes, details, track.draws(test), task.classes)
    return results


def _reworded(detail: Detail) -> Detail:
    if not isinstance(detail, Table):
        return detail
    sent = {"title": "Rows sent"}
    columns = [one.model_copy(update=sent) if one.name == "selected" else one for one in detail.columns]
    return detail.model_copy(update={"columns": columns})
