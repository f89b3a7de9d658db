"""Finding and founding teams. Callers that write hold the challenge's lock, or one on the new team's name."""

from datetime import datetime
from itertools import count
from typing import Any

from allauth.account.models import EmailAddress
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.crypto import salted_hmac

from datajoust_challenges.base.web import Person, Visitor
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.models import Departure, Membership, Team
from datajoust_challenges.teams.signals import quota_inherited

TRIAL_TEAM = "Organizers (trial)"


def team_of(visitor: Visitor, challenge: Challenge) -> Team | None:
    if not visitor.is_authenticated:
        return None
    return Team.objects.filter(challenge=challenge, memberships__user=visitor.pk).first()


def verified_addresses(person: Person) -> list[str]:
    verified = EmailAddress.objects.filter(user=person.pk, verified=True)
    return [address.lower() for address in verified.values_list("email", flat=True)]


def address_digests(person: Person) -> list[str]:
    return [salted_hmac("trace", address, algorithm="sha256").hexdigest() for address in verified_addresses(person)]


def teams_of_deleted_account(person: Person, challenge: Challenge) -> QuerySet[Team]:
    digests = address_digests(person)
    return Team.objects.filter(challenge=challenge, traces__digest__in=digests) if digests else Team.objects.none()


def inherit(heir: Team, team: Team) -> None:
    quota_inherited.send(Team, heir=heir, team=team)


def end_membership(team: Team, person: Person) -> None:
    for membership in team.memberships.filter(user=person.pk):
        Departure.objects.create(team=team, user_id=person.pk, joined_at=membership.joined_at)
        membership.delete()


def mergers() -> QuerySet[Departure]:
    """Each ended a team: its last member joined another. Whoever left before them has no claim to it."""
    later = Departure.objects.filter(team=OuterRef("team"), pk__gt=OuterRef("pk"))
    return Departure.objects.filter(~Exists(later), team__merged_into__isnull=False)


def ended_teams(challenge_id: int, user_ids: Any) -> QuerySet[Team]:
    """Those that these people merged into others. They still hold those people's entries to closed rounds."""
    theirs = mergers().filter(user__in=user_ids).values("team")
    return Team.objects.filter(challenge=challenge_id, pk__in=theirs).order_by("pk")


def members_at(challenge: Challenge, moment: datetime) -> dict[int, list[str]]:
    """Usernames by team."""
    members: dict[int, list[str]] = {}
    then = {"team__challenge": challenge, "joined_at__lte": moment}
    for rows in (Membership.objects.filter(**then), Departure.objects.filter(left_at__gt=moment, **then)):
        for team_id, name in rows.values_list("team", "user__username"):
            members.setdefault(team_id, []).append(name)
    return members


def is_name_taken(challenge: Challenge, name: str, by_other_than: Team | None = None) -> bool:
    others = challenge.teams.exclude(pk=by_other_than.pk) if by_other_than else challenge.teams.all()
    return name.casefold() == TRIAL_TEAM.casefold() or others.filter(name__iexact=name).exists()


def free_name(challenge: Challenge, wanted: str) -> str:
    names = (wanted if n == 1 else f"{wanted[:140]} {n}" for n in count(1))
    return next(name for name in names if not is_name_taken(challenge, name))


def ensure_team(person: Person, challenge: Challenge) -> Team:
    """The person's team, made as a team of one if they have none."""
    if team := team_of(person, challenge):
        return team
    name = free_name(challenge, person.get_username())
    team = Team.objects.create(challenge=challenge, name=name, founder_id=person.pk)
    Membership.objects.create(team=team, user_id=person.pk, challenge=challenge)
    for earlier in teams_of_deleted_account(person, challenge):
        if not Departure.objects.filter(team__challenge=challenge, user=person.pk).exists():  # Only their first team.
            inherit(team, earlier)
    return team


def trial_team(challenge: Challenge) -> Team:
    return Team.objects.get_or_create(challenge=challenge, is_trial=True, defaults={"name": TRIAL_TEAM})[0]
