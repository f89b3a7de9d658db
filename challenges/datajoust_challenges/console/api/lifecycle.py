from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust_challenges.api.routes import Confirmed, Line, Name, checked, person_of
from datajoust_challenges.console import publications
from datajoust_challenges.console.views.folders import TemplateForm
from datajoust_challenges.console.views.lifecycle import RenameForm
from datajoust_challenges.hosting import lifecycle
from datajoust_challenges.hosting.services import has_organizer_role
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Creating, renaming, archiving and deleting")


class TemplateRequest(BaseModel):
    benchmark: Line
    title: Line = Field("", description="Default: its name.")


class NewName(BaseModel):
    name: Line


class Archiving(Confirmed):
    archived: bool


# Making the example is too slow for one transaction, and a second call finds the name taken.
@router.route("POST", "/challenges/{challenge}/from-template", knows_repeats=True)
def create_from_template(request: HttpRequest, challenge: Name, body: TemplateRequest) -> records.Outcome:
    """A draft with this name: a small working challenge of the benchmark."""
    if not has_organizer_role(by := person_of(request)):
        raise PermissionDenied("Only organizers create challenges.")
    form = TemplateForm({"benchmark": body.benchmark, "name": challenge, "title": body.title or challenge})
    publication = publications.publish_template(by, **checked(form))
    return records.Outcome(changed=True, sentences=[f"{challenge} is created, as a draft.", *publication.notes])


@router.for_organizers("PUT", "/name")
def rename_challenge(viewer: Viewer, body: NewName) -> None:
    """The old name goes on working, in every address and command, and no other challenge can take it."""
    lifecycle.rename(viewer.person, viewer.challenge, **checked(RenameForm(body.model_dump(), viewer.challenge)))


@router.for_organizers("PUT", "/archived")
def set_archived(viewer: Viewer, body: Archiving) -> None:
    """An archived challenge leaves the home page. It can be read as before, and not changed."""
    lifecycle.set_archived(viewer.person, viewer.challenge, body.confirmed, archived=body.archived)


@router.for_organizers("POST", "/delete")
def delete_challenge(viewer: Viewer, body: Confirmed) -> records.Outcome:
    """Only one to which no team has submitted. It cannot be undone."""
    lifecycle.delete(viewer.person, viewer.challenge, body.confirmed)
    return records.Outcome(changed=True, sentences=[f"{viewer.challenge.name} is deleted."])
