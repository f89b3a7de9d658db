"""Train the fixed model on a subset, once, and measure it on each split."""

from collections.abc import Sequence

from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask, Subset
from datajoust.models import Rows
from datajoust.results import Split, TaskResult
from datajoust.scoring.track import Track
from datajoust.scoring.training import TrainedModel


def score_task(
    track: Track[SelectionSpec], task: SelectionTask, subset: Subset, splits: Sequence[Split]
) -> dict[Split, TaskResult]:
    pool, tests = track.rows(task.pool), track.spec.scored_rows(task)
    model = TrainedModel(track, task, Rows.at(pool, subset.rows), subset.labels)
    answer = (subset.rows, subset.labels)
    return {split: model.result(track.rows(tests[split]), answer=answer) for split in splits if split in tests}
