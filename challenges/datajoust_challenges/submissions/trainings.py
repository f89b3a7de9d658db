"""What is kept of an evaluation while it trains: how far it has come, and the checkpoints to resume from."""

from typing import IO

from datajoust.scoring.progress import Training
from datajoust.scoring.work import LeaseLost
from datajoust_challenges.base import blobs
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import UNFINISHED
from datajoust_challenges.submissions.models import Checkpoint, Evaluation, TrainingRecord


def record_training(lease: Lease, training: Training) -> None:
    with lease.holding(lease=lease.token):
        TrainingRecord.objects.update_or_create(evaluation_id=lease.job_id, defaults={"data": training.model_dump()})


def training_of(evaluation: Evaluation) -> Training | None:
    """Show it only through `visibility`."""
    record = TrainingRecord.objects.filter(evaluation=evaluation).first() if evaluation.needs else None
    return Training.model_validate(record.data) if record else None


def checkpoint_folder(evaluation_id: int) -> str:
    return f"checkpoints/{evaluation_id}"


def checkpoints_of(evaluation: Evaluation) -> dict[str, str]:
    """The hash of each fit's."""
    kept = Checkpoint.objects.filter(evaluation=evaluation)
    return dict(kept.values_list("fit", "sha256")) if evaluation.needs else {}


def keep_checkpoint(lease: Lease, fit: str, file: IO[bytes]) -> None:
    """Raises `LeaseLost`. A job that gets this far has its attempts back, so it outlasts any number of workers."""
    if not lease.is_held():
        raise LeaseLost
    folder, kept = checkpoint_folder(lease.job_id), Checkpoint.objects.filter(evaluation=lease.job_id)
    before = kept.filter(fit=fit).values_list("sha256", flat=True).first()
    if (sha256 := blobs.store_stream(file, folder)["sha256"]) == before:
        return
    try:
        with lease.holding(attempts=1):
            Checkpoint.objects.update_or_create(evaluation_id=lease.job_id, fit=fit, defaults={"sha256": sha256})
    finally:
        for unused in {sha256, before or sha256}.difference(kept.values_list("sha256", flat=True)):
            blobs.remove(unused, folder)


def discard_checkpoints() -> None:
    """Those of evaluations that have ended, or were deleted."""
    for number in set(Checkpoint.objects.values_list("evaluation", flat=True)):
        if not Evaluation.objects.filter(pk=number, state__in=UNFINISHED).exists():
            names = list(blobs.store.names(checkpoint_folder(number)))
            Checkpoint.objects.filter(evaluation=number).delete()
            for name in names:
                blobs.store.delete(name)
