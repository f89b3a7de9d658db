"""Writing down how an evaluation ended, if the worker still holds its lease."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.db import transaction

from datajoust import Rejected
from datajoust.results import Result, Split
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.models import Resamples, Score

# Equal scores can differ in their last bits by the order of a sum, and must still tie.
RANKED_DECIMALS = 12


def rejection_record(rejection: Rejected) -> dict[str, Any]:
    return {"problems": [asdict(problem) for problem in rejection.problems], "omitted": rejection.omitted}


def record_rejection(lease: Lease, rejection: Rejected) -> None:
    lease.finish(State.REJECTED, rejection=rejection_record(rejection))


@transaction.atomic
def record_scores(lease: Lease, results: Mapping[Split, Result]) -> None:
    if lease.finish(State.SCORED):
        scores = Score.objects.bulk_create(
            Score(
                evaluation_id=lease.job_id,
                split=split,
                value=round(result.score, RANKED_DECIMALS),
                seconds=result.usage.wall_seconds if result.usage else None,
                cost_usd=result.usage.cost_usd if result.usage else None,
                result=result.model_dump(mode="json"),
            )
            for split, result in results.items()
        )
        Resamples.objects.bulk_create(Resamples.of(scores, results))
