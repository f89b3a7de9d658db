"""When a round closes for one team. `Round.ends_at` says when it closes for the last."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from datajoust_challenges.hosting.models import Round, before_deadline
from datajoust_challenges.teams.models import Extension, Team


@dataclass(frozen=True)
class Deadline:
    round: Round
    at: datetime | None  # None where the round has no end

    @property
    def is_extended(self) -> bool:
        return self.at != self.round.closes_at

    @property
    def has_passed(self) -> bool:
        return self.at is not None and self.at < timezone.now()

    @property
    def is_open(self) -> bool:
        return self.round.has_opened and not self.has_passed


def deadline_of(team: Team | None, round_: Round) -> Deadline:
    """It costs a query only in a round that has extensions."""
    if team and round_.ends_at != round_.closes_at:
        for extension in round_.extensions.filter(team=team, until__gt=round_.closes_at):
            return Deadline(round_, extension.until)
    return Deadline(round_, round_.closes_at)


def unclosed_for(team: Team, round_path: str = "") -> Q:
    """For a query: the round at this path, such as `board__round__`, has not closed for this team."""
    extended = team.extensions.filter(until__gte=timezone.now()).values("round")
    return before_deadline(round_path) | Q(**{f"{round_path}pk__in": extended})


def after_deadline(round_: Round, time_field: str, team_field: str) -> Q:
    """For a query of a round's entries: they came after their team's deadline. The round must have one."""
    allowed = Extension.objects.filter(round=round_, team=OuterRef(team_field), until__gte=OuterRef(time_field))
    return Q(~Exists(allowed), **{f"{time_field}__gt": round_.closes_at})
