"""What falls due with time: carrying final picks into the next round, and e-mail about finished submissions."""

from django.db import transaction
from django.utils import timezone

from datajoust.core.errors import counted
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Board, Round, unclosed
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import WITHDRAWN, Evaluation, Submission
from datajoust_challenges.submissions.ranking import ladder
from datajoust_challenges.submissions.ranking.entries import RANKED_OR_WAITING, final_picks, unpick_if_replaced
from datajoust_challenges.submissions.services.intake import queue_evaluations
from datajoust_challenges.teams.members import successor
from datajoust_challenges.teams.viewer import Viewer

_COPIED = ["submitted_by_id", "received_at", "method", "description", "code_url"]
_COPIED += ["file_name", "sha256", "size", "stored_in", "container"]


def carry_due_picks() -> None:
    """At no cost to any quota. After `Challenge.carry_again`, it adds and withdraws what has changed."""
    now = timezone.now()
    for round_ in Round.objects.filter(unclosed(), carry_picks=True, carried_at=None, opens_at__lte=now):
        if not _to_carry_from(round_):
            continue
        with locked(round_.challenge):
            if not (earlier := _to_carry_from(round_)):  # It has been reopened since the first look.
                continue
            # Picks are final only once everything accepted before the deadline has been scored.
            sent = Evaluation.objects.filter(submission__board__round=earlier, is_current=True)
            is_final = not sent.filter(state__in=UNFINISHED).exists()
            if is_final and Round.objects.filter(pk=round_.pk, carried_at=None).update(carried_at=now):
                sources = {board.track_id: board for board in earlier.boards.all()}
                boards = round_.boards.filter(track__in=sources, track__is_retired=False)
                if count := sum(_carry(_picks_of(sources[board.track_id]), board) for board in boards):
                    changes = f"{counted(count, 'change')} from {earlier} to {round_}"
                    record(None, round_.challenge, Action.PICKS_CARRIED, changes)


def _to_carry_from(round_: Round) -> Round | None:
    """The round before it, once that has closed and no review can change its picks."""
    earlier = round_.previous()
    return earlier if earlier and earlier.has_closed and not earlier.is_under_review else None


def withdraw_carried(earlier: Round) -> None:
    """As a round is reopened, its picks are no longer final. They are carried again when it closes."""
    copies = Submission.objects.filter(carried_from__board__round=earlier)
    for board in Board.objects.filter(unclosed("round__"), pk__in=copies.values("board")):
        if count := _carry(set(), board):
            record(
                None, earlier.challenge, Action.PICKS_CARRIED, f"{count} withdrawn from {board}, as {earlier} is open"
            )


def _picks_of(board: Board) -> set[int]:
    return {entry.submission_id for entry in final_picks(board) if not entry.is_baseline}


def _carry(picks: set[int], board: Board) -> int:
    count = 0
    # A banned team is off the board already, and must find its picks there if the ban ends after the close.
    for copy in board.submissions.exclude(carried_from=None).filter(team__ban_reason=""):
        wanted = "" if copy.carried_from_id in picks else WITHDRAWN
        if copy.disqualification in ("", WITHDRAWN) and copy.disqualification != wanted:
            count += Submission.objects.filter(pk=copy.pk).update(disqualification=wanted)
            if not wanted:
                unpick_if_replaced(copy)
            ladder.judge_again(copy)
            note_change([board], copy.team_id)
    picks -= set(board.submissions.values_list("carried_from", flat=True))
    for original in (Submission.objects.select_related("team").get(pk=pk) for pk in sorted(picks)):
        team = successor(original.team)
        twins = team.submissions.filter(RANKED_OR_WAITING, board=board, sha256=original.sha256)
        if team.memberships.exists() and not twins.exists():
            fields = {name: getattr(original, name) for name in _COPIED}
            copy = Submission.objects.create(board=board, team=team, carried_from=original, **fields)
            queue_evaluations(copy, board)
            count += 1
    return count


def notify_finished() -> None:
    for evaluation in Evaluation.objects.filter(submission__notify=True, is_current=True).exclude(state__in=UNFINISHED):
        submission = evaluation.submission
        with transaction.atomic():
            ours = Submission.objects.filter(pk=submission.pk, notify=True).update(notify=False)
            if ours and submission.submitted_by and evaluation.state != State.CANCELLED:
                _write(evaluation, Viewer(submission.submitted_by, submission.challenge))


def _write(evaluation: Evaluation, viewer: Viewer) -> None:
    sent, measure = evaluation.submission, evaluation.version.measure
    if not visibility.may_open(viewer, sent):
        return
    outcome = "It did not move your team up the Ladder." if evaluation.state == State.SCORED else "It has no score."
    if public := visibility.results(viewer, evaluation).get("public"):
        outcome = f"{measure.title} on the public split: {measure.format(public.score)}"
    subject, body = f"{sent}: {evaluation.state}", f"{sent.board}\n{outcome}"
    write_to(addresses_of([viewer.visitor.pk]), viewer.challenge, subject, body, sent.get_absolute_url())
