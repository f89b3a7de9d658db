from datetime import timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.http import HttpResponse
from django.utils import timezone

from datajoust.folder.hosting_spec import RoundSpec
from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.forms import MomentField, title_field, zone_field
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.console.views.steps import take_step
from datajoust_challenges.hosting import rounds
from datajoust_challenges.hosting.consequences import ending_of
from datajoust_challenges.hosting.forms import ZonedForm
from datajoust_challenges.hosting.lookups import find_round
from datajoust_challenges.hosting.models import Challenge, Round
from datajoust_challenges.hosting.round_fields import fields_of, spec_from
from datajoust_challenges.teams.context import READ, WRITE


def _limit(label: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=1, max_value=1_000_000)


class RoundForm(ZonedForm):
    title = title_field()
    name = forms.SlugField(max_length=64, help_text="Part of the round's address. It cannot change later.")
    zone = zone_field(
        "Of the times below, and of the midnight at which daily quotas renew. Readers see their own zone."
    )
    opens = MomentField(label="Opens", is_end=False)
    closes = MomentField(label="Closes", is_end=True, required=False, help_text="Empty: no deadline.")
    reveal = MomentField(
        label="Reveal", is_end=True, required=False, help_text="When private scores are shown. Empty: when you say so."
    )
    tracks = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    per_day = _limit("Submissions a day")
    per_round = _limit("Submissions in the round")
    running = _limit("Running at once")
    final_picks = forms.IntegerField(
        min_value=1, max_value=100, help_text="A team's private rank is that of the best of its picks."
    )
    carry_picks = forms.BooleanField(label="Enter each team's final picks from the round before", required=False)

    finalists = forms.IntegerField(
        label="Finalists to review",
        required=False,
        min_value=1,
        max_value=1000,
        help_text="Before the reveal, this many teams on each track review one another. Empty: no review.",
    )

    def __init__(self, data: Any, challenge: Challenge, round_name: str) -> None:
        self.round_name = round_name  # empty for a new round
        super().__init__(data, challenge, self._values)
        self.fields["name"].disabled = bool(round_name)
        self.fields["running"].help_text = "These three quotas are for each team and track. Empty: no limit."

    def _values(self) -> dict[str, Any]:
        offered = rounds.tracks_for(self.challenge, self.round_name).values_list("name", "title")
        self.fields["tracks"].choices = offered  # type: ignore[attr-defined]
        source = (
            find_round(self.challenge, self.round_name) if self.round_name else list(self.challenge.rounds.all())[-1]
        )
        # Without a zone or a deadline, nobody has chosen UTC. Once teams submit, though, their quotas renew by it.
        if source.zone == "UTC" and not source.closes_at and not (self.round_name and source.has_entries()):
            self.suggest_readers_zone(keeps_moments=bool(self.round_name))
        self.spec = source.as_spec() if self.round_name else _following(source)
        return fields_of(self.spec)

    def stored(self) -> dict[str, str]:
        return super().stored() if self.round_name else {}

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if not self.errors:
            self.cleaned_data["spec"], mistakes = spec_from(data)
            for field, message in mistakes:
                self.add_error(field, message)
        return self.cleaned_data


class ReopenForm(ZonedForm):
    until = MomentField(label="New deadline", is_end=True, required=False, help_text="Empty: no deadline.")
    zone = zone_field("Of the new deadline.")

    def __init__(self, data: Any, round_: Round) -> None:
        super().__init__(data, round_.challenge, lambda: {"zone": round_.zone, "Closed": refreshed(round_).closes_at})
        if round_.zone == "UTC":
            self.suggest_readers_zone(keeps_moments=False)


def _following(last: Round) -> RoundSpec:
    """It starts the day after the last round."""
    after = max(last.closes_at or timezone.now(), timezone.now()).astimezone(ZoneInfo(last.zone))
    return rounds.following(last, (after + timedelta(days=1)).replace(hour=0, minute=0, second=0, microsecond=0))


@console_view("console-rounds")
def list_rounds(console: Console) -> HttpResponse:
    return console.show("rounds", rounds=console.challenge.rounds.prefetch_related("boards__track"))


@console_view("console-rounds", READ + WRITE)
def edit(console: Console, round_name: str = "") -> HttpResponse:
    challenge, is_new = console.challenge, not round_name
    last = list(challenge.rounds.all())[-1]
    form = RoundForm(console.posted(), challenge, round_name)
    if form.attempt(
        lambda data: rounds.save_round(console.by, challenge, data["spec"], is_new=is_new, confirmed=form.confirmed)
    ):
        return console.done(f"{form.outcome} is saved.", is_new or form.has_changed_anything)
    heading = "New round" if is_new else f"Edit {form.initial['title']}"
    lead = f"It starts from the rules of {last}, with the current version of each track. {ending_of(form.spec)}"
    return console.ask(form, heading, "Save round", lead if is_new and not form.is_bound else "")


@console_view("console-rounds", READ + WRITE)
def reopen(console: Console, round_name: str) -> HttpResponse:
    form = ReopenForm(console.posted(), round_ := find_round(console.challenge, round_name))
    if form.attempt(lambda data: rounds.reopen(console.by, round_, data["until"], form.confirmed)):
        return console.done(f"{round_} is open again.")
    return console.ask(
        form, f"Reopen {round_}", "Reopen", "A round can be reopened until its private scores are shown."
    )


@console_view("console-rounds", READ + WRITE)
def step(console: Console, round_name: str, verb: str) -> HttpResponse:
    round_ = find_round(console.challenge, round_name)
    action, lead = {
        "close": (rounds.close_now, "Final picks are then fixed. What has been accepted is still scored."),
        "reveal": (rounds.reveal_now, "The private leaderboard is then shown to everyone."),
        "remove": (rounds.remove_round, "Only a round without participants' submissions can be removed."),
    }[verb]
    heading, done = f"{verb.capitalize()} {round_}", f"{round_} is {verb.removesuffix('e')}ed."
    return take_step(console, partial(action, console.by, round_), heading, f"{verb.capitalize()} now", lead, done)
