from typing import Annotated, Any

from django.utils import timezone
from ninja import Query
from pydantic import ConfigDict, Field

from datajoust.client import records
from datajoust.client.records.rounds import RoundRules, RoundState
from datajoust.folder.hosting_spec import RoundSpec
from datajoust.folder.moments import parse_moment
from datajoust_challenges.api.routes import SLUG, Confirmed, Line, Name, Paging
from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.hosting import rounds
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.lookups import find_round
from datajoust_challenges.hosting.models import Round
from datajoust_challenges.hosting.round_fields import fields_of, spec_from
from datajoust_challenges.submissions.described import round_info
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Rounds")
Time = Annotated[Line, Field(max_length=100, description="As in `challenge.yaml`, in the round's zone, or `none`.")]
Limit = Annotated[int | Line | None, Field(description="A number, or `none`.")]


class RoundRequest(Confirmed):
    round: RoundSpec


class RoundChanges(Confirmed):
    """What is left out stays as it is. `none` takes away a time, a limit or the review."""

    model_config = ConfigDict(extra="forbid")  # A misspelt rule must not be dropped unseen.

    title: Line | None = None
    zone: Line | None = None
    opens: Time | None = Field(None, description="It may also be `now`.")
    closes: Time | None = None
    reveal: Time | None = None
    tracks: list[Line] | None = None
    per_day: Limit = None
    per_round: Limit = None
    running: Limit = None
    final_picks: int | None = None
    carry_picks: bool | None = None
    finalists: Limit = None

    def applied_to(self, spec: RoundSpec) -> RoundSpec:
        given: dict[str, Any] = self.model_dump(exclude={"confirmed"}, exclude_none=True)
        given |= {name: None for name, value in given.items() if name != "title" and _says(value, "none")}
        given |= {"opens": timezone.now()} if _says(self.opens, "now") else {}
        changed, mistakes = spec_from(fields_of(spec) | given)
        if mistakes or changed is None:
            raise Invalid("\n".join(f"{field}: {message}" for field, message in mistakes))
        return changed


class NewRound(RoundChanges):
    """Its times are its own. Any other rule that is left out is the last round's."""

    name: str = Field(pattern=SLUG)
    opens: Time = Field(description="It may also be `now`.")


class Reopening(Confirmed):
    until: Time


def _says(value: object, word: str) -> bool:
    return isinstance(value, str) and value.strip().casefold() == word


def _state(round_: Round) -> RoundState:
    if not round_.has_closed:
        return "open" if round_.is_open else "extended" if round_.has_opened else "upcoming"
    return "revealed" if round_.is_revealed else "under-review" if round_.is_under_review else "closed"


def _rules(round_: Round) -> RoundRules:
    return RoundRules(state=_state(round_), **fields_of(round_.as_spec()))


@router.for_organizers("GET", "/rounds")
def list_rounds(viewer: Viewer, paging: Query[Paging]) -> records.Page[RoundRules]:
    return paging.page(viewer.challenge.rounds.all(), _rules)


@router.for_organizers("POST", "/rounds")
def add_round(viewer: Viewer, body: NewRound) -> RoundRules:
    last = list(viewer.challenge.rounds.all())[-1]
    own = {"title": body.name, "closes": None, "reveal": None}
    spec = body.applied_to(rounds.following(last, timezone.now()).model_copy(update=own))
    return _rules(rounds.save_round(viewer.person, viewer.challenge, spec, is_new=True, confirmed=body.confirmed))


@router.for_organizers("PUT", "/rounds")
def save_round(viewer: Viewer, body: RoundRequest) -> records.RoundInfo:
    """Add a round, or replace the rules of the one with its name. It is written as in `challenge.yaml`."""
    saved = rounds.save_round(viewer.person, viewer.challenge, body.round, is_new=False, confirmed=body.confirmed)
    return round_info(viewer, saved)


@router.for_organizers("PATCH", "/rounds/{round}")
def edit_round(viewer: Viewer, round: Name, body: RoundChanges) -> RoundRules:
    with locked(challenge := viewer.challenge):
        spec = body.applied_to(find_round(challenge, round).as_spec())
        return _rules(rounds.save_round(viewer.person, challenge, spec, is_new=False, confirmed=body.confirmed))


@router.for_organizers("POST", "/rounds/{round}/close")
def close_round(viewer: Viewer, round: Name, body: Confirmed) -> records.RoundInfo:
    rounds.close_now(viewer.person, round_ := find_round(viewer.challenge, round), body.confirmed)
    return round_info(viewer, refreshed(round_))


@router.for_organizers("POST", "/rounds/{round}/reopen")
def reopen_round(viewer: Viewer, round: Name, body: Reopening) -> records.RoundInfo:
    """Possible until its private scores have been shown. It cancels a review that has begun."""
    round_ = find_round(viewer.challenge, round)
    try:
        until = None if _says(body.until, "none") else parse_moment(body.until, round_.zone, is_end=True)
    except ValueError as error:
        raise Invalid(f"until: {error}.") from None
    rounds.reopen(viewer.person, round_, until, body.confirmed)
    return round_info(viewer, refreshed(round_))


@router.for_organizers("POST", "/rounds/{round}/reveal")
def reveal_round(viewer: Viewer, round: Name, body: Confirmed) -> records.RoundInfo:
    """Show its private scores to everyone, now."""
    rounds.reveal_now(viewer.person, round_ := find_round(viewer.challenge, round), body.confirmed)
    return round_info(viewer, refreshed(round_))


@router.for_organizers("POST", "/rounds/{round}/remove")
def remove_round(viewer: Viewer, round: Name, body: Confirmed) -> None:
    """Only one to which no team has submitted."""
    rounds.remove_round(viewer.person, find_round(viewer.challenge, round), body.confirmed)
