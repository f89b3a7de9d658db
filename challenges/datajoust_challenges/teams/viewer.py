"""Who may see which challenge, round and data. `submissions.visibility` says the same of scores."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.functional import cached_property

from datajoust_challenges.base.plain_sql import answer_to
from datajoust_challenges.base.web import Person, Visitor, signed_in
from datajoust_challenges.hosting.models import Challenge, Round
from datajoust_challenges.teams import admission
from datajoust_challenges.teams.deadlines import Deadline, deadline_of
from datajoust_challenges.teams.models import Admission, Membership, Team
from datajoust_challenges.teams.services import ended_teams, team_of

# Features add the roles that they give, each a model with `challenge` and `user`. Its holder sees the challenge.
ROLES: dict[str, Any] = {}


@dataclass
class Viewer:
    """A visitor's standing in one challenge."""

    visitor: Visitor
    challenge: Challenge
    wants_preview: bool = False

    @property
    def person(self) -> Person:
        return signed_in(self.visitor)

    @cached_property
    def _ties(self) -> set[str]:
        """Every page asks about all of these, so one query answers."""
        if not self.visitor.is_authenticated:
            return set()
        tables = {name: model._meta.db_table for name, model in ROLES.items()}
        tables["organizer"] = "hosting_challenge_organizers"
        ties = [
            f"SELECT '{name}' FROM {table} WHERE challenge_id = %s AND user_id = %s" for name, table in tables.items()
        ]
        query = " UNION ".join([*ties, "SELECT 'has_left_a_team' FROM teams_departure WHERE user_id = %s"])
        found = answer_to(query, *[self.challenge.pk, self.visitor.pk] * len(ties), self.visitor.pk)
        return {name for (name,) in found}

    @cached_property
    def organizes(self) -> bool:
        return "organizer" in self._ties

    @property
    def roles(self) -> set[str]:
        return self._ties.intersection(ROLES)

    @property
    def is_previewing(self) -> bool:
        return self.wants_preview and self.organizes

    @property
    def is_organizer(self) -> bool:
        """Whether they see what only organizers see. While previewing, they do not."""
        return self.organizes and not self.wants_preview

    @cached_property
    def team(self) -> Team | None:
        if self.organizes:
            return self.challenge.teams.filter(is_trial=True).first()
        return team_of(self.visitor, self.challenge)

    @cached_property
    def teams(self) -> list[Team]:
        """Their team, and any earlier one that ended when they joined another."""
        if self.team is None:
            return []
        earlier = ended_teams(self.challenge.pk, [self.person.pk]) if "has_left_a_team" in self._ties else ()
        return [self.team, *earlier]

    def deadline(self, round_: Round) -> Deadline:
        return deadline_of(self.team if round_.extended_to else None, round_)

    def team_among(self, team_ids: Container[int]) -> int | None:
        """Theirs on a board. Where they merged after its round had closed, that is the earlier team."""
        return next((team.pk for team in [*self.teams[1:], *self.teams[:1]] if team.pk in team_ids), None)

    @cached_property
    def obstacle(self) -> admission.Obstacle | None:
        return None if self.organizes else admission.obstacle_with(self.team, self.person, self.challenge)

    @property
    def may_see_challenge(self) -> bool:
        if self.challenge.state in (Challenge.State.PUBLIC, Challenge.State.UNLISTED) or self.organizes:
            return True
        if self.challenge.state == Challenge.State.DRAFT or not self.visitor.is_authenticated:
            return False
        if self.team or self.roles:
            return True
        return admission.admission_of(self.person, self.challenge)[1]

    @cached_property
    def may_take_data(self) -> bool:
        """Terms and entry rules guard the files too, and baselines' submissions, which quote them."""
        if self.visitor.is_authenticated:
            return self.obstacle is None
        return self.may_see_challenge and not self.challenge.has_entry_rules()

    def may_see_round(self, round_: Round) -> bool:
        return self.may_see_challenge and (round_.has_opened or self.is_organizer)


def listed_challenges(visitor: Visitor) -> QuerySet[Challenge]:
    """The public ones that are not archived, and the visitor's own."""
    listed = Q(state=Challenge.State.PUBLIC, is_archived=False)
    if isinstance(visitor, Person):
        admitted = admission.admissions_of(visitor).filter(Q(state=Admission.State.ADMITTED) | Q(is_invited=True))
        theirs = Q(pk__in=admitted.values("challenge"))
        for model in (Membership, *ROLES.values()):
            theirs |= Q(pk__in=model.objects.filter(user=visitor.pk).values("challenge"))
        listed |= Q(pk__in=Challenge.objects.filter(organizers=visitor.pk)) | (theirs & ~Q(state=Challenge.State.DRAFT))
    return Challenge.objects.filter(listed).order_by("created_at", "pk")
