"""When a round closes for one team. `Round.ends_at` says when it closes for the last."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from datajoust_challenges.hosting.models import Round, before_deadline
from datajoust_challenges.teams.models import Departure, Membership, Team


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
    if team and round_.closes_at and round_.ends_at != round_.closes_at:
        for extension in round_.extensions.filter(team=team, until__gt=round_.closes_at):
            return Deadline(round_, extension.until)
    return Deadline(round_, round_.closes_at)


def unclosed_for(teams: Iterable[Team], round_path: str = "") -> Q:
    """For a query: the round at this path, such as `board__round__`, has closed for none of these teams."""
    extended = Q()
    for team in teams:
        extended &= Q(**{f"{round_path}pk__in": team.extensions.filter(until__gte=timezone.now()).values("round")})
    return before_deadline(round_path) | extended


def sent_late(entries: QuerySet[Any], round_: Round, time_field: str, team_field: str) -> bool:
    """Whether any of these entries to the round came after its team's deadline."""
    if round_.closes_at is None:
        return False
    allowed = round_.extensions.filter(team=OuterRef(team_field), until__gte=OuterRef(time_field))
    return entries.filter(~Exists(allowed), **{f"{time_field}__gt": round_.closes_at}).exists()


class Member(NamedTuple):
    joined_at: datetime
    team_id: int
    username: str


def members_in(round_: Round) -> list[Member]:
    """Whom each team's result is credited to: its members at its deadline. The latest to join come last."""
    closes = min(round_.closes_at or timezone.now(), timezone.now())
    extended = dict(round_.extensions.filter(until__gt=closes).values_list("team", "until"))
    ours = {"team__challenge": round_.challenge_id}
    periods = (Membership.objects.filter(**ours), Departure.objects.filter(left_at__gt=closes, **ours))
    members = (Member(*row) for rows in periods for row in rows.values_list("joined_at", "team", "user__username"))
    return sorted(one for one in members if one.joined_at <= extended.get(one.team_id, closes))


def usernames_in(round_: Round) -> dict[int, list[str]]:
    """The same, by team."""
    usernames: dict[int, list[str]] = {}
    for member in members_in(round_):
        usernames.setdefault(member.team_id, []).append(member.username)
    return usernames
