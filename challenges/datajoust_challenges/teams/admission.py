"""Who may take part in a challenge."""

from collections.abc import Iterable
from enum import Enum
from itertools import product
from typing import Any

from allauth.account.models import EmailAddress
from django.db.models import Q, QuerySet
from django.urls import reverse

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.plain_sql import row_where
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.signals import note_change, reinstated
from datajoust_challenges.mail.notices import leave_notice
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.teams.models import Acceptance, Admission, Team
from datajoust_challenges.teams.services import (
    addressed_to,
    ended_teams,
    ensure_team,
    team_of,
    teams_of_deleted_account,
    verified_addresses,
)

_HOW_TO_STOP = "To stop that, remove them from any team that they share, and ban their own."


class Obstacle(Enum):
    ORGANIZER = "Organizers see the hidden data, so they cannot compete."
    NOT_INVITED = "This challenge is not open to you."
    DECLINED = "The organizers have not admitted you to this challenge."
    BANNED = "Your team is banned from this challenge."
    DOMAIN = "This challenge needs a verified e-mail address at one of its allowed domains."
    TERMS = "Accept the challenge's current terms first."
    UNASKED = "The organizers approve each participant. Ask to join first."
    WAITING = "Your request to join is waiting for the organizers."


class Barred(NotAccepted):
    def __init__(self, obstacle: Obstacle, message: str = "") -> None:
        super().__init__(message or obstacle.value)
        self.obstacle = obstacle
        self.status, self.code = 403, obstacle.name.lower().replace("_", "-")


def admissions_of(person: Person) -> QuerySet[Admission]:
    return Admission.objects.filter(Q(user=person.pk) | addressed_to(person))


def admission_of(person: Person, challenge: Challenge) -> tuple[str | None, bool]:
    """Its state, and whether they are invited or admitted. A word on the person outranks one on their address."""
    if not row_where(Admission, "challenge_id = %s", challenge.pk):  # as in most public challenges
        return None, False
    found = own = challenge.admissions.filter(user=person.pk).first()
    if own is None or (own.state == Admission.State.WAITING and not own.is_invited):
        by_address = challenge.admissions.filter(addressed_to(person))
        found = max(by_address, key=lambda one: one.pk, default=own)
    if found is None:
        return None, False
    state = own.state if own and found.state == Admission.State.INVITED else found.state
    return state, found.is_invited or state == Admission.State.ADMITTED


def approves_invited(challenge: Challenge) -> bool:
    """Elsewhere an invitation is the approval. Here everyone has one, and approval would otherwise stop nobody."""
    return challenge.needs_approval and challenge.state == Challenge.State.INVITATION


def obstacle(person: Person, challenge: Challenge) -> Obstacle | None:
    """What keeps this person from the data and from submitting. Tighter entry rules do not eject a participant."""
    if challenge.is_organized_by(person):
        return Obstacle.ORGANIZER
    return obstacle_with(team_of(person, challenge), person, challenge)


def obstacle_with(team: Team | None, person: Person, challenge: Challenge) -> Obstacle | None:
    """The same, for someone who is known to be no organizer, and whose team has been looked for."""
    state, is_welcome = (Admission.State.ADMITTED, True) if team else admission_of(person, challenge)
    if challenge.state == Challenge.State.DRAFT or (challenge.state == Challenge.State.INVITATION and not is_welcome):
        return Obstacle.NOT_INVITED
    theirs = [team] if team else teams_of_deleted_account(person, challenge)
    if any(one.ban_reason for one in theirs):
        return Obstacle.BANNED
    if state == Admission.State.DECLINED:
        return Obstacle.DECLINED
    if not is_welcome and challenge.email_domains and not _has_address_at(person, challenge.email_domains):
        return Obstacle.DOMAIN
    if (terms := challenge.current_terms()) and not Acceptance.objects.filter(terms=terms, user=person.pk).exists():
        return Obstacle.TERMS
    is_approved = state == Admission.State.ADMITTED or (is_welcome and not approves_invited(challenge))
    if challenge.needs_approval and not is_approved:
        return Obstacle.WAITING if state == Admission.State.WAITING else Obstacle.UNASKED
    return None


def _has_address_at(person: Person, domains: Iterable[str]) -> bool:
    endings = tuple(f"{mark}{domain}" for domain in domains for mark in "@.")
    return any(address.endswith(endings) for address in verified_addresses(person))


def require_no_obstacle(person: Person, challenge: Challenge) -> None:
    if found := obstacle(person, challenge):
        raise Barred(found)


def join(person: Person, challenge: Challenge, accepted_terms: int | None = None) -> Team | None:
    """Their team, or None while they wait for approval. `accepted_terms` is the version that they were shown."""
    with locked(challenge):
        challenge.require_unarchived()
        if obstacle(person, challenge) is Obstacle.TERMS and (terms := challenge.current_terms()):
            if accepted_terms != terms.number:
                raise Barred(Obstacle.TERMS, f"Read and accept version {terms.number} of the terms to take part.")
            Acceptance.objects.create(terms=terms, user_id=person.pk)
            record(person, challenge, Action.TERMS_ACCEPTED, terms)
        if obstacle(person, challenge) is Obstacle.UNASKED:
            waiting = {"state": Admission.State.WAITING}
            Admission.objects.update_or_create(challenge=challenge, user_id=person.pk, defaults=waiting)
            organizers = addresses_of(challenge.organizers.values_list("pk", flat=True))
            path = reverse("console-people", args=[challenge.name])
            write_to(organizers, challenge, "A request to join", f"{person} asks to take part.", path)
        if obstacle(person, challenge) is Obstacle.WAITING:
            return None
        require_no_obstacle(person, challenge)
        return ensure_team(person, challenge)


def decide(by: Person, admission: Admission, *, admit: bool) -> None:
    """Declining also withdraws an invitation, and ends its link."""
    with organizing(by, challenge := admission.challenge):
        admission.refresh_from_db()
        wanted = Admission.State.ADMITTED if admit else Admission.State.DECLINED
        if admission.state == wanted:
            raise NotAccepted(f"{admission} is {wanted} already.")
        person = holder_of(admission)
        if not admit and person and team_of(person, challenge):
            raise NotAccepted(f"{admission} already takes part. {_HOW_TO_STOP}")
        before = admission.state
        admission.state, admission.is_invited = wanted, False
        admission.link_number += not admit
        admission.save()
        record(by, challenge, Action.ADMITTED if admit else Action.DECLINED, **named_in_log(admission))
        if person and before == Admission.State.WAITING and not obstacle(person, challenge):
            ensure_team(person, challenge)
        if person and (admit or before != Admission.State.INVITED):
            answer = f"Your request to join was {'approved' if admit else 'declined'}"
            if before != Admission.State.WAITING:
                answer = "You are admitted" if admit else "You are no longer admitted"
            write_to(addresses_of([person.pk]), challenge, answer, f"{answer}.")
            leave_notice([person.pk], challenge, f"{answer}.")


def holder_of(admission: Admission) -> Person | None:
    """The account that it is about, if there is one yet."""
    verified = EmailAddress.objects.filter(email=admission.email, verified=True)
    return admission.user or admission.used_by or next((one.user for one in verified), None)


def named_in_log(admission: Admission) -> dict[str, Any]:
    return {"person": admission.user} if admission.user else {"subject": admission}


def set_ban(by: Person, team: Team, reason: str, *, banned: bool) -> None:
    """A banned team cannot submit or change, and leaves every board. Nothing is deleted."""
    with organizing(by, team.challenge):
        if not reason.strip():
            raise NotAccepted("Give a reason.")
        team.refresh_from_db()
        if banned == bool(team.ban_reason):
            raise NotAccepted(f"{team} is {'banned already' if banned else 'not banned'}.")
        # With it go its members' earlier teams, but for those that have a ban of their own.
        people = set(team.memberships.values_list("user", flat=True))
        ban = team.challenge.events.filter(action=Action.BANNED, team=team).order_by("pk").last()
        if ban and not banned:  # Some may have gone since, and only they were banned with it.
            people |= set(team.departures.filter(left_at__gte=ban.at).values_list("user", flat=True))
        earlier = ended_teams(team.challenge_id, people).filter(ban_reason=team.ban_reason)
        teams = [team.pk, *earlier.values_list("pk", flat=True)]
        note_change(team.challenge.boards(), *teams)
        Team.objects.filter(pk__in=teams).update(ban_reason=reason if banned else "")
        if not banned:
            for board, one in product(team.challenge.boards(), Team.objects.filter(pk__in=teams)):
                reinstated.send(Team, board=board, team=one, submission_id=None)
        team.challenge.carry_again()
        record(by, team.challenge, Action.BANNED if banned else Action.UNBANNED, team=team, reason=reason)
        subject = f"Your team {'is banned' if banned else 'is no longer banned'}"
        write_to(addresses_of(team.memberships.values_list("user", flat=True)), team.challenge, subject, reason)
