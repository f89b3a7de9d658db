"""How many more submissions a team may make to one board."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from datajoust.core.errors import counted
from datajoust.folder.moments import day_around
from datajoust.scoring.matching import needs_of
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.models import Board, Round
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.submissions.models import Evaluation, Grant, Stage, Submission
from datajoust_challenges.teams.deadlines import deadline_of
from datajoust_challenges.teams.models import Team

# A container costs nothing until it has seen a hidden task. From then on, even how it fails says something.
# So does a training that diverges, which could otherwise have a worker for hours at no cost.
COSTS_A_SLOT = (
    Q(state__in=[*UNFINISHED, State.SCORED])
    | Q(state=State.CANCELLED, started_at__isnull=False, stage__in=["", Stage.HIDDEN])
    | Q(state=State.REJECTED, stage=Stage.HIDDEN)
    | Q(state=State.REJECTED, training__isnull=False)
)
SLOW_AT_ONCE = 2  # unless the round says. Practice runs and late rejections are free, so no other quota bounds them.
MAX_PER_MINUTE = 120
MAX_REJECTED_PER_MINUTE = 60


class OverQuota(NotAccepted):
    def __init__(self, message: str, renews_at: datetime | None = None) -> None:
        super().__init__(message)
        self.renews_at = renews_at
        self.status, self.code = (429, "over-quota") if renews_at else (403, "quota-spent")


def _ids_counted_against(team: Team) -> RawSQL:
    own = "SELECT id FROM submissions_submission WHERE team_id = %s"
    return RawSQL(f"{own} UNION SELECT submission_id FROM teams_team_inherited WHERE team_id = %s", [team.pk] * 2)


def counted_against(team: Team) -> QuerySet[Submission]:
    return Submission.objects.filter(pk__in=_ids_counted_against(team))


@dataclass(frozen=True)
class Allowance:
    """What is left. None is no limit."""

    round: Round
    today: int | None
    this_round: int | None
    at_once: int | None
    extra: int  # granted by an organizer, and used only once another limit is reached
    renews_at: datetime
    most_at_once: int | None
    closes_at: datetime | None  # for this team

    @property
    def needs_extra(self) -> bool:
        return 0 in (self.today, self.this_round)

    @property
    def is_limited(self) -> bool:
        return (self.today, self.this_round, self.at_once) != (None, None, None)

    @property
    def renews_in_time(self) -> bool:
        return self.this_round != 0 and (self.closes_at is None or self.renews_at <= self.closes_at)

    def require_room(self) -> None:
        round_ = self.round
        if self.this_round == 0 and not self.extra:
            raise OverQuota(f"Your team has used its {counted(round_.per_round or 0, 'submission')} for {round_}.")
        if self.today == 0 and not self.extra:
            used = f"Your team has used its {counted(round_.per_day or 0, 'submission')} for today"
            if self.renews_in_time:
                raise OverQuota(f"{used}; the quota renews at midnight, {round_.zone}.", self.renews_at)
            raise OverQuota(f"{used}, the last day of {round_}.")
        if self.at_once == 0:
            waiting = counted(self.most_at_once or 0, "submission")
            message = f"Your team already has {waiting} waiting or running; wait for one, or cancel it."
            raise OverQuota(message, timezone.now() + timedelta(seconds=5))


class Used(NamedTuple):
    today: int = 0
    this_round: int = 0
    at_once: int = 0
    extra: int = 0  # of those that were granted


def _left(most: int | None, used: int) -> int | None:
    return None if most is None else max(0, most - used)


class Quota:
    """Of one board. It counts submissions."""

    path_from_team = "submissions"  # to what it counts, for a query

    def __init__(self, board: Board) -> None:
        self.board, self.round = board, board.round

    @property
    def at_once(self) -> int | None:
        """Where the round does not say."""
        track = self.board.version.scorer
        return SLOW_AT_ONCE if track.description.rejects_late or needs_of(track).seconds else None

    def used(self, team: Team, day_start: datetime, day_end: datetime) -> Used:
        sent = Q(submission__in=_ids_counted_against(team), submission__board=self.board.pk)
        charged = Evaluation.objects.filter(COSTS_A_SLOT, sent, submission__carried_from=None, is_current=True)
        rows = list(
            charged.values_list("state", "submission__uses_grant", "submission__team", "submission__received_at")
        )
        ordinary = [received_at for _, uses_grant, _, received_at in rows if not uses_grant]
        return Used(
            today=sum(day_start <= received_at < day_end for received_at in ordinary),
            this_round=len(ordinary),
            at_once=sum(state in UNFINISHED for state, *_ in rows),
            extra=sum(uses_grant and team_id == team.pk for _, uses_grant, team_id, _ in rows),
        )

    def allowance(self, team: Team | None, at: datetime, *, with_grants: bool = True) -> Allowance:
        round_, at_once = self.round, self.round.running or self.at_once
        day_start, renews_at = day_around(at, round_.zone)
        used, granted = Used(), 0
        if team and (round_.per_day or round_.per_round or at_once):
            used = self.used(team, day_start, renews_at)
            if with_grants:
                granted = sum(grant.count for grant in Grant.objects.filter(team=team, board=self.board))
        left = _left(round_.per_day, used.today), _left(round_.per_round, used.this_round), _left(at_once, used.at_once)
        return Allowance(round_, *left, max(0, granted - used.extra), renews_at, at_once, deadline_of(team, round_).at)

    def require_room(self, team: Team | None, at: datetime) -> bool:
        """Whether the next submission takes one of the extra ones that an organizer granted."""
        if (left := self.allowance(team, at, with_grants=False)).needs_extra:
            left = self.allowance(team, at)
        left.require_room()
        return left.needs_extra

    def require_pace(self, team: Team, at: datetime) -> None:
        """The site's own limits, over all of a team's tracks."""
        minute = timedelta(minutes=1)
        sent = counted_against(team).filter(received_at__gt=at - minute)
        if (count := sent.count()) < min(MAX_PER_MINUTE, MAX_REJECTED_PER_MINUTE):
            return
        rejected = sent.filter(evaluations__is_current=True, evaluations__state=State.REJECTED).count()
        wait = "in the last minute. Wait a moment."
        if rejected >= MAX_REJECTED_PER_MINUTE:
            raise OverQuota(f"Your team has had {rejected} uploads rejected {wait}", at + minute)
        if count - rejected >= MAX_PER_MINUTE:
            raise OverQuota(f"Your team has sent {MAX_PER_MINUTE} submissions {wait}", at + minute)

    @property
    def days_so_far(self) -> int:
        zone = ZoneInfo(self.round.zone)
        return (timezone.now().astimezone(zone).date() - self.round.opens_at.astimezone(zone).date()).days + 1

    def spending(self, team: Team) -> list[tuple[str, int | None, int]]:
        """For each limit: what it counts, the most that a team could have used by now, and what this one has."""
        most = min(filter(None, [self.round.per_round, (self.round.per_day or 0) * self.days_so_far]), default=None)
        return [("submissions", most, self.used(team, *day_around(timezone.now(), self.round.zone)).this_round)]
