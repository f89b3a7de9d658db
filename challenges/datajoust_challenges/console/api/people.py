from typing import Any

from django.db.models import Q, Sum
from django.http import Http404, HttpRequest
from ninja import Query
from pydantic import BaseModel, Field

from datajoust.client.records import Page
from datajoust.client.records.console import AdmissionInfo, GrantInfo, TeamInfo
from datajoust.core.errors import quoted
from datajoust_challenges.api.routes import Line, Paging, checked
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.console.views.people import BanForm, GrantForm
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.services import find_person
from datajoust_challenges.repeats.api import HEADER
from datajoust_challenges.submissions.models import Grant
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.teams import admission, members, organizers
from datajoust_challenges.teams.context import BoardQuery
from datajoust_challenges.teams.lookups import find_team, listed_teams
from datajoust_challenges.teams.models import Admission, Team
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("People")


class AdmissionRequest(BaseModel):
    name: Line = Field(description="A username, or an invited address.")
    admitted: bool


class OrganizerRequest(BaseModel):
    username: Line
    organizes: bool


class TeamChange(BaseModel):
    team: Line = Field(description="Its name.")


class BanRequest(TeamChange):
    banned: bool
    reason: str


class RenamingRequest(TeamChange):
    name: Line


class MemberRequest(TeamChange):
    username: Line


class GrantRequest(TeamChange):
    count: int
    reason: str = ""


@router.for_organizers("GET", "/admissions")
def list_admissions(viewer: Viewer, paging: Query[Paging]) -> Page[AdmissionInfo]:
    """Who is invited, waits for approval, or has been admitted or declined."""

    def described(one: Admission) -> AdmissionInfo:
        is_unclaimed = one.state == Admission.State.ADMITTED and not admission.holder_of(one)  # and so admits nobody
        state = Admission.State.INVITED if is_unclaimed else one.state
        return AdmissionInfo(name=str(one), state=state, created_at=one.created_at)

    return paging.page(viewer.challenge.admissions.select_related("user").order_by("pk"), described)


@router.for_organizers("PUT", "/admissions")
def decide_admission(viewer: Viewer, body: AdmissionRequest) -> None:
    name, wanted = body.name.strip(), Admission.State.ADMITTED if body.admitted else Admission.State.DECLINED
    with locked(viewer.challenge):
        named = Q(user__username__iexact=name) | (Q(email__iexact=name) & ~Q(email=""))
        if (found := viewer.challenge.admissions.filter(named).order_by("pk").last()) is None:
            raise Http404(f"{quoted(name)} has neither asked to join nor been invited.")
        if found.state != wanted:
            admission.decide(viewer.person, found, admit=body.admitted)


@router.for_organizers("GET", "/organizers")
def list_organizers(viewer: Viewer, paging: Query[Paging]) -> Page[str]:
    return paging.page(viewer.challenge.organizers.order_by("username"), str)


@router.for_organizers("PUT", "/organizers")
def set_organizer(viewer: Viewer, body: OrganizerRequest) -> None:
    if body.organizes:
        organizers.add_organizer(viewer.person, viewer.challenge, find_person(body.username))
    else:  # Their account may have been switched off.
        found = viewer.challenge.organizers.filter(username__iexact=body.username.strip()).first()
        organizers.remove_organizer(viewer.person, viewer.challenge, found or find_person(body.username))


@router.for_organizers("GET", "/teams")
def list_teams(viewer: Viewer, paging: Query[Paging]) -> Page[TeamInfo]:
    def described(team: Team) -> TeamInfo:
        names = [str(one.user) for one in team.memberships.all()]
        return TeamInfo(name=team.name, members=names, ban_reason=team.ban_reason)

    teams = listed_teams(viewer.challenge)
    return paging.page(teams.prefetch_related("memberships__user").order_by("name"), described)


@router.for_organizers("PUT", "/teams/ban")
def set_ban(viewer: Viewer, body: BanRequest) -> None:
    """The team is shown the reason."""
    reason = checked(BanForm({"ban_reason": body.reason}, viewer.challenge, dict))["ban_reason"]
    with locked(viewer.challenge):
        if (team := find_team(viewer.challenge, body.team)).ban_reason != (reason if body.banned else ""):
            admission.set_ban(viewer.person, team, reason, banned=body.banned)


@router.for_organizers("POST", "/teams/rename")
def rename_any_team(viewer: Viewer, body: RenamingRequest) -> None:
    members.rename_as_organizer(viewer.person, find_team(viewer.challenge, body.team), body.name)


@router.for_organizers("POST", "/teams/remove-member")
def remove_member(viewer: Viewer, body: MemberRequest) -> None:
    """They go on as a team of one."""
    members.remove_member(viewer.person, find_team(viewer.challenge, body.team), find_person(body.username))


@router.for_organizers("GET", "/grants")
def list_grants(viewer: Viewer, paging: Query[Paging]) -> Page[GrantInfo]:
    """One row for each team and board."""
    boards = viewer.challenge.boards().select_related("round", "track", "version").in_bulk()

    def described(row: tuple[int, int, int]) -> GrantInfo:
        team, board = Team.objects.get(pk=row[0]), boards[row[1]]
        place = {"team": team.name, "round": board.round.name, "track": board.track.name}
        return GrantInfo(**place, granted=row[2], unused=decisions.unused_grants(team, board))

    totals = Grant.objects.filter(board__in=boards).values_list("team", "board").annotate(Sum("count"))
    return paging.page(totals.order_by("team", "board"), described)


@router.for_organizers("POST", "/grants")
def grant(viewer: Viewer, request: HttpRequest, query: Query[BoardQuery], body: GrantRequest) -> None:
    """Give a team extra submissions. It needs an `Idempotency-Key`."""
    team, values = _grant_values(viewer, request, query, body)
    decisions.grant(viewer.person, team, **values)


@router.for_organizers("POST", "/grants/take-back")
def take_back_grant(viewer: Viewer, request: HttpRequest, query: Query[BoardQuery], body: GrantRequest) -> None:
    """Of those that the team has not used. It needs an `Idempotency-Key`."""
    team, values = _grant_values(viewer, request, query, body)
    decisions.take_back_grant(viewer.person, team, **values)


def _grant_values(
    viewer: Viewer, request: HttpRequest, query: BoardQuery, body: GrantRequest
) -> tuple[Team, dict[str, Any]]:
    if not request.headers.get(HEADER):
        raise Invalid(f"Send an {HEADER} header, so that a retry cannot count twice.")
    form = GrantForm(body.model_dump() | {"board": query.board(viewer).pk}, viewer.challenge.boards())
    return find_team(viewer.challenge, body.team), checked(form)
