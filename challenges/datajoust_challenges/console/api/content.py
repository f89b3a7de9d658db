from typing import Annotated

from django.http import Http404
from ninja import Path
from pydantic import BaseModel

from datajoust.client.records.console import SettingsInfo
from datajoust.core.errors import quoted, suggestion
from datajoust.folder.hosting_spec import Pages
from datajoust_challenges.api.routes import SLUG, Id, checked
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.content_forms import PageForm, RewordingForm
from datajoust_challenges.teams import organizers
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Challenges")


class PageRequest(BaseModel):
    text: str


class RewordingRequest(BaseModel):
    title: str | None = None
    text: str


@router.for_organizers("GET", "/settings")
def get_settings(viewer: Viewer) -> SettingsInfo:
    """`PATCH /challenges/{challenge}` changes them."""
    return SettingsInfo.model_validate(viewer.challenge, from_attributes=True)


@router.for_organizers("PUT", "/pages/{page}")
def change_page(viewer: Viewer, page: Annotated[str, Path(pattern=SLUG)], body: PageRequest) -> None:
    """A change to `terms` is a new version, which everyone must accept before they submit again."""
    if page not in Pages.model_fields:
        raise Http404(f"There is no page {quoted(page)}; {suggestion(page, Pages.model_fields)}")
    text = checked(PageForm(body.model_dump(), viewer.challenge, dict))["text"]
    services.change_page(viewer.person, viewer.challenge, page, text)


@router.for_organizers("PUT", "/announcements/{announcement_id}")
def replace_announcement(viewer: Viewer, announcement_id: Id, body: RewordingRequest) -> None:
    """It keeps its date and, without `title`, its title. Nothing is e-mailed."""
    found = organizers.find_announcement(viewer.challenge, announcement_id)
    words = checked(RewordingForm({"title": found.title} | body.model_dump(exclude_none=True), found))
    organizers.replace_announcement(viewer.person, found, **words)


@router.for_organizers("DELETE", "/announcements/{announcement_id}")
def remove_announcement(viewer: Viewer, announcement_id: Id) -> None:
    organizers.remove_announcement(viewer.person, viewer.challenge, announcement_id)
