"""Bringing what intervals and comparisons need up to date, by scoring a file again. No score changes."""

import logging
from collections.abc import Mapping

from datajoust import Refused, Rejected
from datajoust.results import Result, Split
from datajoust.scoring.work import run
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.leaderboards.models import Placing, Resampling
from datajoust_challenges.submissions.models import RANKED_DECIMALS, Breakdown, Evaluation, Resamples, Score
from datajoust_challenges.submissions.scoring import work_order

logger = logging.getLogger(__name__)


def run_resampling(lease: Lease) -> None:
    job = Resampling.objects.select_related("evaluation__submission__team", "evaluation__version").get(pk=lease.job_id)
    try:
        resample(job.evaluation)
    except Refused as refusal:
        logger.warning("Evaluation %s keeps its intervals: %s", job.evaluation_id, refusal)
        lease.finish(State.REJECTED, log=str(refusal))
    else:
        lease.finish(State.DONE)


def resample(evaluation: Evaluation) -> bool | None:
    """Whether anything was missing or out of date. None if its track gives no resamples."""
    if evaluation.stage and not evaluation.version.scorer.description.gives_resamples:
        return None
    if evaluation.stage:
        raise Refused("a container's answers are not kept.")
    if (report := run(*work_order(evaluation))).problems:
        raise Rejected(*report.problems)
    results, scores = report.results, list(evaluation.scores.all())
    if not any(result.resamples for result in results.values()):  # A plug-in need not say so beforehand.
        return None
    now: dict[str, float] = {split: result.score for split, result in results.items()}
    if any(abs(now[one.split] - one.value) > 10 ** (2 - RANKED_DECIMALS) for one in scores):
        raise Refused("it scores differently now, so rescore its track.")
    return _store(evaluation, scores, results)


def _store(evaluation: Evaluation, scores: list[Score], results: Mapping[Split, Result]) -> bool:
    breakdowns, sent = Breakdown.stored(evaluation, results), evaluation.submission
    with locked(sent.challenge):
        stored = {one.score_id: bytes(one.values) for one in Resamples.objects.filter(score__in=scores)}
        new = [one for one in Resamples.of(scores, results) if one.values != stored.get(one.score_id)]
        for one in new:
            # A new row, since web servers keep what they have read of an old one.
            Resamples.objects.filter(score=one.score).delete()
            one.save()
            Placing.objects.filter(score=one.score).update(resamples=one)
        known = Breakdown.objects.filter(evaluation=evaluation)
        if changed := [one for one in breakdowns if not known.filter(sha256=one.sha256).exists()]:
            known.delete()
            Breakdown.objects.bulk_create(changed)
        if new:
            note_change([sent.board], sent.team_id)
    return bool(new or changed)
