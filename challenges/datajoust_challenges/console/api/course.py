"""Invitations, the roster, extensions and the gradebook."""

from typing import Annotated, Literal

from django.http import HttpRequest
from ninja import Query
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust.client.records import course
from datajoust.folder.moments import parse_moment
from datajoust_challenges.api.routes import SLUG, Confirmed, Id, Line, Name, Paging, checked
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.base.web import site_address
from datajoust_challenges.console.gradebook import gradebook
from datajoust_challenges.console.views.people import InviteForm
from datajoust_challenges.hosting.lookups import find_round
from datajoust_challenges.teams import admission, extensions, invitations, rosters
from datajoust_challenges.teams.context import BoardQuery, organizer_for
from datajoust_challenges.teams.lookups import find_team
from datajoust_challenges.teams.models import Extension
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Courses")
Short = Annotated[Line, Field(max_length=254)]


class Names(BaseModel):
    names: list[str] = Field(description="Usernames or e-mail addresses.")


class OneInvitee(Confirmed):
    who: Short = Field(description="An address, an id of the roster, or a username.")


class RosterRequest(BaseModel):
    text: str = Field(description="The file's content.")
    file_name: Short = Field("roster", description="For messages.")
    replace: bool = Field(False, description="Also remove those who are not in the file.")
    with_teams: bool = True
    dry_run: bool = Field(False, description="Only say what would change.")


class TeamInRound(Confirmed):
    team: Short
    round: str | None = Field(None, pattern=SLUG, description="Default: the current round.")


class ExtensionRequest(TeamInRound):
    until: Short = Field(description="In the round's zone, unless it names one. A bare date is the end of that day.")
    reason: Annotated[Line, Field(max_length=2000)] = ""


class GradebookQuery(BoardQuery):
    split: Literal["public", "private"] | None = Field(None, description="Default: private once the round has closed.")


@router.route("GET", "/challenges/{challenge}/invitees")
def list_invitees(request: HttpRequest, challenge: Name) -> course.Invitees:
    """The roster and everyone else who is invited, with the personal links that are still unused."""
    found = organizer_for(request, challenge).challenge
    last_import = found.roster_imports.order_by("pk").values_list("pk", flat=True).last()
    return course.Invitees(people=invitations.invitees(found, site_address(request)), last_import=last_import)


@router.for_organizers("POST", "/invitees")
def invite_participants(viewer: Viewer, body: Names) -> None:
    names = checked(InviteForm({"names": "\n".join(body.names)}))["names"]
    invitations.invite(viewer.person, viewer.challenge, names)


@router.route("POST", "/challenges/{challenge}/invitees/replace-link")
def replace_personal_link(request: HttpRequest, challenge: Name, body: OneInvitee) -> course.NewLink:
    viewer = organizer_for(request, challenge)
    found = invitations.find_invited(viewer.challenge, body.who)
    invitations.replace_link(viewer.person, found, body.confirmed)
    return course.NewLink(link=site_address(request) + invitations.link_path(found))


@router.for_organizers("POST", "/invitees/withdraw")
def withdraw_invitation(viewer: Viewer, body: OneInvitee) -> None:
    if (found := invitations.find_invited(viewer.challenge, body.who)).state != found.State.DECLINED:
        admission.decide(viewer.person, found, admit=False)


@router.for_organizers("POST", "/roster")
def import_roster(viewer: Viewer, body: RosterRequest) -> course.RosterChanges:
    """If any line is bad, nothing changes, and the error's `problems` name every such line."""
    return rosters.import_roster(viewer.person, viewer.challenge, **body.model_dump())


@router.for_organizers("POST", "/roster/imports/{roster_id}/take-back")
def take_back_import(viewer: Viewer, roster_id: Id, body: Confirmed) -> None:
    rosters.take_back_import(viewer.person, viewer.challenge, roster_id, body.confirmed)


@router.for_organizers("GET", "/extensions")
def list_extensions(viewer: Viewer, paging: Query[Paging]) -> records.Page[course.ExtensionInfo]:
    given = Extension.objects.filter(round__challenge=viewer.challenge).select_related("team", "round")
    return paging.page(
        given, lambda one: course.ExtensionInfo(team=one.team.name, round=one.round.name, until=one.until)
    )


@router.for_organizers("POST", "/extensions")
def extend_deadline(viewer: Viewer, body: ExtensionRequest) -> None:
    team, round_ = find_team(viewer.challenge, body.team), find_round(viewer.challenge, body.round)
    try:
        until = parse_moment(body.until, round_.zone, is_end=True)
    except ValueError as error:
        raise Invalid(f"until: {error}.") from None
    extensions.extend(viewer.person, team, round_, until, body.reason, body.confirmed)


@router.for_organizers("POST", "/extensions/take-back")
def take_back_extension(viewer: Viewer, body: TeamInRound) -> None:
    """One that the team has already used ends now, and what it let in stays."""
    team, round_ = find_team(viewer.challenge, body.team), find_round(viewer.challenge, body.round)
    extensions.take_back(viewer.person, team, round_, body.confirmed)


@router.for_organizers("GET", "/gradebook")
def get_gradebook(viewer: Viewer, query: Query[GradebookQuery]) -> course.Gradebook:
    book = gradebook(viewer, board := query.board(viewer), query.split)
    record(viewer.person, viewer.challenge, Action.EXPORTED, f"the {book.split} gradebook of {board}")
    return book
