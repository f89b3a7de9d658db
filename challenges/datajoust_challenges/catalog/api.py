from datetime import timedelta

from django.http import HttpRequest
from django.utils import timezone
from ninja import Query
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust.client.records.console import ChangedChallenge
from datajoust.folder.hosting_spec import Pages
from datajoust_challenges.api.routes import Name, Paging, Router, checked, person_of
from datajoust_challenges.audit.log import Action, recorded
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.content_forms import AnnouncementForm, SettingsForm
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.repeats.api import HEADER
from datajoust_challenges.submissions.described import round_info, track_info
from datajoust_challenges.teams import organizers
from datajoust_challenges.teams.context import BoardQuery, organizer_for, viewer_for
from datajoust_challenges.teams.routes import outcome_of
from datajoust_challenges.teams.viewer import Viewer, listed_challenges

router = Router("Challenges")


class Settings(BaseModel, extra="forbid"):
    """What it leaves out stays as it is."""

    state: str | None = Field(None, description="`public`, `unlisted`, `invitation` or `draft`.")
    title: str | None = None
    summary: str | None = None
    discussion_url: str | None = None
    needs_approval: bool | None = None
    email_domains: list[str] | str | None = None
    team_size: int | None = None
    teams_lock: str | None = Field(None, description="As in `challenge.yaml`. Empty takes the lock away.")
    zone: str | None = None


class AnnouncementRequest(BaseModel):
    title: str
    text: str
    on_site: bool = True
    by_mail: bool = False


def _summary(challenge: Challenge) -> records.ChallengeSummary:
    fields = {name: getattr(challenge, name) for name in ("name", "title", "summary", "state")}
    return records.ChallengeSummary(
        **fields, archived=challenge.is_archived, current_round=challenge.current_round().name
    )


def _described(viewer: Viewer) -> records.ChallengeInfo:
    challenge = viewer.challenge
    terms = challenge.current_terms()
    return records.ChallengeInfo(
        **dict(_summary(challenge)),
        pages={page: text for page in Pages.model_fields if (text := challenge.page(page))},
        terms=records.TermsInfo(version=terms.number, text=terms.text) if terms else None,
        rounds=[round_info(viewer, round_) for round_ in challenge.all_rounds()],
        announcements=[
            records.AnnouncementInfo.model_validate(one, from_attributes=True)
            for one in challenge.announcements.all()[:50]
        ],
    )


@router.route("GET", "/account")
def get_account(request: HttpRequest) -> records.Account:
    """Whose token this is."""
    person = person_of(request)
    return records.Account(username=person.get_username(), organizer=services.has_organizer_role(person))


@router.route("GET", "/challenges", public=True)
def list_challenges(request: HttpRequest, paging: Query[Paging]) -> records.Page[records.ChallengeSummary]:
    """The public ones, and your own."""
    return paging.page(listed_challenges(request.user).prefetch_related("rounds"), _summary)


@router.route("GET", "/challenges/{challenge}", public=True)
def get_challenge(request: HttpRequest, challenge: Name) -> records.ChallengeInfo:
    return _described(viewer_for(request, challenge))


@router.route("GET", "/challenges/{challenge}/track", public=True)
def get_track(request: HttpRequest, challenge: Name, query: Query[BoardQuery]) -> records.TrackInfo:
    return track_info(query.board(viewer_for(request, challenge)))


@router.route("PATCH", "/challenges/{challenge}")
def change_challenge(request: HttpRequest, challenge: Name, body: Settings) -> ChangedChallenge:
    viewer, changes = organizer_for(request, challenge), body.model_dump(exclude_none=True)
    values = checked(SettingsForm.of_changes(changes, viewer.challenge))
    if "zone" not in changes and not values.get("teams_lock"):  # It is of that time alone.
        del values["zone"]
    with recorded() as events:
        services.change_settings(viewer.person, viewer.challenge, **values)
    return ChangedChallenge(**dict(_described(viewer)), **dict(outcome_of(events)))


@router.route("POST", "/challenges/{challenge}/announcements")
def announce(request: HttpRequest, challenge: Name, body: AnnouncementRequest) -> ChangedChallenge:
    """Without an `Idempotency-Key`, the same words within ten minutes are taken for a repeat."""
    viewer, since = organizer_for(request, challenge), timezone.now() - timedelta(minutes=10)
    values = checked(AnnouncementForm(body.model_dump()))
    with locked(viewer.challenge), recorded() as events:
        if not request.headers.get(HEADER):
            title, text = values["title"], values["text"]
            shown = viewer.challenge.announcements.filter(title=title, text=text, created_at__gt=since)
            mailings = viewer.challenge.events.filter(action=Action.MAILED, subject=title, at__gt=since)
            values["on_site"] &= not shown.exists()
            values["by_mail"] &= all(one.changes[0][2] != text for one in mailings)
        organizers.announce(viewer.person, viewer.challenge, **values)
    return ChangedChallenge(**dict(_described(viewer)), **dict(outcome_of(events)))
