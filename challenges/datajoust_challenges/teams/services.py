"""Finding and founding teams. Callers that write hold the challenge's lock, or one on the new team's name."""

import unicodedata
from collections.abc import Iterator
from itertools import count
from typing import Any

from allauth.account.models import EmailAddress
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.crypto import salted_hmac

from datajoust_challenges.base.plain_sql import row_where, rows_where
from datajoust_challenges.base.rules import hold
from datajoust_challenges.base.web import Person, Visitor
from datajoust_challenges.hosting.models import ENTRY_MODELS, Challenge
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.teams.models import Admission, Departure, Membership, Team
from datajoust_challenges.teams.signals import quota_inherited

TRIAL_TEAM = "Organizers (trial)"
NAME_RULE = "A team's name is 1 to 60 visible characters."


def team_of(visitor: Visitor, challenge: Challenge) -> Team | None:
    if not visitor.is_authenticated:
        return None
    theirs = "SELECT team_id FROM teams_membership WHERE challenge_id = %s AND user_id = %s"
    return row_where(Team, f"id = ({theirs})", challenge.pk, visitor.pk)


def verified_addresses(person: Person) -> list[str]:
    return [one.email.lower() for one in rows_where(EmailAddress, "user_id = %s AND verified", person.pk)]


def addressed_to(person: Person) -> Q:
    """For a query of admissions that name no user. An address that nobody has verified is nobody's."""
    return Q(used_by=person.pk) | Q(user=None, used_by=None, email__in=verified_addresses(person))


def invitations_of(person: Person, challenge: Challenge) -> QuerySet[Admission]:
    """Those that stand, by link or by address."""
    return challenge.admissions.filter(addressed_to(person)).exclude(state=Admission.State.DECLINED)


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


def has_entries(team: Team) -> bool:
    """Its own, or those that count against it."""
    return any(model.objects.filter(Q(team=team) | Q(heirs=team)).exists() for model in ENTRY_MODELS)


def team_name(typed: str) -> str:
    """As it is stored. Empty where it breaks `NAME_RULE`."""
    name = " ".join(unicodedata.normalize("NFKC", typed).split())
    return name if name.isprintable() and len(name) <= 60 else ""


def set_name(team: Team, name: str) -> None:
    Team.objects.filter(pk=team.pk).update(name=name)
    note_change(team.challenge.boards(), team.pk)  # so that open pages show it


def take_name(challenge: Challenge, name: str, people: Any = (), team: Team | None = None) -> bool:
    """Whether `team`, or a new one, can have this name. A merged team gives it up, and is renamed.

    One that a closed round still shows gives it up only to `people` who include its last member.
    """
    holders = challenge.teams.filter(name__iexact=name).exclude(pk__in=[team.pk] if team else [])
    for holder in holders:
        is_shown = holder.merged_into_id and any(model.objects.filter(team=holder).exists() for model in ENTRY_MODELS)
        if not holder.merged_into_id or (is_shown and holder not in ended_teams(challenge.pk, people)):
            return False
    for holder in holders:
        earlier = _numbered(f"{holder.name[:120]} (earlier)")
        set_name(holder, next(one for one in earlier if not challenge.teams.filter(name__iexact=one).exists()))
    return name.casefold() != TRIAL_TEAM.casefold()


def is_reserved(challenge: Challenge, name: str, roster_name: str = "") -> bool:
    """For one of the roster's teams, other than that of `roster_name`. Organizers know those by these names."""
    return name.casefold() != roster_name.casefold() and challenge.admissions.filter(roster_team__iexact=name).exists()


def free_name(challenge: Challenge, wanted: str, people: Any = (), roster_name: str = "") -> str:
    unreserved = (name for name in _numbered(wanted) if not is_reserved(challenge, name, roster_name))
    return next(name for name in unreserved if take_name(challenge, name, people))


def _numbered(name: str) -> Iterator[str]:
    return (name if n == 1 else f"{name[:140]} {n}" for n in count(1))


def ensure_team(person: Person, challenge: Challenge) -> Team:
    """The person's team. A newcomer gets the one that the roster gives them, or else a team of one."""
    if team := team_of(person, challenge):
        return team
    if Departure.objects.filter(team__challenge=challenge, user=person.pk).exists():
        return seat(person, challenge)
    roster_name = ""
    for admission in invitations_of(person, challenge):
        Admission.objects.filter(pk=admission.pk).update(used_by=person.pk)
        roster_name = roster_name or admission.roster_team
    team = seat(person, challenge, roster_name)
    for earlier in teams_of_deleted_account(person, challenge):
        inherit(team, earlier)
    return team


def seat(person: Person, challenge: Challenge, roster_name: str = "") -> Team:
    """Put someone who has no team into the roster's team of that name if it has room, or else into a new one."""
    team = None
    if roster_name:
        hold(f"founding {roster_name.lower()} in {challenge.pk}")
        made = challenge.teams.filter(roster_name=roster_name, merged_into=None, ban_reason="").order_by("pk")
        team = next((one for one in made if one.memberships.count() < challenge.team_size), None)
    if team is None:
        name = free_name(challenge, roster_name or person.get_username(), [person.pk], roster_name)
        team = Team.objects.create(challenge=challenge, name=name, roster_name=roster_name, founder_id=person.pk)
    Membership.objects.create(team=team, user_id=person.pk, challenge=challenge)
    return team


def trial_team(challenge: Challenge) -> Team:
    return Team.objects.get_or_create(challenge=challenge, is_trial=True, defaults={"name": TRIAL_TEAM})[0]
