from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from datajoust_challenges.hosting.lookups import find_board
from datajoust_challenges.repeats.middleware import slow
from datajoust_challenges.review import audits, finalists, forms, objections, periods
from datajoust_challenges.review.access import find_entry, may_see_review, require_owner, visible_entries
from datajoust_challenges.review.models import Objection
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.forms import SubmitForm
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.teams.context import READ, WRITE, challenge_context, challenge_view
from datajoust_challenges.teams.viewer import Viewer


@challenge_view(READ + WRITE)
def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    context = challenge_context(request, viewer, "review")
    round_, boards = context["round"], context["boards"]
    if not round_.finalists:
        raise Http404
    if request.method == "POST" and not viewer.is_organizer:
        raise PermissionDenied
    form = forms.FinalistForm(request.POST or None, {board.track.name: board.track.title for board in boards})
    if form.attempt(lambda data: periods.add_finalist(viewer.person, find_board(boards, data["track"]), data["team"])):
        return redirect(request.get_full_path())
    entries, own = list(visible_entries(viewer, round_)), {team.pk for team in viewer.teams}
    is_inside, standing = may_see_review(viewer, round_), [one for one in entries if one.stands]
    context |= {
        "form": form,
        "entries": entries,
        "own_teams": own,
        "is_inside": is_inside,
        "review": getattr(round_, "review", None),
        "unsettled": periods.unsettled(round_) if (is_inside or viewer.is_organizer) and round_.is_under_review else [],
        "to_describe": [one for one in standing if one.team_id in own and not one.description],
        "to_fix": [one for one in entries if one.team_id in own and one.awaits_fix],
        "to_review": [
            one
            for one in standing
            if not one.signed_off_at and (one.reviewer_id in own or (viewer.is_organizer and one.is_for_organizers))
        ],
        "to_decide": [
            one for entry in entries for one in entry.objections.all() if viewer.is_organizer and one.state == "open"
        ],
    }
    return render(request, "review/overview.html", context, status=400 if form.errors else 200)


@challenge_view(READ + WRITE)
def entry_page(request: HttpRequest, viewer: Viewer, entry_id: int) -> HttpResponse:
    entry, step = find_entry(viewer, entry_id), request.POST.get("step")

    def sent(name: str) -> Any:
        return request.POST if step == name else None

    def thread(objection: Objection) -> tuple[Objection, forms.ReplyForm, forms.DecisionForm]:
        ids: dict[str, Any] = {"auto_id": f"objection-{objection.pk}-%s"}
        replying = forms.ReplyForm(sent(f"reply-{objection.pk}"), **ids)
        return objection, replying, forms.DecisionForm(sent(f"decide-{objection.pk}"), entry, objection, **ids)

    disclosure, objecting = forms.DisclosureForm(sent("disclose"), entry), forms.ObjectionForm(sent("object"))
    threads = [thread(one) for one in entry.objections.prefetch_related("messages__author", "messages__team")]
    signing = forms.SignOffForm(sent("sign-off"), entry)
    if step == "audit":
        audits.request_audit(viewer.person, entry)
        return redirect(entry)
    if (
        signing.attempt(lambda _: finalists.sign_off(viewer.person, entry))
        or disclosure.attempt(lambda data: finalists.disclose(viewer.person, entry, **data))
        or objecting.attempt(lambda data: objections.raise_objection(viewer.person, entry, **data))
        or any(_answered(viewer, *one) for one in threads)
    ):
        return redirect(objecting.outcome or entry)
    own = {team.pk for team in viewer.teams}
    evaluation = entry.submission and entry.submission.evaluations.get(is_current=True)
    context = challenge_context(request, viewer, "review", entry.board.round.name) | {
        "entry": entry,
        "evaluation": evaluation,
        "result": evaluation and visibility.ranked_result(viewer, evaluation, "public"),
        "is_own": entry.team_id in own,
        "may_sign_off": viewer.is_organizer or entry.reviewer_id in own,
        "why_no_audit": audits.why_not(entry),
        "audits": [(one, audits.scores_of(one) if viewer.is_organizer else {}) for one in entry.audits.all()],
        "disclosure": disclosure,
        "signing": signing,
        "objecting": objecting,
        "threads": threads,
    }
    return render(request, "review/entry.html", context, status=400 if request.method == "POST" else 200)


def _answered(viewer: Viewer, objection: Objection, replying: forms.ReplyForm, deciding: forms.DecisionForm) -> bool:
    return replying.attempt(lambda data: objections.reply(viewer.person, objection, **data)) or deciding.attempt(
        lambda data: objections.decide(viewer.person, objection, **data)
    )


@slow
@challenge_view(READ + WRITE, needs="account")
def fix(request: HttpRequest, viewer: Viewer, entry_id: int) -> HttpResponse:
    require_owner(viewer.person, entry := find_entry(viewer, entry_id))
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = SubmitForm(source_of(entry.board.version), *sent)
    form.fields.pop("notify", None)
    if form.attempt(lambda _: finalists.submit_fix(viewer.person, entry, form.incoming(viewer), form.about)):
        return redirect(form.outcome)
    context = challenge_context(request, viewer, "review", entry.board.round.name) | {"entry": entry, "form": form}
    return render(request, "review/fix.html", context, status=400 if form.errors else 200)
