"""Finding and founding teams. Callers that write hold the challenge's lock."""

from itertools import count

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.models import Membership, Team
from datajoust_challenges.web import Person, Visitor

TRIAL_TEAM = "Organizers (trial)"


def team_of(visitor: Visitor, challenge: Challenge) -> Team | None:
    if not visitor.is_authenticated:
        return None
    return Team.objects.filter(challenge=challenge, memberships__user=visitor.pk).first()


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
    team = Team.objects.create(
        challenge=challenge, name=free_name(challenge, person.get_username()), founder_id=person.pk
    )
    Membership.objects.create(team=team, user_id=person.pk, challenge=challenge)
    return team


def trial_team(challenge: Challenge) -> Team:
    return Team.objects.get_or_create(challenge=challenge, is_trial=True, defaults={"name": TRIAL_TEAM})[0]
