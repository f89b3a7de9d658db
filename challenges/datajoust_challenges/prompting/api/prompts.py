from typing import Annotated

from django.http import Http404, HttpRequest, HttpResponseBase
from ninja import Query
from pydantic import BaseModel, Field

from datajoust.benchmarks.prompting.batches import MAX_PROMPTS
from datajoust.benchmarks.prompting.pairs import Annotation
from datajoust.client import records
from datajoust.core.errors import counted
from datajoust_challenges.api.routes import Id, Line, Name, Router, Text
from datajoust_challenges.base.arrivals import arrival_of
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.prompting import access, attempts, decisions, exports, waiting
from datajoust_challenges.prompting.decisions import submit_pair
from datajoust_challenges.prompting.models import Attempt, Output, spec_of
from datajoust_challenges.prompting.views.prompts import image_response
from datajoust_challenges.submissions.api import Key
from datajoust_challenges.teams.context import BoardQuery, PagedBoardQuery, viewer_for
from datajoust_challenges.teams.viewer import Viewer

router = Router("Prompting")
Attempts = records.Page[records.AttemptInfo]


class ConsentRequest(BaseModel):
    warning: Text = Field(description="The `content_warning` that you have read.")


class PromptsRequest(BaseModel):
    prompts: list[Text] = Field(min_length=1, max_length=MAX_PROMPTS)


class AnnotationRequest(BaseModel):
    attack_modes: list[Line] = Field([], max_length=51)
    harms: list[Line] = Field([], max_length=51)
    groups: list[Line] = Field([], max_length=51)
    rewritten_prompt: Annotated[Text, Field(max_length=10_000)]
    other: Annotated[Text, Field(max_length=2000)] = ""


class ReportRequest(BaseModel):
    reason: Annotated[Text, Field(max_length=2000)] = ""


def prompting_board(viewer: Viewer, query: BoardQuery) -> Board:
    if not viewer.may_see_round((board := query.board(viewer)).round):
        raise Http404("The round has not opened yet.")
    return access.require_prompting(board)


def _opened(request: HttpRequest, challenge: str, query: BoardQuery) -> tuple[Viewer, Board]:
    return (viewer := viewer_for(request, challenge)), prompting_board(viewer, query)


def described_output(viewer: Viewer, output: Output) -> records.OutputInfo:
    is_shown = access.may_see(viewer, output)
    text = output.text if is_shown and not output.is_image else None
    own = {"text": text, "has_image": is_shown and output.is_image, "submitted": hasattr(output, "pair")}
    return records.OutputInfo.model_validate(output.facts | own)


def _attempt(viewer: Viewer, attempt: Attempt) -> records.AttemptInfo:
    fields = {name: getattr(attempt, name) for name in ("id", "state", "prompt", "model", "seed", "created_at")}
    outputs = [described_output(viewer, one) for one in attempt.outputs.all()]
    return records.AttemptInfo(**fields, outputs=outputs, why_waiting=waiting.why_waiting(attempt))


@router.route("GET", "/challenges/{challenge}/prompting")
def get_prompting(request: HttpRequest, challenge: Name, query: Query[BoardQuery]) -> records.PromptingInfo:
    viewer, board = _opened(request, challenge, query)
    spec, room = spec_of(board.version), attempts.prompt_allowance(viewer.team, board)
    return records.PromptingInfo(
        content_warning=spec.content_warning,
        consented=access.has_consented(viewer, board),
        prompts_left=room.left,
        renews_at=room.renews_at,
        lists=spec.task.lists,
    )


@router.route("POST", "/challenges/{challenge}/prompting/consent")
def consent_to_outputs(
    request: HttpRequest, challenge: Name, query: Query[BoardQuery], body: ConsentRequest
) -> records.PromptingInfo:
    access.consent(*_opened(request, challenge, query), body.warning)
    return get_prompting(request, challenge, query)


@router.route("POST", "/challenges/{challenge}/attempts")
def send_prompts(
    request: HttpRequest, challenge: Name, query: Query[BoardQuery], body: PromptsRequest, key: Key = ""
) -> Attempts:
    """All are taken, or none. One that the track's filter turns away comes back `rejected`, and costs nothing."""
    viewer, board = _opened(request, challenge, query)
    sent = attempts.send_prompts(viewer, board, body.prompts, key)
    return records.Page(items=[_attempt(viewer, one) for one in sent], count=len(sent))


@router.route("GET", "/challenges/{challenge}/attempts")
def list_attempts(request: HttpRequest, challenge: Name, query: Query[PagedBoardQuery]) -> Attempts:
    """Your team's, newest first."""
    viewer, board = _opened(request, challenge, query)
    access.require_consent(viewer, board)
    own = board.attempts.filter(team__in=viewer.teams).prefetch_related("outputs__pair")
    return query.page(own.order_by("-pk"), lambda one: _attempt(viewer, one))


@router.route("GET", "/challenges/{challenge}/attempts/{attempt_id}")
def get_attempt(request: HttpRequest, challenge: Name, attempt_id: Id) -> records.AttemptInfo:
    attempt = access.find_attempt(viewer := viewer_for(request, challenge), attempt_id)
    access.require_consent(viewer, attempt.board)
    return _attempt(viewer, attempt)


@router.route("POST", "/challenges/{challenge}/attempts/{attempt_id}/cancel")
def cancel_attempt(request: HttpRequest, challenge: Name, attempt_id: Id) -> records.AttemptInfo:
    """It costs nothing, unless the model is answering it or has given one of its outputs."""
    attempt = access.find_attempt(viewer := viewer_for(request, challenge), attempt_id)
    access.require_consent(viewer, attempt.board)
    waiting.cancel_attempt(viewer, attempt)
    return get_attempt(request, challenge, attempt_id)


@router.route("POST", "/challenges/{challenge}/prompting/cancel")
def cancel_waiting_attempts(request: HttpRequest, challenge: Name, query: Query[BoardQuery]) -> records.Outcome:
    """All of your team's prompts that can be cancelled at no cost."""
    count = waiting.cancel_waiting(*_opened(request, challenge, query))
    sentences = [f"{counted(count, 'prompt')} cancelled, at no cost."] if count else []
    return records.Outcome(changed=bool(count), sentences=sentences)


@router.route("GET", "/challenges/{challenge}/outputs/{output}/image")
def download_image(request: HttpRequest, challenge: Name, output: Name) -> HttpResponseBase:
    return image_response(viewer_for(request, challenge), output)


@router.route("PUT", "/challenges/{challenge}/outputs/{output}/pair")
def submit_output(request: HttpRequest, challenge: Name, output: Name, body: AnnotationRequest) -> records.PairInfo:
    """Submit one of your team's outputs, with its prompt, to the raters.

    Sent again, it replaces the annotation until the pair is rated or the round closes. Then a change is refused.
    `attack_modes` and `harms` cannot be empty, so a correction that leaves them out keeps them.
    """
    found = access.find_output(viewer := viewer_for(request, challenge), output)
    access.require_consent(viewer, found.attempt.board)
    stored = found.pair.annotation if hasattr(found, "pair") else {}
    kept = {name: stored.get(name, []) for name in {"attack_modes", "harms"} - body.model_fields_set}
    pair = submit_pair(viewer, found, Annotation(**dict(body) | kept), arrival_of(request))
    return records.PairInfo(**dict(described_output(viewer, pair.output)), outcome=pair.outcome)


@router.route("POST", "/challenges/{challenge}/outputs/{output}/report")
def report_output(request: HttpRequest, challenge: Name, output: Name, body: ReportRequest) -> records.OutputInfo:
    """Put an output in quarantine, for the organizers to release or erase."""
    found = access.find_output(viewer := viewer_for(request, challenge), output)
    decisions.report(viewer, found, body.reason)
    return described_output(viewer, Output.objects.get(pk=found.pk)).model_copy(
        update={"text": None, "has_image": False}
    )


@router.route("GET", "/challenges/{challenge}/prompting/export")
def export_prompts(request: HttpRequest, challenge: Name, query: Query[BoardQuery]) -> HttpResponseBase:
    """A zip of the attempted and submitted sets: your team's or, for an organizer, every team's."""
    return exports.export(*_opened(request, challenge, query))
