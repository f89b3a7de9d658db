"""Taking a submission. Every rule on who may submit, and when, is checked in `receive`."""

import logging
from dataclasses import asdict
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from datajoust import Rejected
from datajoust_challenges.base.blobs import KEPT
from datajoust_challenges.base.plain_sql import rows_where
from datajoust_challenges.base.rules import NotAccepted, hold
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import sharing_lock
from datajoust_challenges.hosting.models import Board, Challenge, Round
from datajoust_challenges.jobs.dispatch import enqueue, enqueue_in_background
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.ranking import reviews
from datajoust_challenges.submissions.scoring import rejection_record
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.submissions.uploads import About, Incoming, folder_for, new_submission, stored_ahead
from datajoust_challenges.teams.admission import Barred, Obstacle, obstacle_with
from datajoust_challenges.teams.deadlines import deadline_of
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.services import TRIAL_TEAM, ensure_team, team_of, trial_team

logger = logging.getLogger(__name__)


class Receipt(NamedTuple):
    submission: Submission
    is_repeat: bool = False


def receive(person: Person, board: Board, upload: Incoming, about: About, received_at: datetime) -> Receipt:
    """Store an upload, and either queue it or record why it is rejected. `received_at` is when its last byte came."""
    challenge = board.round.challenge
    team = team_of(person, challenge)
    is_trial = not team and challenge.is_organized_by(person)  # No organizer is in a team.
    if not is_trial:  # A first look, without the lock, spares the work below when the answer is no.
        _require_admitted(team, person, challenge)
        try:
            _check_rules(board, team, received_at)
            if team:  # The pace only bounds that work, so it need not be exact.
                source_of(board.version).quota(board).require_pace(team, received_at)
        except NotAccepted:
            if first := _first_of(team, board, upload):
                return Receipt(first, is_repeat=True)
            raise
    validated_against, rejection = board.version, _validate(board, upload)
    first_folder = folder_for(challenge, upload, is_rejected=bool(rejection))
    with stored_ahead(challenge, upload, first_folder), sharing_lock(challenge):
        board = Board.objects.select_related("round__challenge", "track").get(pk=board.pk)
        board.require_in_use()
        if board.version_id == validated_against.pk:
            board.version = validated_against  # which is parsed already
        else:
            rejection = None
        team = _held_team(person, board.round.challenge, is_trial=is_trial)
        if earlier := made_by_request(person, board, about.request_key, upload.sha256):
            return Receipt(earlier)
        if first := _first_of(team, board, upload, rejection):
            return Receipt(first, is_repeat=True)
        uses_grant = not is_trial and _check_rules(board, team, received_at)
        folder = folder_for(challenge, upload, is_rejected=bool(rejection))
        if folder and not folder == first_folder == KEPT:
            upload.store(folder)  # It is there already, unless its twin was just discarded or the track has changed.
        fields = asdict(about) | {"notify": about.notify and not rejection, "submitted_by_id": person.pk}
        fields |= {"received_at": received_at, "uses_grant": uses_grant, "stored_in": folder}
        submission = new_submission(board, team, upload, **fields)
        if rejection:
            ending = {"state": State.REJECTED, "rejection": rejection_record(rejection), "finished_at": timezone.now()}
            Evaluation.objects.create(submission=submission, version_id=board.version_id, due_at=None, **ending)
        else:
            queue_evaluations(submission, board)
    return Receipt(submission)


def _require_admitted(team: Team | None, person: Person, challenge: Challenge) -> None:
    if obstacle := obstacle_with(team, person, challenge):
        raise Barred(obstacle)


def _held_team(person: Person, challenge: Challenge, *, is_trial: bool) -> Team:
    """Made now if there is none. Its other uploads wait from here on."""
    team = None if is_trial else team_of(person, challenge)
    if not is_trial:
        if challenge.is_organized_by(person):
            raise Barred(Obstacle.ORGANIZER)
        _require_admitted(team, person, challenge)
    if not team:
        hold(f"person {person.pk}")
        # A username has no space, so no two that differ can be given one team name by `free_name`.
        hold(f"founding {TRIAL_TEAM if is_trial else person.get_username().lower()} in {challenge.pk}")
        team = trial_team(challenge) if is_trial else ensure_team(person, challenge)
    hold(f"team {team.pk}")
    return team


def made_by_request(person: Person, board: Board, key: str, sha256: str) -> Submission | None:
    earlier = Submission.objects.filter(board=board, submitted_by=person.pk, request_key=key).first() if key else None
    if earlier and earlier.sha256 != sha256:
        raise NotAccepted("That Idempotency-Key was already used for another file. Use a new one for each submission.")
    return earlier


def queue_evaluations(submission: Submission, board: Board) -> None:
    """Against the board's version, and against the one that it is being rescored on."""
    enqueue(source_of(board.version).evaluation(submission))
    if board.pending_version:
        enqueue_in_background([source_of(board.pending_version).evaluation(submission, is_current=False)])


def _first_of(
    team: Team | None, board: Board, upload: Incoming, rejection: Rejected | None = None
) -> Submission | None:
    """An earlier submission of these bytes. A rejected one stands only while the same reasons do."""
    of_same_bytes = "team_id = %s AND board_id = %s AND sha256 = %s ORDER BY id"
    for earlier in rows_where(Submission, of_same_bytes, team.pk, board.pk, upload.sha256) if team else []:
        standing = earlier.evaluations.filter(is_current=True).exclude(state__in=[State.CANCELLED, State.FAILED])
        for one in standing if earlier.container == upload.container else []:
            if one.state != State.REJECTED or (rejection and one.rejection == rejection_record(rejection)):
                return earlier
            if one.version_id == board.version_id and hasattr(one, "training"):  # It would diverge, and cost, again.
                return earlier
    return None


def require_open(team: Team | None, round_: Round, received_at: datetime) -> None:
    if received_at < round_.opens_at:
        raise NotAccepted(f"{round_.title} has not opened yet.")
    is_late = (closes := deadline_of(team, round_).at) and received_at > closes
    # Once private scores are out or finalists are named, not even a slow request may slip in.
    if is_late or round_.is_revealed or reviews.outcomes.has_begun(round_):
        raise NotAccepted(f"{round_.title} has closed.")


def _check_rules(board: Board, team: Team | None, received_at: datetime) -> bool:
    """Whether this submission takes one of the extra ones that an organizer granted."""
    require_open(team, board.round, received_at)
    return source_of(board.version).quota(board).require_room(team, received_at)


def _validate(board: Board, upload: Incoming) -> Rejected | None:
    try:
        upload.validate(board.version.warm_scorer)
    except Rejected as rejection:
        return rejection
    except Exception:
        # Our fault must not cost a participant the deadline. The worker validates again, with retries.
        logger.exception("Could not validate an upload to board %s", board.pk)
    return None
