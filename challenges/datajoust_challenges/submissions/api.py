import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, cast

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponseBase
from django.utils import timezone
from ninja import File, Form, Header, Query, UploadedFile
from pydantic import BaseModel, Field

from datajoust.client.records import Page, QuotaInfo, RunInfo, SubmissionInfo, SubmissionSummary
from datajoust.resampling.comparison import Comparison
from datajoust.results import Split
from datajoust_challenges.api.routes import Id, Line, Name, Router, Text
from datajoust_challenges.base import blobs
from datajoust_challenges.base.arrivals import arrival_of
from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.lookups import find_round, no_such_track
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs.models import State
from datajoust_challenges.repeats.api import HEADER, PATTERN
from datajoust_challenges.submissions import display, visibility
from datajoust_challenges.submissions.models import Evaluation, Submission, submission_to_show
from datajoust_challenges.submissions.ranking.entries import final_picks
from datajoust_challenges.submissions.services import decisions, intake
from datajoust_challenges.submissions.sources import allowance, source_of
from datajoust_challenges.submissions.uploads import GONE, About, Incoming
from datajoust_challenges.teams.context import BoardQuery, PagedBoardQuery, viewer_for
from datajoust_challenges.teams.viewer import Viewer
from datajoust_challenges.transfers import uploads
from datajoust_challenges.transfers.models import Upload

router = Router("Submissions")
_KEY_HELP = "Sent again, it returns the submission that it made."
Key = Annotated[str, Header(alias=HEADER, pattern=PATTERN, description=_KEY_HELP)]
_Name = Annotated[Line, Field(max_length=255)]
_Yaml = Annotated[Text, Field(max_length=2**17)]
_Reason = Annotated[Text, Field(max_length=2000)]
_INSTEAD = "In place of `file`"


class Description(BaseModel):
    method: Annotated[Line, Field(max_length=100)] = ""
    description: Annotated[Text, Field(max_length=5000)] = ""
    code_url: str = Field("", pattern=r"^(https?://[^\s\x00-\x1f]+)?$", max_length=500)


class SubmitFields(Description):
    notify: bool = False
    upload: str = Field("", pattern=r"^([0-9a-f]{64})?$", description=f"{_INSTEAD}: the hash of a finished upload.")
    file_name: _Name = Field("submission", description="Of that upload.")
    reference: _Name = Field("", description=f"{_INSTEAD}: an image in a registry.")
    mlcube: _Yaml = Field("", description="For an MLCube: the text of its mlcube.yaml.")


class Cancelling(BaseModel):
    reason: _Reason = ""


class PickRequest(BaseModel):
    picked: bool


class DisqualificationRequest(BaseModel):
    disqualified: bool
    reason: _Reason


def _summary(evaluation: Evaluation, scores: dict[Split, float]) -> dict[str, Any]:
    submission, measure = evaluation.submission, evaluation.version.measure
    plain = ("id", "received_at", "file_name", "sha256", "method", "description", "code_url", "disqualification")
    return {name: getattr(submission, name) for name in plain} | {
        "state": evaluation.state,
        "score": scores.get("public"),
        "scores": scores,
        "score_texts": {split: measure.format(score) for split, score in scores.items()},
        "higher_is_better": measure.higher_is_better,
        "round": submission.board.round.name,
        "track": submission.board.track.name,
        "team": submission.team.name,
        "chosen_as_pick": submission.is_pick,
        "withdrawn": submission.is_withdrawn,
    }


def described(viewer: Viewer, submission: Submission) -> SubmissionInfo:
    evaluation = submission.current_evaluation()
    picks = final_picks(submission.board, submission.team) if evaluation.state == State.SCORED else []
    results, rejection = visibility.results(viewer, evaluation), evaluation.rejection or {}
    public, unserved = results.get("public"), evaluation.why_unserved()
    return SubmissionInfo(
        **_summary(evaluation, {split: result.score for split, result in results.items()}),
        challenge=viewer.challenge.name,
        place_in_queue=evaluation.place_in_queue(),
        worker=visibility.worker_name(viewer, evaluation),
        has_file=bool(submission.stored_in),
        has_worker=not unserved,
        why_no_worker=unserved,
        training=visibility.training(viewer, evaluation),
        stage=cast(Any, evaluation.stage or None),
        runs=[RunInfo.model_validate(run, from_attributes=True) for run in visibility.runs(viewer, evaluation)],
        usage=public.usage if public else None,
        final_pick=submission.pk in {pick.submission_id for pick in picks},
        problems=rejection.get("problems", []),
        problems_omitted=rejection.get("omitted", 0),
        metrics=public.metrics if public else {},
        tasks=public.tasks if public else {},
        results={str(split): result for split, result in results.items()},
    )


def _find(request: HttpRequest, submission_id: int) -> tuple[Viewer, Submission]:
    submission = submission_to_show(submission_id).first()
    if submission is None or not visibility.may_open(viewer := Viewer(request.user, submission.challenge), submission):
        raise Http404(f"There is no submission {submission_id} that is open to you.")
    return viewer, submission


@contextmanager
def incoming_from(viewer: Viewer, board: Board, fields: SubmitFields, file: UploadedFile | None) -> Iterator[Incoming]:
    source, mlcube = source_of(board.version), fields.mlcube.encode() or None
    if (file is not None) + bool(fields.upload) + bool(fields.reference) != 1:
        raise Invalid("Send one of `file`, `upload` and `reference`.")
    parts = uploads.complete_upload(viewer.person, fields.upload) if fields.upload else None
    if any((sent.size or 0) > source.largest.bytes for sent in (parts, file) if sent is not None):
        raise uploads.TooLarge(source.largest.refusal)
    if parts:
        with tempfile.TemporaryFile() as joined:
            uploads.assemble(parts, joined)
            yield source.take(fields.file_name, joined, mlcube)
    else:
        yield source.take(fields.reference if file is None else file.name or "file", file, mlcube, viewer)


@router.route("POST", "/challenges/{challenge}/submissions")
def submit(
    request: HttpRequest,
    challenge: Name,
    query: Query[BoardQuery],
    fields: Form[SubmitFields],
    file: File[UploadedFile | None] = None,
    key: Key = "",
) -> SubmissionInfo:
    """Send a file, a zip or an image. One that breaks a rule is still recorded, and comes back `rejected`."""
    received_at, viewer = arrival_of(request), viewer_for(request, challenge)
    board = query.board(viewer)
    # Before the upload is looked for, since the first request has used it up.
    if fields.upload and (earlier := intake.made_by_request(viewer.person, board, key, fields.upload)):
        return described(viewer, earlier)
    about = About(fields.method, fields.description, fields.code_url, fields.notify, key)
    with incoming_from(viewer, board, fields, file) as incoming:
        if earlier := intake.made_by_request(viewer.person, board, key, incoming.sha256):
            return described(viewer, earlier)
        receipt = intake.receive(viewer.person, board, incoming, about, received_at)
    if receipt.is_repeat:
        return described(*_find(request, receipt.submission.pk)).model_copy(update={"repeat": True})
    for used in Upload.objects.filter(user=viewer.person.pk, sha256=fields.upload) if fields.upload else []:
        uploads.discard(used)
    receipt.submission.board = board  # with its round and track, which have been read
    return described(viewer, receipt.submission)


@router.route("GET", "/challenges/{challenge}/submissions")
def list_submissions(request: HttpRequest, challenge: Name, query: Query[PagedBoardQuery]) -> Page[SubmissionSummary]:
    """Your team's, newest first, in every round and track unless named. An organizer gets every team's."""
    viewer = viewer_for(request, challenge)
    teams = Q(submission__team__is_baseline=False) if viewer.is_organizer else Q(submission__team__in=viewer.teams)
    found = visibility.listed(viewer, teams)
    if query.round:
        found = found.filter(submission__board__round=find_round(viewer.challenge, query.round))
    if query.track:
        if query.track.lower() not in (names := list(viewer.challenge.tracks.values_list("name", flat=True))):
            raise no_such_track(query.track, names)
        found = found.filter(submission__board__track__name=query.track.lower())
    page = query.page(found.order_by("-submission").prefetch_related("version"), lambda one: one)
    scores = visibility.scores(viewer, page.items)
    return Page(items=[SubmissionSummary(**_summary(one, scores[one.pk])) for one in page.items], count=page.count)


@router.route("GET", "/challenges/{challenge}/quota")
def get_quota(request: HttpRequest, challenge: Name, query: Query[BoardQuery]) -> QuotaInfo:
    viewer = viewer_for(request, challenge)
    left = allowance(viewer.team, query.board(viewer), timezone.now())
    return QuotaInfo.model_validate(left, from_attributes=True)


@router.route("GET", "/submissions/{submission_id}")
def get_submission(request: HttpRequest, submission_id: Id) -> SubmissionInfo:
    return described(*_find(request, submission_id))


@router.route("GET", "/submissions/{submission_id}/comparison/{other_id}")
def compare_submissions(
    request: HttpRequest, submission_id: Id, other_id: Id, split: Split | None = None
) -> Comparison:
    """The other's score less this one's, with its interval: overall, by task and by class."""
    viewer, first = _find(request, submission_id)
    return display.compare(viewer, first, _find(request, other_id)[1], split).comparison


@router.route("PATCH", "/submissions/{submission_id}")
def describe_submission(request: HttpRequest, submission_id: Id, body: Description) -> SubmissionInfo:
    """What the request leaves out stays as it is."""
    viewer, submission = _find(request, submission_id)
    with locked(viewer.challenge):
        kept = Submission.objects.values(*Description.model_fields).get(pk=submission.pk)
        decisions.describe(viewer.person, submission, **kept | body.model_dump(exclude_unset=True))
    return get_submission(request, submission_id)


@router.route("GET", "/submissions/{submission_id}/file")
def download_submission(request: HttpRequest, submission_id: Id) -> HttpResponseBase:
    viewer, submission = _find(request, submission_id)
    if not visibility.may_download(viewer, submission):
        raise Http404("This file answers hidden tasks.")
    if not submission.stored_in:
        raise Http404(GONE)
    return blobs.download(request, submission.sha256, submission.file_name, submission.stored_in)


@router.route("POST", "/submissions/{submission_id}/cancel")
def cancel_submission(request: HttpRequest, submission_id: Id, query: Query[Cancelling]) -> SubmissionInfo:
    viewer, submission = _find(request, submission_id)
    decisions.cancel(viewer.person, submission, query.reason)
    return get_submission(request, submission_id)


@router.route("PUT", "/submissions/{submission_id}/pick")
def set_final_pick(request: HttpRequest, submission_id: Id, body: PickRequest) -> SubmissionInfo:
    viewer, submission = _find(request, submission_id)
    decisions.set_pick(viewer.person, submission, picked=body.picked)
    return get_submission(request, submission_id)


@router.route("POST", "/submissions/{submission_id}/retry")
def retry_submission(request: HttpRequest, submission_id: Id) -> SubmissionInfo:
    """For organizers."""
    viewer, submission = _find(request, submission_id)
    decisions.retry(viewer.person, submission)
    return get_submission(request, submission_id)


@router.route("PUT", "/submissions/{submission_id}/disqualification")
def set_disqualification(request: HttpRequest, submission_id: Id, body: DisqualificationRequest) -> SubmissionInfo:
    """For organizers."""
    viewer, submission = _find(request, submission_id)
    with organizing(viewer.person, viewer.challenge):
        if not body.reason or refreshed(submission).disqualification != (body.reason if body.disqualified else ""):
            decisions.set_disqualified(viewer.person, submission, body.reason, disqualified=body.disqualified)
    return get_submission(request, submission_id)
