from typing import Any

from django.http import Http404
from ninja import File, Form, Query, UploadedFile
from pydantic import BaseModel, Field

from datajoust.client.records import SubmissionInfo
from datajoust.client.records.review import EntryInfo, MessageInfo, ObjectionInfo, ReviewInfo
from datajoust_challenges.api.routes import SLUG, Id, Line, checked
from datajoust_challenges.hosting.lookups import find_round
from datajoust_challenges.review import audits, finalists, forms, objections, periods
from datajoust_challenges.review.access import find_entry, may_see_review, require_owner, visible_entries
from datajoust_challenges.review.models import Objection, Outcome
from datajoust_challenges.submissions.api import SubmitFields, described, incoming_from
from datajoust_challenges.submissions.uploads import About
from datajoust_challenges.teams.context import BoardQuery
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Review")
_ENTRY, _OBJECTION = "/review/entries/{entry_id}", "/review/objections/{objection_id}"


class RoundQuery(BaseModel):
    round: str | None = Field(None, pattern=SLUG, description="Default: the current round.")


class FinalistRequest(BaseModel):
    team: Line


class Disclosure(BaseModel):
    description: str
    code_url: str
    system: str = Field("", description="Where the team reports its own times.")


class ObjectionRequest(BaseModel):
    rule: str
    text: str


class ReplyRequest(BaseModel):
    text: str


class DecisionRequest(BaseModel):
    decision: str = Field(description="`dismiss` or, to uphold it, `to-fix`, `moved` or `withdrawn`.")
    reason: str


def _objection(objection: Objection) -> ObjectionInfo:
    messages = [
        MessageInfo(
            author=str(one.author) if one.author else None,
            text=one.text,
            decision=one.decision,
            created_at=one.created_at,
        )
        for one in objection.messages.select_related("author")
    ]
    return ObjectionInfo(id=objection.pk, rule=objection.rule, state=objection.state, messages=messages)


def _entry(entry: Any) -> EntryInfo:
    plain = ("id", "score", "outcome", "exclusion", "description", "code_url", "system", "signed_off_at")
    return EntryInfo(
        **{name: getattr(entry, name) for name in plain},
        round=entry.board.round.name,
        track=entry.board.track.name,
        team=entry.team.name,
        submission=entry.submission_id,
        fixes=entry.fixes_id,
        reviewer=entry.reviewer and entry.reviewer.name,
        audits=[one.verdict for one in entry.audits.all()],
        objections=[_objection(one) for one in entry.objections.all()],
    )


def _find_objection(viewer: Viewer, objection_id: int) -> Objection:
    found = Objection.objects.filter(pk=objection_id, entry__board__round__challenge=viewer.challenge).first()
    if found is None or not may_see_review(viewer, found.entry.board.round):
        raise Http404("There is no such objection that is open to you.")
    return found


@router.for_anyone("GET", "/review", public=True)
def get_review(viewer: Viewer, query: Query[RoundQuery]) -> ReviewInfo:
    """Until the reveal, only finalists and organizers get its entries."""
    if not (round_ := find_round(viewer.challenge, query.round)).finalists:
        raise Http404(f"{round_} has no review.")
    is_inside = may_see_review(viewer, round_)
    return ReviewInfo(
        has_begun=hasattr(round_, "review"),
        is_published=round_.is_revealed,
        waits_for=periods.unsettled(round_) if is_inside and round_.is_under_review else [],
        entries=[_entry(one) for one in visible_entries(viewer, round_)],
    )


@router.for_anyone("GET", _ENTRY, public=True)
def get_entry(viewer: Viewer, entry_id: Id) -> EntryInfo:
    return _entry(find_entry(viewer, entry_id))


@router.for_organizers("POST", "/review/finalists")
def add_finalist(viewer: Viewer, query: Query[BoardQuery], body: FinalistRequest) -> None:
    periods.add_finalist(viewer.person, query.board(viewer), body.team)


@router.for_anyone("PUT", f"{_ENTRY}/method")
def disclose(viewer: Viewer, entry_id: Id, body: Disclosure) -> None:
    """For the entry's team. A change undoes the reviewer's sign-off."""
    entry = find_entry(viewer, entry_id)
    finalists.disclose(viewer.person, entry, **checked(forms.DisclosureForm(body.model_dump(), entry)))


@router.for_anyone("POST", f"{_ENTRY}/sign-off")
def sign_off_entry(viewer: Viewer, entry_id: Id) -> None:
    """For its reviewer, or an organizer."""
    finalists.sign_off(viewer.person, find_entry(viewer, entry_id))


@router.for_organizers("POST", f"{_ENTRY}/audits")
def audit_entry(viewer: Viewer, entry_id: Id) -> None:
    """Run the entry again, and compare the results."""
    audits.request_audit(viewer.person, find_entry(viewer, entry_id))


@router.for_anyone("POST", f"{_ENTRY}/objections")
def raise_objection(viewer: Viewer, entry_id: Id, body: ObjectionRequest) -> None:
    entry = find_entry(viewer, entry_id)
    objections.raise_objection(viewer.person, entry, **checked(forms.ObjectionForm(body.model_dump())))


@router.for_anyone("POST", f"{_OBJECTION}/replies")
def reply_on_objection(viewer: Viewer, objection_id: Id, body: ReplyRequest) -> None:
    objection = _find_objection(viewer, objection_id)
    objections.reply(viewer.person, objection, **checked(forms.ReplyForm(body.model_dump())))


@router.for_organizers("PUT", f"{_OBJECTION}/decision")
def decide_objection(viewer: Viewer, objection_id: Id, body: DecisionRequest) -> None:
    """Until the reveal, a decision can be replaced by another."""
    objection = _find_objection(viewer, objection_id)
    form = forms.DecisionForm(body.model_dump(), objection.entry, objection)
    objections.decide(viewer.person, objection, **checked(form))


@router.for_anyone("POST", f"{_ENTRY}/fix", knows_repeats=True)
def submit_fix(
    viewer: Viewer, entry_id: Id, fields: Form[SubmitFields], file: File[UploadedFile | None] = None
) -> SubmissionInfo:
    """Send it as any submission, once an organizer has asked for a fix. Sent again, it returns the same one."""
    require_owner(viewer.person, entry := find_entry(viewer, entry_id))
    with incoming_from(viewer, entry.board, fields, file) as incoming:
        fix = entry.fixed_by.filter(submission__sha256=incoming.sha256, outcome=Outcome.STANDING).first()
        about = About(fields.method, fields.description, fields.code_url)
        fix = fix or finalists.submit_fix(viewer.person, entry, incoming, about)
    assert fix.submission is not None
    return described(viewer, fix.submission)
