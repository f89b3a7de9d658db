"""What changes to rounds and teams mean for submissions."""

from dataclasses import dataclass

from django.dispatch import receiver

from datajoust.core.errors import counted
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.models import ENTRY_MODELS, Board, Challenge, Round
from datajoust_challenges.hosting.rounds import ClosesTooEarly
from datajoust_challenges.hosting.signals import (
    boards_inspected,
    deleting,
    empty_board_outdated,
    reinstated,
    round_saved,
)
from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.submissions.models import BaselineRun, Grant, Submission
from datajoust_challenges.submissions.quotas import counted_against
from datajoust_challenges.submissions.ranking.entries import chosen
from datajoust_challenges.submissions.services.baselines import request_baselines, run_baseline
from datajoust_challenges.submissions.services.decisions import set_pick
from datajoust_challenges.submissions.services.rescores import move_without_preview
from datajoust_challenges.submissions.services.upkeep import withdraw_carried
from datajoust_challenges.submissions.sources import largest_upload_to, source_of
from datajoust_challenges.submissions.uploads import discard_files
from datajoust_challenges.teams.deadlines import deadline_of, sent_late, unclosed_for
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.signals import invitation_shown, joining, merged, quota_inherited
from datajoust_challenges.transfers.uploads import LARGEST_ENTRIES

HANDLERS[BaselineRun] = run_baseline
ENTRY_MODELS.append(Submission)
LARGEST_ENTRIES.append(largest_upload_to)
empty_board_outdated.connect(move_without_preview)
deleting.connect(discard_files)


@receiver(round_saved)
def follow_round(round_: Round, changed: set[str], has_reopened: bool, **_: object) -> None:
    accepted = Submission.objects.filter(board__round=round_, team__is_baseline=False, team__is_trial=False)
    if "closes" in changed and sent_late(accepted, round_, "received_at", "team"):
        raise ClosesTooEarly(round_)
    for board in round_.boards.all():
        request_baselines(board, board.version)
    if has_reopened:
        withdraw_carried(round_)


@receiver(boards_inspected)
def boards_with_grants(challenge: Challenge, **_: object) -> tuple[str, set[int]]:
    return "grants", set(Grant.objects.filter(team__challenge=challenge).values_list("board", flat=True))


@receiver(boards_inspected)
def boards_with_trials(challenge: Challenge, **_: object) -> tuple[str, set[int]]:
    trials = Submission.objects.filter(team__challenge=challenge, team__is_trial=True)
    return "trials", set(trials.values_list("board", flat=True))


@receiver(reinstated)
def keep_carried_picks_withdrawn(board: Board, **_: object) -> None:
    """One that was banned or disqualified when the round before reopened was not withdrawn with the others."""
    if (earlier := board.round.previous()) and not earlier.is_past_deadline:
        withdraw_carried(earlier)


@receiver(quota_inherited)
def inherit(heir: Team, team: Team, **_: object) -> None:
    heir.inherited.add(*counted_against(team).values_list("pk", flat=True))


@receiver(merged)
def hand_over(old: Team, new: Team, **_: object) -> None:
    for rows in (old.submissions, old.grants):
        rows.filter(unclosed_for([old, new], "board__round__")).update(team=new)


@receiver(joining)
def require_within_round_quotas(old: Team, new: Team, **_: object) -> None:
    """Otherwise several accounts could each spend a quota, and then pool what they learned."""
    for board in (one for one in new.challenge.boards() if deadline_of(new, one.round).is_open):
        spending = source_of(board.version).quota(board).spending
        for (noun, most, brought), (*_same, together) in zip(spending(old), spending(new), strict=True):
            if most and brought and together > most:
                limit = f"more than the {most} that one team could have made by now"
                raise NotAccepted(f"Together you have made {together} {noun} to {board.track}, {limit}.")


@dataclass(frozen=True)
class Surplus:
    """More chosen picks on one board than a merged team could keep."""

    board: Board
    brought: list[Submission]  # The other team's stay unseen until the merger.
    count: int

    def __str__(self) -> str:
        allowed = self.board.round.final_picks
        together = counted(allowed + self.count, "final pick")
        return f"Together you have {together} for {self.board}, which allows {allowed}."


@receiver(invitation_shown)
def surplus_picks(old: Team, new: Team, **_: object) -> list[Surplus]:
    """Only a team's last member brings its picks."""
    found, boards = [], Board.objects.filter(unclosed_for([old, new], "round__"), round__challenge=new.challenge_id)
    for board in boards if old.memberships.count() == 1 else []:
        brought = list(chosen(board.pk, old))
        count = min(len(brought), len(brought) + chosen(board.pk, new).count() - board.round.final_picks)
        found += [Surplus(board, brought, count)] if count > 0 else []
    return found


@receiver(joining)
def make_room_for_picks(person: Person, old: Team, new: Team, unpick: set[int], **_: object) -> None:
    for surplus in surplus_picks(old, new):
        given_up = [one for one in surplus.brought if one.pk in unpick]
        if len(given_up) < surplus.count:
            yours = ", ".join(f"#{one.pk}" for one in surplus.brought)
            advice = f"To join, give up {surplus.count} of yours ({yours}), or ask {new} to make room."
            raise NotAccepted(f"{surplus} {advice}")
        for submission in given_up:
            set_pick(person, submission, picked=False)
