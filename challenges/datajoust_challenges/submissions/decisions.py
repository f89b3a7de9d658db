"""What can be done to a submission once it is in: by its team, and by organizers."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from datajoust.errors import counted
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.hosting.models import Board, Challenge, Round
from datajoust_challenges.jobs import dispatch
from datajoust_challenges.jobs.models import State
from datajoust_challenges.mail.sending import addresses_of, write_to
from datajoust_challenges.rules import NotAccepted, locked, organizing
from datajoust_challenges.submissions.models import BaselineRun, Evaluation, Grant, Submission
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.services import team_of
from datajoust_challenges.web import Person

_PICKABLE = (State.QUEUED, State.RUNNING, State.SCORED)


def require_member(person: Person, submission: Submission) -> None:
    submission.refresh_from_db()
    if team_of(person, submission.challenge) != submission.team:
        raise PermissionDenied


def describe(person: Person, submission: Submission, method: str, description: str, code_url: str) -> None:
    with locked(submission.challenge):
        require_member(person, submission)
        Submission.objects.filter(pk=submission.pk).update(method=method, description=description, code_url=code_url)


def set_pick(person: Person, submission: Submission, *, picked: bool) -> None:
    with locked(challenge := submission.challenge):
        require_member(person, submission)
        round_ = Round.objects.get(boards=submission.board_id)
        if round_.has_closed:
            raise NotAccepted(f"{round_} has closed, and its final picks are fixed.")
        eligible = submission.team.submissions.filter(
            board=submission.board_id,
            disqualification="",
            evaluations__is_current=True,
            evaluations__state__in=_PICKABLE,
        )
        if picked and not eligible.filter(pk=submission.pk).exists():
            raise NotAccepted("Only a submission that is ranked, or waiting to be, can be a final pick.")
        if picked and eligible.filter(is_pick=True).exclude(pk=submission.pk).count() >= round_.final_picks:
            raise NotAccepted(
                f"Your team already has its {counted(round_.final_picks, 'final pick')}. Remove one first."
            )
        if picked != submission.is_pick:
            Submission.objects.filter(pk=submission.pk).update(is_pick=picked)
            changes = [["final pick", str(not picked), str(picked)]]
            record(person, challenge, Action.PICK_CHANGED, submission, team=submission.team, changes=changes)


def cancel(person: Person, submission: Submission, reason: str = "") -> None:
    """It costs the team nothing if it had not started, or if an organizer cancels it."""
    with locked(challenge := submission.challenge):
        if not (is_organizer := challenge.is_organized_by(person)):
            require_member(person, submission)
        if not dispatch.cancel(submission.evaluations.filter(is_current=True), forget_start=is_organizer):
            raise NotAccepted(f"{submission} has already finished.")
        dispatch.cancel(submission.evaluations.all(), forget_start=True)
        record(person, challenge, Action.CANCELLED, submission, team=submission.team, reason=reason)


def retry(by: Person, submission: Submission) -> None:
    with organizing(by, challenge := submission.challenge):
        board = Board.objects.get(pk=submission.board_id)
        stopped = submission.evaluations.filter(is_current=True, state__in=[State.FAILED, State.CANCELLED]).first()
        if stopped and not submission.team.is_baseline:
            _follow_board(submission, board)
        if (
            not dispatch.requeue(_in_use(submission.evaluations.all(), board), [State.FAILED, State.CANCELLED])
            and not stopped
        ):
            raise NotAccepted("Only a failed or cancelled submission can be retried.")
        record(by, challenge, Action.RETRIED, submission, team=submission.team)


def _follow_board(submission: Submission, board: Board) -> None:
    """A cancelled submission is left out of a rescoring, so it may have to catch up."""
    submission.evaluations.update(is_current=False)
    for version_id in filter(None, (board.version_id, board.pending_version_id)):
        if not submission.evaluations.filter(version=version_id).exists():
            dispatch.enqueue(Evaluation(submission=submission, version_id=version_id, is_current=False))
    submission.evaluations.filter(version=board.version_id).update(is_current=True)


def _in_use(
    jobs: QuerySet[Evaluation] | QuerySet[BaselineRun], board: Board
) -> QuerySet[Evaluation] | QuerySet[BaselineRun]:
    return jobs.filter(version__in=[board.version_id, board.pending_version_id or 0])


def retry_all_failed(by: Person | None, challenge: Challenge) -> int:
    with organizing(by, challenge):
        count = dispatch.requeue(challenge.letters.all(), [State.FAILED])
        for board in Board.objects.filter(round__challenge=challenge):
            for jobs in (Evaluation.objects.filter(submission__board=board), board.baseline_runs.all()):
                count += dispatch.requeue(_in_use(jobs, board), [State.FAILED])
        if count:
            record(by, challenge, Action.RETRIED, counted(count, "failed job"))
        return count


def set_disqualified(by: Person, submission: Submission, reason: str, *, disqualified: bool) -> None:
    """It leaves the boards and keeps its cost. The team is shown the reason."""
    with organizing(by, challenge := submission.challenge):
        if not reason.strip():
            raise NotAccepted("Give a reason.")
        Submission.objects.filter(pk=submission.pk).update(disqualification=reason if disqualified else "")
        action = Action.DISQUALIFIED if disqualified else Action.REINSTATED
        record(by, challenge, action, submission, team=submission.team, reason=reason)
        members = addresses_of(submission.team.memberships.values_list("user", flat=True))
        write_to(members, challenge, f"{submission} is {action.value}", reason, submission.get_absolute_url())


def grant(by: Person, team: Team, board: Board, count: int, reason: str) -> None:
    with organizing(by, team.challenge):
        if board.round.challenge_id != team.challenge_id or count < 1:
            raise NotAccepted("Grant at least one submission, on a board of this challenge.")
        Grant.objects.create(team=team, board=board, count=count)
        record(by, team.challenge, Action.QUOTA_GRANTED, f"{count} for {board}", team=team, reason=reason)
