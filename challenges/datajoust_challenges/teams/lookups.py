"""The teams that organizers see, and finding one by what they type."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404

from datajoust.core.errors import quoted, suggestion
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.hosting.models import ENTRY_MODELS, Challenge
from datajoust_challenges.teams.models import Team


def listed_teams(challenge: Challenge) -> QuerySet[Team]:
    """A team that has merged is left out, unless a closed round still shows it."""
    is_shown = Q(merged_into=None)
    for model in ENTRY_MODELS:
        is_shown |= Q(Exists(model.objects.filter(team=OuterRef("pk"))))
    return challenge.teams.filter(is_shown, is_baseline=False, is_trial=False)


def find_team(challenge: Challenge, name: str) -> Team:
    """By its name. A name that differs only in letter case will do, if one team alone has it."""
    teams = {team.name: team for team in challenge.teams.filter(is_baseline=False, is_trial=False)}
    if name in teams:
        return teams[name]
    alike = [team for one, team in teams.items() if one.casefold() == name.strip().casefold()]
    if len(alike) > 1:
        raise Invalid(f"Several teams have a name like {quoted(name)}. Give it exactly.")
    if not alike:
        present = list(listed_teams(challenge).values_list("name", flat=True))
        raise Http404(f"There is no team {quoted(name)}" + (f"; {suggestion(name, present)}" if present else "."))
    return alike[0]
