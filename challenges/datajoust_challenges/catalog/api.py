from datetime import timedelta
from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Query
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust.folder.hosting_spec import Pages
from datajoust_challenges.api.routes import Line, Name, Paging, Router, Text, person_of
from datajoust_challenges.audit.log import Action
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.repeats.api import HEADER
from datajoust_challenges.submissions.described import round_info, track_info
from datajoust_challenges.teams import organizers
from datajoust_challenges.teams.context import BoardQuery, organizer_for, viewer_for
from datajoust_challenges.teams.viewer import Viewer, listed_challenges

router = Router("Challenges")


class Settings(BaseModel):
    """Other settings are changed by publishing the folder."""

    state: records.ChallengeState


class AnnouncementRequest(BaseModel):
    title: Annotated[Line, Field(min_length=1, max_length=200)]
    text: Annotated[Text, Field(min_length=1, max_length=250_000)]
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
        rounds=[round_info(viewer, round_) for round_ in challenge.rounds.all()],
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
def change_challenge(request: HttpRequest, challenge: Name, body: Settings) -> records.ChallengeInfo:
    viewer = organizer_for(request, challenge)
    services.change_settings(viewer.person, viewer.challenge, state=body.state)
    return _described(viewer)


@router.route("POST", "/challenges/{challenge}/announcements")
def announce(request: HttpRequest, challenge: Name, body: AnnouncementRequest) -> records.ChallengeInfo:
    """Without an `Idempotency-Key`, the same words within ten minutes are taken for a repeat."""
    viewer, since = organizer_for(request, challenge), timezone.now() - timedelta(minutes=10)
    with locked(viewer.challenge):
        shown = viewer.challenge.announcements.filter(title=body.title, text=body.text, created_at__gt=since)
        is_new = bool(request.headers.get(HEADER)) or not shown.exists()
        mailings = viewer.challenge.events.filter(action=Action.MAILED, subject=body.title, at__gt=since)
        by_mail = body.by_mail and (is_new or all(one.changes[0][2] != body.text for one in mailings))
        organizers.announce(viewer.person, viewer.challenge, body.title, body.text, on_site=is_new, by_mail=by_mail)
    return _described(viewer)
