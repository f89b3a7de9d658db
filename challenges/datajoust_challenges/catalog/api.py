from datetime import timedelta
from typing import Annotated, Literal

from django.http import HttpRequest
from django.utils import timezone
from ninja import Query
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust.folder.hosting_spec import Pages, RoundSpec
from datajoust_challenges.api.routes import Confirmed, Line, Name, Paging, Router, Text, person_of
from datajoust_challenges.audit.log import Action
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.hosting import rounds, services
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.lookups import boards_of, find_round
from datajoust_challenges.hosting.models import Board, Challenge, Round
from datajoust_challenges.repeats.api import HEADER
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.teams import organizers
from datajoust_challenges.teams.context import BoardQuery, organizer_for, viewer_for
from datajoust_challenges.teams.viewer import Viewer, listed_challenges

router = Router("Challenges")


class Settings(BaseModel):
    """Other settings are changed by publishing the folder."""

    state: records.ChallengeState


class RoundRequest(Confirmed):
    round: RoundSpec


class AnnouncementRequest(BaseModel):
    title: Annotated[Line, Field(min_length=1, max_length=200)]
    text: Annotated[Text, Field(min_length=1, max_length=250_000)]
    by_mail: bool = False


def _summary(challenge: Challenge) -> records.ChallengeSummary:
    fields = {name: getattr(challenge, name) for name in ("name", "title", "summary", "state")}
    return records.ChallengeSummary(**fields, current_round=challenge.current_round().name)


def _track(board: Board) -> records.TrackInfo:
    scorer = board.version.scorer
    return records.TrackInfo(
        name=board.track.name,
        title=board.track.title,
        benchmark=scorer.spec.benchmark,
        division=scorer.spec.division,
        max_bytes=source_of(board.version).largest.bytes,
        version=board.version.sha256,
        metric=scorer.measure.name,
        higher_is_better=scorer.measure.higher_is_better,
        facts=scorer.description.facts,
        instructions=scorer.instructions,
    )


def _round(viewer: Viewer, round_: Round) -> records.RoundInfo:
    times = {"opens": round_.opens_at, "closes": viewer.deadline(round_).at, "reveal": round_.reveal_due_at}
    tracks = [_track(board) for board in boards_of(round_)]
    return records.RoundInfo(
        name=round_.name, title=round_.title, final_picks=round_.final_picks, tracks=tracks, **times
    )


def _described(viewer: Viewer) -> records.ChallengeInfo:
    challenge = viewer.challenge
    terms = challenge.current_terms()
    return records.ChallengeInfo(
        **dict(_summary(challenge)),
        pages={page: text for page in Pages.model_fields if (text := challenge.page(page))},
        terms=records.TermsInfo(version=terms.number, text=terms.text) if terms else None,
        rounds=[_round(viewer, round_) for round_ in challenge.rounds.all()],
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
    return _track(query.board(viewer_for(request, challenge)))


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


@router.route("PUT", "/challenges/{challenge}/rounds")
def save_round(request: HttpRequest, challenge: Name, body: RoundRequest) -> records.RoundInfo:
    """Add a round, or replace the rules of the one with its name. It is written as in `challenge.yaml`."""
    viewer = organizer_for(request, challenge)
    if unknown := set(body.round.tracks or []) - set(viewer.challenge.tracks.values_list("name", flat=True)):
        raise Invalid(f"There is no track {min(unknown)}.")
    saved = rounds.save_round(viewer.person, viewer.challenge, body.round, is_new=False, confirmed=body.confirmed)
    return _round(saved)


@router.route("POST", "/challenges/{challenge}/rounds/{round}/{step}")
def end_round(
    request: HttpRequest, challenge: Name, round: Name, step: Literal["close", "reveal"], body: Confirmed
) -> records.RoundInfo:
    """Close the round now, or reveal its private scores now."""
    viewer = organizer_for(request, challenge)
    round_ = find_round(viewer.challenge, round)
    (rounds.close_now if step == "close" else rounds.reveal_now)(viewer.person, round_, body.confirmed)
    return _round(Round.objects.get(pk=round_.pk))
