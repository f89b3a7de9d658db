from itertools import count

from django.contrib.auth import get_user_model

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.models import Membership, Team
from datajoust_challenges.web import Visitor


def team_of(visitor: Visitor, challenge: Challenge) -> Team | None:
    if not visitor.is_authenticated:
        return None
    return Team.objects.filter(challenge=challenge, memberships__user=visitor.pk).first()


def ensure_team(user: Visitor, challenge: Challenge) -> Team:
    """The user's team, made as a team of one if they have none. Call it inside a transaction."""
    assert user.pk is not None
    # The lock makes a person's simultaneous first submissions agree on one team.
    get_user_model().objects.select_for_update().get(pk=user.pk)
    if team := team_of(user, challenge):
        return team
    names = (user.get_username() if n == 1 else f"{user.get_username()[:140]} {n}" for n in count(1))
    name = next(name for name in names if not challenge.teams.filter(name=name, is_baseline=False).exists())
    team = Team.objects.create(challenge=challenge, name=name)
    Membership.objects.create(team=team, user_id=user.pk, challenge=challenge)
    return team
