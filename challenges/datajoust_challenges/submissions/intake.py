"""Taking a submission. Every rule on who may submit, and when, is checked in `submit`."""

import logging
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from datajoust import Rejected
from datajoust import submission as scoring
from datajoust.errors import printable
from datajoust_challenges.blobs import store_bytes
from datajoust_challenges.hosting.models import Board, Round
from datajoust_challenges.hosting.warm import scorer_for
from datajoust_challenges.jobs.dispatch import enqueue
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.recording import rejection_record
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.services import ensure_team, team_of
from datajoust_challenges.web import Visitor

logger = logging.getLogger(__name__)
MAX_PER_MINUTE = 120


class NotAccepted(Exception):
    """A rule of the round stands in the way. Nothing was stored; the message is for the participant."""


def submit(user: Visitor, board: Board, upload: scoring.Submission, received_at: datetime | None = None) -> Submission:
    """Store an upload, and either queue it or record why it is rejected."""
    received_at = received_at or timezone.now()
    challenge = board.round.challenge
    # A first look, without locks, spares the work below when the answer is no.
    _check_rules(board.round, team_of(user, challenge), received_at)
    validated_against, rejection = board.version_id, _validate(board, upload)
    store_bytes(upload.content)
    with transaction.atomic():
        team = Team.objects.select_for_update().get(pk=ensure_team(user, challenge).pk)
        board = Board.objects.select_for_update(of=["self"], no_key=True).select_related("round").get(pk=board.pk)
        _check_rules(board.round, team, received_at)
        submission = new_submission(board, team, upload, submitted_by_id=user.pk, received_at=received_at)
        evaluation = Evaluation(submission=submission, version_id=board.version_id)
        if rejection and validated_against == board.version_id:
            evaluation.state, evaluation.rejection = State.REJECTED, rejection_record(rejection)
            evaluation.due_at, evaluation.finished_at = None, timezone.now()
            evaluation.save()
        else:
            enqueue(evaluation)
    return submission


def new_submission(board: Board, team: Team, upload: scoring.Submission, **fields: object) -> Submission:
    """The row for an upload whose bytes are already stored."""
    name = printable(upload.name, limit=255)[-255:]
    return Submission.objects.create(
        board=board, team=team, file_name=name, sha256=upload.sha256, size=len(upload.content), **fields
    )


def _check_rules(round_: Round, team: Team | None, received_at: datetime) -> None:
    if received_at < round_.opens_at:
        raise NotAccepted(f"{round_.title} has not opened yet.")
    if round_.closes_at and received_at > round_.closes_at:
        raise NotAccepted(f"{round_.title} has closed.")
    if team and team.submissions.filter(received_at__gt=received_at - timedelta(minutes=1)).count() >= MAX_PER_MINUTE:
        raise NotAccepted(f"Your team has sent {MAX_PER_MINUTE} submissions in the last minute. Wait a moment.")


def _validate(board: Board, upload: scoring.Submission) -> Rejected | None:
    try:
        scorer_for(board.version).validate(upload)
    except Rejected as rejection:
        return rejection
    except Exception:
        # Our fault must not cost a participant the deadline. The worker validates again, with retries.
        logger.exception("Could not validate an upload to board %s", board.pk)
    return None
