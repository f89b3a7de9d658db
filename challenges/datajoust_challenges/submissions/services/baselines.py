"""Baselines enter a board as submissions of teams that have no members."""

import io
from collections.abc import Callable, Mapping
from typing import Protocol

from django.db import transaction
from django.db.models import Q

from datajoust.data import submission as scoring
from datajoust.scoring.matching import needs_of
from datajoust_challenges.base.blobs import store_bytes
from datajoust_challenges.hosting.models import Board, TrackVersion
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.dispatch import enqueue, enqueue_in_background, requeue
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.models import BaselineRun, Submission
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.submissions.uploads import Incoming, new_submission
from datajoust_challenges.teams.models import Team


class StandIn(Protocol):
    """A baseline whose answers nobody may download. Its submission is only a note, and they are scored in its place."""

    def note(self) -> scoring.Submission: ...

    def scored(self) -> Submission: ...

    def why_unfit(self, version: TrackVersion) -> str: ...


STAND_INS: list[Callable[[int], Mapping[str, StandIn]]] = []  # Features add theirs: from a board's id, by name.


def _stand_ins(board_id: int) -> dict[str, StandIn]:
    return {name: one for find in STAND_INS for name, one in find(board_id).items()}


def stand_in_for(submission: Submission) -> StandIn | None:
    return _stand_ins(submission.board_id).get(submission.team.name) if submission.team.is_baseline else None


def _new_run(board: Board, version: TrackVersion, name: str) -> BaselineRun:
    """Where a score takes long, so may a baseline."""
    needs, run = needs_of(version.scorer), BaselineRun(board=board, version=version, name=name)
    if needs.seconds:
        run.queue, run.time_limit = policy.LONG_QUEUE, policy.time_limit(needs.seconds)
    if name in version.scorer.baselines.train_model:
        run.needs = needs.as_text()
    return run


def request_baselines(board: Board, version: TrackVersion) -> None:
    runs = board.baseline_runs.filter(version=version)
    requeue(runs, [State.FAILED])
    requested = set(runs.values_list("name", flat=True))
    names = [*version.scorer.baselines.methods, *_stand_ins(board.pk)]
    new = [_new_run(board, version, name) for name in names if name not in requested]
    if version.pk != board.version_id and board.has_entries():  # A rescoring holds up nobody.
        enqueue_in_background(new)
    else:
        for run in new:
            enqueue(run)


def drop_unfinished_baselines(board: Board, version: TrackVersion | None) -> None:
    """Of a version that the board leaves. They are requested again if it comes back."""
    waits = Q(state=State.QUEUED) | Q(submission__evaluations__state=State.QUEUED)
    runs = dict(board.baseline_runs.filter(waits, version=version).values_list("pk", "submission"))
    board.baseline_runs.filter(pk__in=runs).delete()
    board.submissions.filter(pk__in=runs.values()).delete()


def run_baseline(lease: Lease) -> None:
    run = BaselineRun.objects.select_related("version", "board__round__challenge").get(pk=lease.job_id)
    stand_in = _stand_ins(run.board_id).get(run.name)
    if stand_in and (reason := stand_in.why_unfit(run.version)):
        lease.finish(State.REJECTED, log=reason)
        return
    output = stand_in.note() if stand_in else run.version.warm_scorer.baseline(run.name)
    upload = Incoming(output.name, io.BytesIO(output.content), **store_bytes(output.content))
    with transaction.atomic():
        if lease.finish(State.DONE):
            team, _ = Team.objects.get_or_create(challenge=run.board.round.challenge, name=run.name, is_baseline=True)
            submission = new_submission(run.board, team, upload)
            BaselineRun.objects.filter(pk=run.pk).update(submission=submission)
            enqueue(source_of(run.version).evaluation(submission))
