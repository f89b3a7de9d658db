from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Query
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust.client.records import course
from datajoust_challenges.api.routes import Id, Line, Name, Router, person_of
from datajoust_challenges.hosting.services import find_person
from datajoust_challenges.teams import admission, members
from datajoust_challenges.teams import invitations as links
from datajoust_challenges.teams.context import viewer_for

router = Router("Joining and teams")


class JoinRequest(BaseModel):
    accept_terms: int | None = Field(None, description="The version of the terms that you accept.")


class TeamRequest(BaseModel):
    name: Annotated[Line, Field(min_length=1, max_length=60)]


class Unpicking(BaseModel):
    unpick: list[int] = Field([], max_length=200, description="The ids of your own final picks that you give up.")


class InvitationRequest(BaseModel):
    username: Annotated[Line, Field(min_length=1, max_length=150)]


@router.route("GET", "/challenges/{challenge}/participation")
def get_participation(request: HttpRequest, challenge: Name) -> records.Participation:
    viewer = viewer_for(request, challenge)
    team, obstacle = viewer.team, viewer.obstacle
    invitations = members.invitations_of(viewer.person, team, viewer.challenge)
    standing: Any = "waiting" if obstacle is admission.Obstacle.WAITING else "joined" if team else "not-joined"
    return records.Participation(
        state="organizer" if viewer.organizes else standing,
        obstacle=obstacle.value if obstacle else None,
        team=team.name if team else None,
        members=list(team.memberships.values_list("user__username", flat=True)) if team else [],
        invitations=[
            records.TeamInvitation(id=one.pk, team=one.team.name, username=one.user.username) for one in invitations
        ],
    )


@router.route("POST", "/challenges/{challenge}/join")
def join(request: HttpRequest, challenge: Name, body: JoinRequest) -> records.Participation:
    """Take part, ask to, or accept new terms. An organizer needs no joining, and makes unranked trials."""
    if not (viewer := viewer_for(request, challenge)).organizes:
        admission.join(viewer.person, viewer.challenge, body.accept_terms)
    return get_participation(request, challenge)


@router.route("POST", "/invitations/{key}")
def use_personal_link(request: HttpRequest, key: Name) -> course.UsedLink:
    """Make an organizer's invitation your own, by the last part of its link. Then join the challenge."""
    challenge = links.use_link(person_of(request), key)
    return course.UsedLink(challenge=challenge.name, is_draft=challenge.state == challenge.State.DRAFT)


@router.route("PATCH", "/challenges/{challenge}/team")
def rename_team(request: HttpRequest, challenge: Name, body: TeamRequest) -> records.Participation:
    viewer = viewer_for(request, challenge)
    members.rename(viewer.person, viewer.challenge, body.name)
    return get_participation(request, challenge)


@router.route("POST", "/challenges/{challenge}/team/leave")
def leave_team(request: HttpRequest, challenge: Name) -> records.Participation:
    viewer = viewer_for(request, challenge)
    members.leave(viewer.person, viewer.challenge)
    return get_participation(request, challenge)


@router.route("POST", "/challenges/{challenge}/invitations")
def invite_to_team(request: HttpRequest, challenge: Name, body: InvitationRequest) -> records.Participation:
    viewer = viewer_for(request, challenge)
    members.invite(viewer.person, viewer.challenge, find_person(body.username))
    return get_participation(request, challenge)


@router.route("POST", "/challenges/{challenge}/invitations/{invitation_id}/{answer}")
def answer_invitation(
    request: HttpRequest, challenge: Name, invitation_id: Id, answer: Literal["accept", "drop"], query: Query[Unpicking]
) -> records.Participation:
    """`drop` declines an invitation to you, or withdraws one from your team.

    Where both teams together have too many final picks, `accept` is refused until `unpick` makes room.
    """
    viewer = viewer_for(request, challenge)
    if answer == "accept":
        members.accept(viewer.person, viewer.challenge, invitation_id, query.unpick)
    else:
        members.drop_invitation(viewer.person, viewer.challenge, invitation_id)
    return get_participation(request, challenge)
