"""Writing down how an evaluation ended, if the worker still holds its lease."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from datajoust import Rejected
from datajoust.results import Result, Split
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.rules import hold, sharing_lock
from datajoust_challenges.submissions import ladder
from datajoust_challenges.submissions.models import RANKED_DECIMALS, Breakdown, Evaluation, Resamples, Score

__all__ = ["RANKED_DECIMALS", "record_rejection", "record_scores", "rejection_record"]


def rejection_record(rejection: Rejected) -> dict[str, Any]:
    return {"problems": [asdict(problem) for problem in rejection.problems], "omitted": rejection.omitted}


def record_rejection(lease: Lease, rejection: Rejected) -> None:
    lease.finish(State.REJECTED, rejection=rejection_record(rejection))


def record_scores(lease: Lease, results: Mapping[Split, Result]) -> None:
    """With its team's placings, so that a score is on the board from the moment that it exists."""
    from datajoust_challenges.leaderboards.placing import place  # which ranks what this module records

    evaluations = Evaluation.objects.filter(pk=lease.job_id)
    first_look = evaluations.select_related("submission__board__round__challenge", "version").get()
    breakdown = Breakdown.stored(first_look, results)  # before the lock, since the store may be slow
    with sharing_lock(first_look.submission.challenge):
        hold(f"board {first_look.submission.board_id}")
        if not lease.finish(State.SCORED):
            return
        evaluation = evaluations.select_related("submission__team").get()
        evaluation.version = first_look.version
        board = Board.objects.select_related("round").get(pk=evaluation.submission.board_id)
        is_withheld = "public" in results and ladder.withholds(evaluation, results["public"])
        scores = Score.objects.bulk_create(
            Score.of(evaluation, result, is_withheld=is_withheld and split == "public")
            for split, result in results.items()
        )
        Resamples.objects.bulk_create(Resamples.of(scores, results))
        Breakdown.objects.bulk_create(breakdown, ignore_conflicts=True)
        ladder.judge_in_order(evaluation)
        if board.version_id == evaluation.version_id:
            board.version = evaluation.version
            place(board, [evaluation.submission.team_id])
