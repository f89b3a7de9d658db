"""What can be done to a submission once it is in: by its team, and by organizers."""

from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.utils import timezone

from datajoust.core.errors import counted
from datajoust.folder.moments import day_around
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.models import Board, Challenge, Round, TrackVersion
from datajoust_challenges.hosting.signals import note_change, reinstated
from datajoust_challenges.jobs import dispatch
from datajoust_challenges.jobs.models import State, chores_of
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.submissions.models import Grant, Submission
from datajoust_challenges.submissions.ranking import entries, ladder, reviews
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.submissions.uploads import GONE
from datajoust_challenges.teams.admission import Barred, Obstacle
from datajoust_challenges.teams.deadlines import deadline_of
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.services import team_of


def require_member(person: Person, submission: Submission) -> None:
    submission.refresh_from_db()
    if team_of(person, submission.challenge) != submission.team:
        raise PermissionDenied
    submission.challenge.require_unarchived()
    if submission.team.ban_reason:
        raise Barred(Obstacle.BANNED)


def describe(person: Person, submission: Submission, method: str, description: str, code_url: str) -> None:
    with locked(submission.challenge):
        require_member(person, submission)
        if (method, description, code_url) == (submission.method, submission.description, submission.code_url):
            return
        Submission.objects.filter(pk=submission.pk).update(method=method, description=description, code_url=code_url)
        note_change([submission.board], submission.team_id)  # so that open pages show it
        if submission.deadline.has_passed:
            record(person, submission.challenge, Action.DESCRIBED, submission, team=submission.team)


def set_pick(person: Person, submission: Submission, *, picked: bool) -> None:
    with locked(challenge := submission.challenge):
        require_member(person, submission)
        round_ = Round.objects.get(boards=submission.board_id)
        if deadline_of(submission.team, round_).has_passed:
            raise NotAccepted(f"{round_} has closed, and its final picks are fixed.")
        eligible = entries.pickable(submission.board_id, submission.team)
        if picked and not eligible.filter(pk=submission.pk).exists():
            raise NotAccepted("Only a submission that is ranked, or waiting to be, can be a final pick.")
        if picked and eligible.filter(is_pick=True).exclude(pk=submission.pk).count() >= round_.final_picks:
            allowed = counted(round_.final_picks, "final pick")
            raise NotAccepted(f"Your team already has its {allowed}. Remove one first.")
        if picked != submission.is_pick:
            Submission.objects.filter(pk=submission.pk).update(is_pick=picked)
            note_change([submission.board], submission.team_id)
            changes = [["final pick", str(not picked), str(picked)]]
            record(person, challenge, Action.PICK_CHANGED, submission, team=submission.team, changes=changes)


def cancel(person: Person, submission: Submission, reason: str = "") -> None:
    """It costs the team nothing if it had not started, or if an organizer cancels it."""
    with locked(challenge := submission.challenge):
        if not (is_organizer := challenge.is_organized_by(person)):
            require_member(person, submission)
            if submission.deadline.has_passed:
                raise NotAccepted(f"{submission.board.round} has closed, so what it accepted will be scored.")
        if not dispatch.cancel(submission.evaluations.filter(is_current=True), forget_start=is_organizer):
            raise NotAccepted(f"{submission} has already finished.")
        dispatch.cancel(submission.evaluations.all(), forget_start=True)
        record(person, challenge, Action.CANCELLED, submission, team=submission.team, reason=reason)


def retry(by: Person, submission: Submission) -> None:
    with organizing(by, challenge := submission.challenge):
        submission.refresh_from_db()
        if not submission.stored_in:
            raise NotAccepted(f"{GONE} The team must send it again.")
        has_run = submission.evaluations.filter(is_current=True).exclude(stage="").exists()
        states = [State.FAILED, State.CANCELLED, *([State.REJECTED] if has_run else [])]
        if not _retry(submission, Board.objects.get(pk=submission.board_id), states):
            raise NotAccepted("Only a failed or cancelled submission can be retried, or a container that has run.")
        record(by, challenge, Action.RETRIED, submission, team=submission.team)
        challenge.carry_again()


def _retry(submission: Submission, board: Board, states: list[State]) -> bool:
    versions, evaluations = _versions_in_use(board), submission.evaluations
    was_stopped = evaluations.filter(is_current=True, state__in=states).exists()
    if was_stopped and not submission.team.is_baseline:
        entries.unpick_if_replaced(submission)
        # It was left out of any rescoring since, and must catch up.
        evaluations.update(is_current=False)
        for version_id in set(versions).difference(evaluations.values_list("version", flat=True)):
            missing = source_of(TrackVersion.objects.get(pk=version_id)).evaluation(submission, is_current=False)
            if version_id == board.version_id:
                dispatch.enqueue(missing)
            else:
                dispatch.enqueue_in_background([missing])
        evaluations.filter(version=board.version_id).update(is_current=True, in_background=False)
    evaluations.filter(version__in=versions, state__in=states).update(rejection=None)
    note_change([board], submission.team_id)
    return bool(dispatch.requeue(evaluations.filter(version__in=versions), states)) or was_stopped


def _versions_in_use(board: Board) -> list[int]:
    return [version_id for version_id in (board.version_id, board.pending_version_id) if version_id]


def retry_all_failed(by: Person | None, challenge: Challenge) -> int:
    with organizing(by, challenge):
        count = sum(dispatch.requeue(jobs, [State.FAILED]) for jobs in chores_of(challenge))
        for board in Board.objects.filter(round__challenge=challenge):
            count += dispatch.requeue(board.baseline_runs.filter(version__in=_versions_in_use(board)), [State.FAILED])
            failed = board.submissions.filter(evaluations__state=State.FAILED).exclude(stored_in="").distinct()
            count += sum(_retry(one, board, [State.FAILED]) for one in failed)
        if count:
            record(by, challenge, Action.RETRIED, counted(count, "failed job"))
            challenge.carry_again()
        return count


def set_disqualified(by: Person, submission: Submission, reason: str, *, disqualified: bool) -> None:
    """It leaves the boards and keeps its cost. The team is shown the reason."""
    with organizing(by, challenge := submission.challenge):
        if not reason.strip():
            raise NotAccepted("Give a reason.")
        submission.refresh_from_db()
        if disqualified == bool(before := submission.disqualification):
            raise NotAccepted(f"{submission} is {'disqualified already' if disqualified else 'not disqualified'}.")
        # What was disqualified for a reason of its own stays so.
        affected = [one for one in _with_derived(submission) if one.disqualification == before]
        for one in affected:
            Submission.objects.filter(pk=one.pk).update(disqualification=reason if disqualified else "")
            ladder.judge_again(one)
            note_change([one.board], one.team_id)
            if not disqualified:
                entries.unpick_if_replaced(one)
                reinstated.send(Submission, board=one.board, team=one.team, submission_id=one.pk)
        challenge.carry_again()
        action = Action.DISQUALIFIED if disqualified else Action.REINSTATED
        record(by, challenge, action, submission, team=submission.team, reason=reason)
        members = addresses_of(submission.team.memberships.values_list("user", flat=True))
        write_to(members, challenge, f"{submission} is {action.value}", reason, submission.get_absolute_url())


def _with_derived(submission: Submission) -> list[Submission]:
    """With its copies in later rounds and its fixes in a review, and theirs in turn."""
    derived = Submission.objects.filter(Q(carried_from=submission) | Q(pk__in=reviews.outcomes.fixes(submission)))
    return [submission, *(one for child in derived for one in _with_derived(child))]


def grant(by: Person, team: Team, board: Board, count: int, reason: str) -> None:
    with organizing(by, team.challenge):
        if board.round.challenge_id != team.challenge_id or count < 1:
            raise NotAccepted("Grant at least one submission, on a board of this challenge.")
        if Team.objects.filter(pk=team.pk, merged_into__isnull=False).exists():
            raise NotAccepted(f"{team} has merged into another team. Grant the submissions to that one.")
        if (round_ := Round.objects.get(pk=board.round_id)).is_revealed:
            raise NotAccepted(f"{round_} has been revealed, so it takes no more submissions.")
        Grant.objects.create(team=team, board=board, count=count)
        record(by, team.challenge, Action.QUOTA_GRANTED, f"{count} for {board}", team=team, reason=reason)


def unused_grants(team: Team, board: Board) -> int:
    if not (granted := sum(one.count for one in Grant.objects.filter(team=team, board=board))):
        return 0
    used = source_of(board.version).quota(board).used(team, *day_around(timezone.now(), board.round.zone))
    return max(0, granted - used.extra)


def take_back_grant(by: Person, team: Team, board: Board, count: int, reason: str) -> None:
    """What the team has used stays: to undo that, disqualify the submission."""
    with organizing(by, team.challenge):
        if count > (unused := unused_grants(team, board)):
            has = counted(unused, "unused extra submission")
            raise NotAccepted(f"{team} has {has} for {board}, so {count:,} cannot be taken back.")
        grants = Grant.objects.filter(team=team, board=board)
        kept = sum(one.count for one in grants) - count
        grants.delete()
        if kept:
            Grant.objects.create(team=team, board=board, count=kept)
        record(by, team.challenge, Action.GRANT_TAKEN_BACK, f"{count} for {board}", team=team, reason=reason)
