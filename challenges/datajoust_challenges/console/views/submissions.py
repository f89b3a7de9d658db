from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.forms import Form
from datajoust_challenges.base.web import page_of
from datajoust_challenges.console import results
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.display import drawn
from datajoust_challenges.submissions.models import Submission
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.teams.context import READ, WRITE

_STATES = [one for one in State.choices if one[0] != State.DONE]


class Filters(Form):
    round = forms.ChoiceField(required=False)
    track = forms.ChoiceField(required=False)
    state = forms.ChoiceField(required=False, choices=[("", "Any"), *_STATES, ("disqualified", "Disqualified")])
    team = forms.CharField(required=False)
    flagged = forms.ChoiceField(label="Flags", required=False, choices=[("", "Any"), ("yes", "Flagged")])

    def __init__(self, console: Console) -> None:
        super().__init__(console.request.GET)
        self.viewer = console.viewer
        for name, rows in {"round": console.challenge.rounds, "track": console.challenge.tracks}.items():
            self.fields[name].choices = [("", "Any"), *rows.values_list("name", "title")]  # type: ignore[attr-defined]

    def evaluations(self) -> QuerySet[Any]:
        found = results.all_evaluations(self.viewer)
        chosen = {name: value for name, value in self.cleaned_data.items() if value} if self.is_valid() else {}
        if chosen.get("state") == "disqualified":
            del chosen["state"]
            found = found.exclude(submission__disqualification="")
        if chosen.pop("flagged", None):
            found = found.filter(flagged=True)
        paths = results.SUBMISSION_FIELDS | {"team": "submission__team__name__icontains"}
        found = found.filter(**{paths[name]: value for name, value in chosen.items()})
        return found.none() if self.errors else found


class DecisionForm(EditForm):
    step = forms.ChoiceField(
        choices=[(one, one) for one in ("retry", "cancel", "disqualify", "reinstate")], widget=forms.HiddenInput
    )
    reason = forms.CharField(max_length=2000, required=False)


@console_view("console-submissions")
def list_submissions(console: Console) -> HttpResponse:
    filters = Filters(console)
    related = ("submission__team", "submission__board__round", "submission__board__track")
    page = page_of(console.request, filters.evaluations().select_related(*related).prefetch_related("version"))
    board = console.challenge.current_round().boards.first()
    return console.show("submissions", filters=filters, page=page, board=board)


@console_view("console-submissions")
def alike(console: Console, round_name: str, track_name: str) -> HttpResponse:
    board = console.board(round_name, track_name)
    others = console.challenge.boards().select_related("round", "track")
    return console.show("alike", board=board, others=others, page=page_of(console.request, results.lookalikes(board)))


@console_view("console-submissions")
def export_submissions(console: Console, kind: str) -> HttpResponse:
    return results.submissions_file(console.viewer, kind, Filters(console).evaluations())


@console_view("console-submissions")
def export_standings(console: Console, kind: str) -> HttpResponse:
    return results.standings_file(console.viewer, kind)


@console_view("console-submissions", READ + WRITE)
def decide(console: Console, submission_id: int) -> HttpResponse:
    by, challenge = console.by, console.challenge
    submission = get_object_or_404(Submission, pk=submission_id, board__round__challenge=challenge)

    def act(data: dict[str, Any]) -> None:
        if data["step"] == "retry":
            decisions.retry(by, submission)
        elif data["step"] == "cancel":
            decisions.cancel(by, submission, data["reason"])
        else:
            decisions.set_disqualified(by, submission, data["reason"], disqualified=data["step"] == "disqualify")

    form = DecisionForm(
        console.posted(), challenge, lambda: {"Disqualified because": refreshed(submission).disqualification}
    )
    if form.attempt(act):
        return redirect(console.request.path)
    current_first = submission.evaluations.select_related("version").order_by("-is_current", "-pk")
    evaluations = list(results.with_scores(current_first, console.viewer))
    events = challenge.events.filter(subject=str(submission)).select_related("actor", "team").order_by("-pk")
    context = {"submission": submission, "evaluations": evaluations, "evaluation": evaluations[0], "events": events}
    found = results.confidential_details(console.viewer, evaluations[0])
    return console.show("submission", form=form, flags=[(split, drawn(found[split])) for split in found], **context)
