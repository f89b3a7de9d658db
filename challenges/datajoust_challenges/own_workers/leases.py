"""What a worker may do with a job while it holds its lease."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Self
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponseBase
from django.utils import timezone

from datajoust.scoring.matching import fit_count
from datajoust.scoring.progress import Training
from datajoust.scoring.report_checks import InvalidReport, check_progress, checked_report
from datajoust.scoring.work import LeaseLost, Progress
from datajoust_challenges.base import blobs
from datajoust_challenges.base.rules import Invalid, NotAccepted
from datajoust_challenges.jobs.leases import Lease, unlocking_if_frozen
from datajoust_challenges.jobs.models import Worker
from datajoust_challenges.own_workers.claims import held_with, time_limit
from datajoust_challenges.own_workers.models import WorkerToken
from datajoust_challenges.submissions import scoring, trainings
from datajoust_challenges.submissions.models import Evaluation

MAX_CHECKPOINT_BYTES = 2**31
_CHECKPOINTS_PER_FIT = 4  # A benchmark may fit more often than its track foresees.


class NotHeld(NotAccepted):
    code = "lease-lost"

    def __init__(self) -> None:
        super().__init__("This worker holds no such job. It has ended, was cancelled, or went back to the queue.")


@contextmanager
def _as_refusals() -> Iterator[None]:
    try:
        yield
    except LeaseLost:
        raise NotHeld from None
    except InvalidReport as refusal:
        raise Invalid(str(refusal)) from None


@dataclass(frozen=True)
class HeldJob:
    evaluation: Evaluation
    lease: Lease

    @classmethod
    def find(cls, token: WorkerToken, key: UUID) -> Self:
        """The site keeps the time limit too. Past it the lease is not renewed, and so runs out."""
        evaluation = held_with(token, key)
        if evaluation is None or evaluation.started_at is None:
            raise NotHeld
        if timezone.now() > evaluation.started_at + timedelta(seconds=time_limit(evaluation)):
            raise NotHeld
        return cls(evaluation, Lease(Evaluation, evaluation.pk, key))

    def renew(self, progress: Progress | Training | None) -> None:
        if progress is None:
            if not self.lease.renew():
                raise NotHeld
            Worker.objects.filter(name=self.evaluation.worker).update(seen_at=timezone.now())
            return
        if not (self.evaluation.needs if isinstance(progress, Training) else self.evaluation.stage):
            raise Invalid("This job has no such progress.")
        with _as_refusals():
            check_progress(progress, self.evaluation.version.scorer)
            scoring.record_progress(self.lease, progress)

    def file(self, request: HttpRequest, sha256: str) -> HttpResponseBase:
        """Never by a signed link, which would outlast the lease."""
        if (folder := scoring.files_of(self.evaluation).get(sha256)) is None:
            raise Http404("This job names no such file.")
        return blobs.download(request, sha256, sha256, folder, may_link=False)

    def keep_checkpoint(self, request: HttpRequest, fit: str, sha256: str) -> None:
        kept = trainings.checkpoints_of(self.evaluation)
        most = _CHECKPOINTS_PER_FIT * fit_count(self.evaluation.version.scorer.resampling())
        if not self.evaluation.needs or len({*kept, fit}) > most:
            raise Invalid("This job has no room for the checkpoint of another fit.")
        with tempfile.TemporaryFile() as file:
            file.writelines(iter(partial(request.read, 2**20), b""))
            if blobs.measured(file)["sha256"] != sha256:
                raise Invalid("The checkpoint does not match its hash.")
            with _as_refusals():
                trainings.keep_checkpoint(self.lease, fit, file)

    def finish(self, content: bytes) -> None:
        with _as_refusals():
            report = checked_report(content, self.evaluation.version.scorer, self.evaluation.submission.sha256)
        with unlocking_if_frozen():
            scoring.record_ending(self.lease, report)
