"""An evaluation as a work order, and writing down what its worker reports, while that still holds its lease."""

import io
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from django.conf import settings

from datajoust import Rejected
from datajoust.results import Result, Split
from datajoust.scoring.progress import Training
from datajoust.scoring.work import Fetch, LeaseLost, Progress, Report, WorkOrder
from datajoust_challenges.base.blobs import KEPT, local_path, open_blob, read_blob
from datajoust_challenges.base.rules import hold
from datajoust_challenges.hosting.locks import sharing_lock
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions import trainings
from datajoust_challenges.submissions.models import Breakdown, Evaluation, Resamples, Score, Stage
from datajoust_challenges.submissions.ranking import ladder
from datajoust_challenges.submissions.services.baselines import stand_in_for
from datajoust_challenges.submissions.signals import container_began, container_progressed, scored
from datajoust_challenges.submissions.sources import source_of


def begin(lease: Lease) -> tuple[WorkOrder, Fetch]:
    evaluation = Evaluation.objects.select_related("submission__team", "version").get(pk=lease.job_id)
    if evaluation.stage:
        with lease.holding(stage=Stage.PRACTICE):
            container_began.send(Evaluation, evaluation=evaluation)
        if not lease.is_held():  # A receiver may put it back in the queue.
            raise LeaseLost
    return work_order(evaluation)


def work_order(evaluation: Evaluation) -> tuple[WorkOrder, Fetch]:
    """With the way to get its files from the site's store."""
    sent, stand_in = evaluation.submission, stand_in_for(evaluation.submission)
    scored = stand_in.scored() if stand_in else sent
    order = WorkOrder(
        track=evaluation.version.stored,
        file_name=scored.file_name,
        sha256=scored.sha256,
        container=source_of(evaluation.version).container(sent) if sent.container else None,
        is_baseline=sent.team.is_baseline,
        hourly_price=settings.QUEUE_PRICES.get(evaluation.queue),
        ceilings=settings.CONTAINER_CEILINGS,
        shown_as=sent.sha256 if stand_in else None,
        gpus=evaluation.gpus.split(",") if evaluation.gpus else [],
        checkpoint_seconds=policy.checkpoint_interval().total_seconds(),
        checkpoints=trainings.checkpoints_of(evaluation),
        training=trainings.training_of(evaluation),
    )

    def fetch(sha256: str) -> Path | IO[bytes]:
        if sha256 in order.track.files.values():
            return local_path(sha256)
        if sha256 in order.checkpoints.values():
            return io.BytesIO(read_blob(sha256, trainings.checkpoint_folder(evaluation.pk)))
        is_large = sent.container and sha256 == sent.sha256
        return open_blob(sha256, scored.stored_in) if is_large else io.BytesIO(read_blob(sha256, scored.stored_in))

    return order, fetch


def files_of(evaluation: Evaluation) -> dict[str, str]:
    """All that its order names: the store's folder of each, by its hash."""
    sent, stand_in = evaluation.submission, stand_in_for(evaluation.submission)
    scored = stand_in.scored() if stand_in else sent
    own = dict.fromkeys(filter(None, [scored.sha256, sent.container.get("mlcube")]), scored.stored_in)
    checkpoints = dict.fromkeys(
        trainings.checkpoints_of(evaluation).values(), trainings.checkpoint_folder(evaluation.pk)
    )
    return checkpoints | own | dict.fromkeys(evaluation.version.stored.files.values(), KEPT)


def record_progress(lease: Lease, progress: Progress | Training) -> None:
    if isinstance(progress, Training):
        trainings.record_training(lease, progress)
        return
    with lease.holding(stage=Stage.PRACTICE if progress.is_practice else Stage.HIDDEN):
        container_progressed.send(Evaluation, evaluation_id=lease.job_id, progress=progress)


def rejection_record(rejection: Rejected | Report) -> dict[str, Any]:
    return {"problems": [asdict(problem) for problem in rejection.problems], "omitted": rejection.omitted}


def record_ending(lease: Lease, report: Report) -> None:
    if report.ending == "scored":
        _record_scores(lease, report.results)
    elif report.ending == "rejected":
        lease.finish(State.REJECTED, rejection=rejection_record(report))
    else:
        lease.fail(report.reason, for_good=report.is_final)


def _record_scores(lease: Lease, results: Mapping[Split, Result]) -> None:
    """It is announced in the same transaction, so that a score is on the board from the moment that it exists."""
    held = Evaluation.objects.filter(pk=lease.job_id)
    board_id, challenge_id = held.values_list("submission__board", "submission__board__round__challenge").get()
    breakdown = Breakdown.stored(Evaluation(pk=lease.job_id), results)  # before the lock, since the store may be slow
    with sharing_lock(Challenge(pk=challenge_id)):
        hold(f"board {board_id}")
        if not lease.finish(State.SCORED):
            return
        evaluation = held.select_related("submission__team", "submission__board__round", "version").get()
        board = evaluation.submission.board
        is_withheld = "public" in results and ladder.withholds(evaluation, results["public"])
        scores = [Score.of(evaluation, one, is_withheld=is_withheld and at == "public") for at, one in results.items()]
        # Several would go to PostgreSQL as an array, whose quoting takes longer than further statements do.
        Score.objects.bulk_create(scores, batch_size=1)
        Resamples.objects.bulk_create(Resamples.of(scores, results))
        Breakdown.objects.bulk_create(breakdown, ignore_conflicts=True)
        ladder.judge_in_order(evaluation)
        if board.version_id == evaluation.version_id:
            board.version = evaluation.version
            scored.send(Score, board=board, team_id=evaluation.submission.team_id)
