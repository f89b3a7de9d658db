"""Results and their comparisons, as far as the viewer may see them. Nothing here knows a benchmark."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django.utils.safestring import mark_safe

from datajoust.client.records import TrainingInfo
from datajoust.resampling import comparison as paired
from datajoust.resampling.breakdowns import restored
from datajoust.resampling.certainty import interval
from datajoust.results import Result, Split
from datajoust.results.details import Axis, Detail, Plot, Series
from datajoust.results.html.report import draw
from datajoust_challenges.base.blobs import read_blob
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import Breakdown, Evaluation, Resamples, Submission
from datajoust_challenges.submissions.services.baselines import stand_in_for
from datajoust_challenges.teams.viewer import Viewer


def present(evaluation: Evaluation, result: Result) -> dict[str, Any]:
    """For `submissions/_result.html`."""
    scorer, resamples = evaluation.version.scorer, _resamples(evaluation, result)
    shown = result.task_measures(measures := scorer.description.measures)
    # PostgreSQL does not keep the order of a JSON object's keys.
    tasks = [(task.name, result.tasks[task.name]) for task in scorer.spec.tasks if task.name in result.tasks]
    figures = {name: [measure.format(task.metrics[measure.name]) for measure in shown] for name, task in tasks}
    return {
        "result": result,
        "interval": interval(resamples.as_array(), result.score, scorer.measure) if resamples else None,
        "measures": shown,
        "figures": [(measure, result.metrics[measure.name]) for measure in measures if measure.name in result.metrics],
        "details": _details(result.details),
        "tasks": [{"name": name, "figures": figures[name], "details": _details(task.details)} for name, task in tasks],
    }


def present_training(training: TrainingInfo | None) -> dict[str, Any]:
    """For `submissions/_training.html`."""
    if training is None:
        return {}
    curves = [(number, points) for number, points in enumerate(training.losses, 1) if points]
    series = [Series(title=f"Fit {number}", points=list(points)) for number, points in curves]
    caption = "On the submitted rows. There is a fit for each task and seed."
    x, y = Axis(title="Step", decimals=0), Axis(title="Loss", decimals=3)
    plots = [Plot(title="Loss", caption=caption, x=x, y=y, series=series)] if series else []
    return {"training": training, "loss_plot": drawn(plots)}


def _resamples(evaluation: Evaluation, result: Result) -> Resamples | None:
    return Resamples.objects.filter(score__evaluation=evaluation, score__split=result.split).first()


def _details(details: Mapping[str, Detail]) -> list[dict[str, Any]]:
    return drawn(detail for _, detail in sorted(details.items()))


def drawn(details: Iterable[Detail]) -> list[dict[str, Any]]:
    """For `submissions/_details.html`."""
    return [{"detail": detail, "drawing": mark_safe(draw(detail))} for detail in details]


class Compared(NamedTuple):
    comparison: paired.Comparison
    results: list[Result]
    splits: list[Split]  # all on which the two can be compared


def compare(viewer: Viewer, first: Submission, second: Submission, split: str | None = None) -> Compared:
    evaluations = [one.evaluations.select_related("version").get(is_current=True) for one in (first, second)]
    if evaluations[0].version_id != evaluations[1].version_id:
        raise NotAccepted("These were scored on different tracks or track versions, so they met different test rows.")
    seen = [visibility.results(viewer, evaluation) for evaluation in evaluations]
    splits = [one for one in seen[0] if one in seen[1]]
    if (chosen := next((one for one in splits if one == (split or splits[0])), None)) is None:
        raise NotAccepted(f"These two have no {f'{split} ' if split else ''}scores that you may see and compare.")
    results = [_whole(viewer, *pair) for pair in zip(evaluations, (one[chosen] for one in seen), strict=True)]
    return Compared(paired.compare(results[0], results[1], evaluations[0].version.measure), results, splits)


def _whole(viewer: Viewer, evaluation: Evaluation, result: Result) -> Result:
    """With its resamples, and the breakdown of those of its tasks that the viewer was given."""
    stored = _resamples(evaluation, result)
    result = result.model_copy(update={"resamples": stored.as_array().tolist() if stored else []})
    submission, version = evaluation.submission, evaluation.version
    # Classes and picks would tell of a hidden task's input, or of other teams' answers in a consensus.
    is_hidden = version.scorer.spec.hides_tasks and result.split != "dev"
    is_sealed = is_hidden and not visibility.sees_sealed(viewer, submission.board, version)
    if not viewer.is_organizer and (is_sealed or stand_in_for(submission)):
        return result
    breakdown = Breakdown.objects.filter(evaluation=evaluation).first()
    return restored(result, read_blob(breakdown.sha256)) if breakdown else result
