"""The roster with its personal links, extensions, and the gradebook."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.text import capfirst

from datajoust import InvalidChallenge
from datajoust.client.records.course import LINK_COLUMNS, Grade, Gradebook, RosterChanges
from datajoust.data.text import decode_export, faults_in
from datajoust.folder.moments import local_moment
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.forms import Form, MomentField
from datajoust_challenges.base.spreadsheets import as_file
from datajoust_challenges.base.web import page_of, site_address
from datajoust_challenges.console.gradebook import gradebook
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.hosting.lookups import find_round
from datajoust_challenges.hosting.models import Board, Round
from datajoust_challenges.teams import admission, extensions, invitations, roster_files, rosters
from datajoust_challenges.teams.context import READ, WRITE
from datajoust_challenges.teams.models import Extension, Team

TAB, ROWS = "console-roster", 200  # A class fits on one page.


class RosterForm(Form):
    """It is sent twice: with a file for the preview, and then with the text of that file."""

    file = forms.FileField(label="Roster, as CSV", required=False)
    text = forms.CharField(required=False, strip=False, widget=forms.HiddenInput)
    previewed = forms.CharField(required=False, widget=forms.HiddenInput)
    replace = forms.BooleanField(label="Remove those who are not in this file", required=False)
    no_teams = forms.BooleanField(label="Ignore its teams or groups", required=False)

    def clean(self) -> dict[str, Any]:
        if not self.errors and not self.cleaned_data["file"] and not self.cleaned_data["text"]:
            self.add_error("file", "Choose a file.")
        return self.cleaned_data


class ExtensionForm(Form):
    team = forms.ModelChoiceField(Team.objects.none())
    round = forms.ModelChoiceField(Round.objects.none(), empty_label=None)
    until = MomentField(label="Until", is_end=True, help_text="In the round's time zone.")
    reason = forms.CharField(label="Why", max_length=2000, required=False, help_text="For the audit log.")

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("until") and "round" in data:
            day, clock = data["until"]
            try:
                data["until"] = local_moment(day, clock, data["round"].zone, is_end=True)
            except ValueError as error:
                self.add_error("until", f"{capfirst(str(error))}.")
        return data


@console_view(TAB, READ + WRITE)
def roster(console: Console) -> HttpResponse:
    request, challenge = console.request, console.challenge
    form = RosterForm(console.posted(), request.FILES or None)

    def run(data: dict[str, Any]) -> RosterChanges:
        if file := data["file"]:
            with faults_in(file.name, InvalidChallenge):
                roster_files.require_small(file.size)
                data["text"] = decode_export(file.read())
        options = {"replace": data["replace"], "with_teams": not data["no_teams"], "dry_run": bool(file)}
        options["previewed"] = data["previewed"]
        return rosters.import_roster(console.by, challenge, data["text"], file.name if file else "roster", **options)

    if form.attempt(run):
        if form.cleaned_data["file"] or (form.outcome.changes and not form.outcome.changed):
            shown = {"preview": form.outcome, "digest": rosters.digest(form.outcome)}
            return console.show("roster_preview", sent=form.cleaned_data, **shown)
        return console.done(f"The roster is imported: {form.outcome.summary}.", form.outcome.changed)
    invitees = invitations.invitees(challenge, site_address(request))
    return console.show(
        "roster",
        form=form,
        page=page_of(request, invitees, ROWS),
        joined=sum(one.state == "joined" for one in invitees),
        last_import=challenge.roster_imports.order_by("pk").last(),
    )


@console_view(TAB)
def download_links(console: Console) -> HttpResponse:
    invitees = invitations.invitees(console.challenge, site_address(console.request))
    rows = ([getattr(one, column) for column in LINK_COLUMNS] for one in invitees if one.link)
    return as_file(f"{console.challenge.name}-links", "csv", LINK_COLUMNS, rows)


@console_view(TAB, WRITE)
def change_link(console: Console, admission_id: int) -> HttpResponse:
    found, form = get_object_or_404(console.challenge.admissions, pk=admission_id), Form(console.posted())
    if "withdraw" in console.request.POST:
        admission.decide(console.by, found, admit=False)
        return console.done(f"The invitation of {found} is withdrawn.")
    if form.attempt(lambda _: invitations.replace_link(console.by, found, form.confirmed)):
        return console.done(f"There is a new link for {found}, and the old one no longer works.")
    return console.ask(form, f"A new link for {found.name or found}", "Replace the link")


@console_view(TAB, READ + WRITE)
def take_back_import(console: Console, roster_id: int) -> HttpResponse:
    form = Form(console.posted())
    if form.attempt(lambda _: rosters.take_back_import(console.by, console.challenge, roster_id, form.confirmed)):
        return console.done(" ".join(["The import is taken back.", *form.outcome]))
    lead = "The roster becomes what it was before. The links that this import made stop working."
    return console.ask(form, f"Take back import {roster_id}", "Take it back", lead)


@console_view(TAB, READ + WRITE)
def list_extensions(console: Console) -> HttpResponse:
    challenge = console.challenge
    initial = {"team": console.request.GET.get("team"), "round": challenge.current_round()}
    form: Any = ExtensionForm(console.posted(), initial=initial)
    form.fields["team"].queryset = challenge.teams.filter(memberships__isnull=False).distinct().order_by("name")
    form.fields["round"].queryset = challenge.rounds.all()
    form.fields["round"].label_from_instance = lambda round_: f"{round_} ({round_.zone})"
    events = console.own_events()

    def extend(data: dict[str, Any]) -> None:
        extensions.extend(console.by, data["team"], data["round"], data["until"], data["reason"], form.confirmed)

    if form.attempt(extend):
        return console.done("The extension is given.", events.exists(), to=console.request.path)
    given = Extension.objects.filter(round__challenge=challenge).select_related("team", "round")
    return console.show("extensions", form=form, extensions=given)


@console_view(TAB, READ + WRITE)
def take_back_extension(console: Console, round_name: str, team_id: int) -> HttpResponse:
    challenge, form, events = console.challenge, Form(console.posted()), console.own_events()
    team, round_ = get_object_or_404(challenge.teams, pk=team_id), find_round(challenge, round_name)
    if form.attempt(lambda _: extensions.take_back(console.by, team, round_, form.confirmed)):
        return console.done(
            str(events.last()), events.exists(), to=reverse("console-extensions", args=[challenge.name])
        )
    lead = "If the team has already submitted after the deadline, its extension ends now, and those submissions stay."
    return console.ask(form, f"Take back the extension of {team} in {round_}", "Take it back", lead)


def _asked_for(console: Console) -> tuple[Board, Gradebook]:
    query = console.request.GET
    board = console.board(query.get("round", ""), query.get("track", ""))
    return board, gradebook(console.viewer, board, query.get("split"))


@console_view(TAB)
def show_gradebook(console: Console) -> HttpResponse:
    board, book = _asked_for(console)
    boards = console.challenge.boards().select_related("round", "track").order_by("round__opens_at", "track__position")
    return console.show(
        "gradebook", board=board, boards=boards, book=book, page=page_of(console.request, book.rows, ROWS)
    )


@console_view(TAB)
def download_gradebook(console: Console) -> HttpResponse:
    board, book = _asked_for(console)
    record(console.by, console.challenge, Action.EXPORTED, f"the {book.split} gradebook of {board}")
    name = "-".join([*board.url_arguments, book.split, "gradebook"])
    return as_file(name, "csv", list(Grade.model_fields), (list(one.model_dump().values()) for one in book.rows))
