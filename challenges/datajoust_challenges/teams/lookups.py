"""Finding a team by what an organizer types."""

from django.http import Http404

from datajoust.core.errors import quoted, suggestion
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.models import Team


def find_team(challenge: Challenge, name: str) -> Team:
    """By its name. A name that differs only in letter case will do, if one team alone has it."""
    teams = {team.name: team for team in challenge.teams.filter(is_baseline=False, is_trial=False)}
    if name in teams:
        return teams[name]
    alike = [team for one, team in teams.items() if one.casefold() == name.strip().casefold()]
    if len(alike) > 1:
        raise Invalid(f"Several teams have a name like {quoted(name)}. Give it exactly.")
    if not alike:
        raise Http404(f"There is no team {quoted(name)}" + (f"; {suggestion(name, teams)}" if teams else "."))
    return alike[0]
