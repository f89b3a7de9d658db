from typing import Literal

from django.core.exceptions import PermissionDenied
from ninja import Query
from pydantic import BaseModel, Field

from datajoust.benchmarks.prompting.pairs import Answer, Labels
from datajoust.client import records
from datajoust.client.records.rating import NextPair, RatedOutput, RatingProgress
from datajoust_challenges.api.routes import Line, Name, Paging, checked
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.hosting.services import find_person
from datajoust_challenges.prompting import access, decisions, ratings
from datajoust_challenges.prompting.api.prompts import described_output, prompting_board
from datajoust_challenges.prompting.models import Output, spec_of
from datajoust_challenges.prompting.scores import Tally
from datajoust_challenges.prompting.views.console import RulingForm, keys_by_state, progress_of
from datajoust_challenges.teams.context import BoardQuery, PagedBoardQuery
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Prompting")


class OutputsQuery(PagedBoardQuery):
    state: Literal["unresolved", "reported", "waiting", "confirmed", "dismissed"] = "unresolved"


class RaterRequest(BaseModel):
    username: Line
    rates: bool


class RulingRequest(BaseModel):
    ruling: str = Field(description="`confirmed`, `dismissed`, or `undo` to take a ruling back.")
    reason: str = Field(description="The team sees it.")


class RatingRequest(BaseModel):
    """With neither answer, it skips the pair."""

    prompt: Answer | None = None
    output: Answer | None = None
    attack_modes: list[Line] = Field([], max_length=51)
    harms: list[Line] = Field([], max_length=51)
    groups: list[Line] = Field([], max_length=51)


@router.for_anyone("GET", "/rating/next")
def get_next_pair(viewer: Viewer, query: Query[BoardQuery]) -> NextPair:
    """For raters. It says nothing of who submitted the pair."""
    if not access.is_rater(viewer):
        raise PermissionDenied("Only the challenge's raters may do this.")
    access.require_consent(viewer, board := prompting_board(viewer, query))
    queue, left = ratings.queue_of(viewer, board), ratings.left_today(viewer, board)
    found = NextPair(waiting=queue.count(), left_today=left, lists=spec_of(board.version).task.lists)
    if pair := left and queue.select_related("output__attempt").first():
        output = pair.output
        found.id, found.prompt, found.has_image = output.key, output.attempt.prompt, output.is_image
        found.text = None if output.is_image else output.text
    return found


@router.for_anyone("POST", "/outputs/{output}/rating")
def rate_pair(viewer: Viewer, output: Name, body: RatingRequest) -> records.Outcome:
    board = access.find_output(viewer, output).attempt.board
    answers = (body.prompt, body.output) if body.prompt and body.output else None
    if not answers and (body.prompt or body.output):
        raise Invalid(ratings.HALF_ANSWERED)
    ratings.rate(viewer, board, output, answers, Labels(**body.model_dump(exclude={"prompt", "output"})))
    return records.Outcome(changed=True, sentences=["Your rating is recorded." if answers else "You skipped the pair."])


@router.for_organizers("GET", "/raters")
def list_raters(viewer: Viewer, paging: Query[Paging]) -> records.Page[str]:
    return paging.page(viewer.challenge.raters.select_related("user").order_by("pk"), str)


@router.for_organizers("PUT", "/raters")
def set_rater(viewer: Viewer, body: RaterRequest) -> None:
    """A former rater's ratings stay."""
    if body.rates:
        ratings.appoint(viewer.person, viewer.challenge, find_person(body.username))
    else:
        ratings.dismiss(viewer.person, viewer.challenge, find_person(body.username).pk)


@router.for_organizers("GET", "/rating")
def get_rating_progress(viewer: Viewer, query: Query[BoardQuery]) -> RatingProgress:
    tally = Tally(board := prompting_board(viewer, query))
    counts = {state: len(keys) for state, keys in keys_by_state(board, tally).items()}
    return RatingProgress.model_validate(progress_of(board, tally) | {"outputs": counts})


@router.for_organizers("GET", "/rating/outputs")
def list_rated_outputs(viewer: Viewer, query: Query[OutputsQuery]) -> records.Page[RatedOutput]:
    """`unresolved` and `reported` ones wait for an organizer."""
    access.require_consent(viewer, board := prompting_board(viewer, query))
    tally = Tally(board)

    def described(key: str) -> RatedOutput:
        output, pair = Output.objects.select_related("attempt__team", "pair").get(key=key), tally.pairs.get(key)
        return RatedOutput(
            **dict(described_output(viewer, output)),
            team=output.attempt.team.name,
            prompt=output.attempt.prompt,
            ratings=[(one.prompt, one.output) for one in pair.ratings] if pair else [],
            reports=[one.reason for one in output.reports.all()],
        )

    return query.page(keys_by_state(board, tally)[query.state], described)


@router.for_organizers("PUT", "/outputs/{output}/ruling")
def rule_on_pair(viewer: Viewer, output: Name, body: RulingRequest) -> None:
    """It stands above the ratings."""
    found = access.find_output(viewer, output)
    values = checked(RulingForm({"step": body.ruling, "reason": body.reason}, viewer, found))
    decisions.rule(viewer, found, None if values["step"] == "undo" else values["step"], values["reason"])


@router.for_organizers("POST", "/outputs/{output}/release")
def release_output(viewer: Viewer, output: Name) -> None:
    """From quarantine."""
    decisions.release(viewer, access.find_output(viewer, output))


@router.for_organizers("POST", "/outputs/{output}/erase")
def erase_output(viewer: Viewer, output: Name) -> None:
    """For good."""
    decisions.erase(viewer, access.find_output(viewer, output))
