"""Admissions, teams and co-organizers."""

import re
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.validators import EmailValidator
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from datajoust.core.errors import counted
from datajoust_challenges.api.routes import checked
from datajoust_challenges.audit.log import Action
from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.forms import Form, text_area
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import page_of
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Board, unclosed
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.submissions.sources import SOURCES, allowance
from datajoust_challenges.teams import admission, invitations, members, organizers
from datajoust_challenges.teams.context import READ, WRITE
from datajoust_challenges.teams.lookups import listed_teams
from datajoust_challenges.teams.models import Acceptance, Admission
from datajoust_challenges.teams.roster_files import bare_address
from datajoust_challenges.teams.views import NameForm


class InviteForm(Form):
    names = forms.CharField(
        label="Usernames or e-mail addresses",
        widget=text_area(3),
        max_length=200_000,
        help_text="Separated by commas or lines. They need no allowed domain, and wait for approval only where the "
        "challenge is by invitation and with approval.",
    )

    def clean_names(self) -> list[str]:
        parts = [bare_address(part) for part in re.split(r"[,;\n]", self.cleaned_data["names"])]
        names = [name for part in parts for name in part.split()]
        if len(names) > invitations.MAX_AT_ONCE:
            raise forms.ValidationError(f"Invite at most {invitations.MAX_AT_ONCE:,} at once.")
        for name in names:
            if "@" in name:
                EmailValidator("%(value)s is not an e-mail address.")(name)
        return names


class OrganizerForm(Form):
    username = forms.CharField(label="Add by username", max_length=150, help_text="They see the hidden data at once.")


class BanForm(EditForm):
    ban_reason = forms.CharField(label="Reason", max_length=2000, help_text="The team is shown this.")


class GrantForm(Form):
    board = forms.ModelChoiceField(Board.objects.none(), empty_label=None)
    count = forms.IntegerField(label="Extra submissions", min_value=1, max_value=10_000, initial=1)
    reason = forms.CharField(label="Why", max_length=2000, required=False)

    def __init__(self, data: Any, boards: QuerySet[Board]) -> None:
        super().__init__(data)
        self.fields["board"].queryset = boards  # type: ignore[attr-defined]


@console_view("console-people", READ + WRITE)
def people(console: Console) -> HttpResponse:
    by, challenge = console.by, console.challenge
    inviting = InviteForm(console.posted("names"))
    adding = OrganizerForm(console.posted("username"))
    events = console.own_events()
    if inviting.attempt(lambda data: invitations.invite(by, challenge, data["names"])):
        new = inviting.outcome
        rest = len({name.lower() for name in inviting.cleaned_data["names"]}) - new
        said = f"{new:,} invited, and {rest:,} had been already." if rest > 0 else "They are invited."
        said += "" if settings.MAIL_IS_CONFIGURED else " This site sends no e-mail, so hand out the personal links."
        links = reverse("console-roster", args=[challenge.name])
        return console.done(said, new, "They had all been invited or admitted already.", to=links)
    if adding.attempt(lambda data: organizers.add_organizer(by, challenge, services.find_person(data["username"]))):
        return console.done("The organizer is added.", events.exists(), "They are an organizer already.")
    teams = listed_teams(challenge)
    if search := console.request.GET.get("q", "").replace("\0", "").strip():
        matching = teams.filter(Q(name__icontains=search) | Q(memberships__user__username__icontains=search))
        teams = teams.filter(pk__in=matching)
    sent: Any = sum(Count(path, distinct=True) for path in {kind.quota.path_from_team for kind in SOURCES.values()})
    teams = teams.annotate(sent=sent).prefetch_related("memberships__user").order_by("name")
    teamless = challenge.admissions.exclude(user__memberships__challenge=challenge).select_related("user")
    is_waiting, admissions = Q(state=Admission.State.WAITING), teamless.order_by("pk")
    lists = {"waiting": admissions.filter(is_waiting), "decided": admissions.exclude(is_waiting).exclude(user=None)}
    return console.show("people", inviting=inviting, adding=adding, page=page_of(console.request, teams), **lists)


@console_view("console-people", WRITE)
def decide(console: Console, admission_id: int) -> HttpResponse:
    with locked(console.challenge):
        found = get_object_or_404(console.challenge.admissions, pk=admission_id)
        if console.request.POST.get("seen", found.state) != found.state:
            raise NotAccepted(f"Nothing was done, because your page was out of date: {found} is now {found.state}.")
        admission.decide(console.by, found, admit=console.request.POST.get("admit") == "yes")
    return console.done(f"{found} is {found.state}.")


@console_view("console-people", WRITE)
def remove_organizer(console: Console, user_id: int) -> HttpResponse:
    challenge, events = console.challenge, console.own_events()
    removed = challenge.events.filter(action=Action.ORGANIZER_REMOVED).values("person")
    known = get_user_model().objects.filter(Q(pk__in=challenge.organizers.all()) | Q(pk__in=removed))
    organizers.remove_organizer(console.by, challenge, person := get_object_or_404(known, pk=user_id))
    if person == console.by:
        return redirect("home")
    return console.done(f"{person} is removed.", events.exists(), f"{person} had been removed already.")


@console_view("console-people", READ + WRITE)
def team_page(console: Console, team_id: int) -> HttpResponse:
    request, by, challenge = console.request, console.by, console.challenge
    team = get_object_or_404(challenge.teams, pk=team_id, is_baseline=False, is_trial=False)
    boards = challenge.boards().filter(unclosed("round__"))
    banning = BanForm(console.posted("ban_reason"), challenge, lambda: {"Banned because": refreshed(team).ban_reason})
    is_taken_back = "take_back" in request.POST
    granting = GrantForm(None if is_taken_back else console.posted("count"), boards)
    naming = NameForm(console.posted("name"), challenge, lambda: {"name": refreshed(team).name})
    if naming.attempt(lambda data: members.rename_as_organizer(by, team, data["name"])):
        return console.done("The team is renamed.", naming.has_changed_anything, to=request.path)
    if "remove" in request.POST:
        members.remove_member(by, team, member := services.find_person(request.POST["remove"].replace("\0", "")))
        return console.done(f"{member} is now a team of one.", to=request.path)
    banned = request.POST.get("banned") == "yes"
    if banning.attempt(lambda data: admission.set_ban(by, team, data["ban_reason"], banned=banned)):
        return redirect(request.path)
    if granting.attempt(lambda data: decisions.grant(by, team, **data)):
        return console.done(f"{counted(granting.cleaned_data['count'], 'extra submission')} granted.", to=request.path)
    if is_taken_back:
        decisions.take_back_grant(by, team, **checked(GrantForm(request.POST, boards)))
        return console.done("The grant is taken back.", to=request.path)
    accepted = Acceptance.objects.filter(terms__challenge=challenge).select_related("terms").order_by("pk")
    context: dict[str, Any] = {
        "members": [(one.user, accepted.filter(user=one.user)) for one in team.memberships.select_related("user")],
        "allowances": [
            (one, allowance(team, one, timezone.now()), decisions.unused_grants(team, one)) for one in boards
        ],
        "events": challenge.events.filter(team=team).select_related("actor", "person", "team").order_by("-pk")[:50],
    }
    return console.show("team", team=team, banning=banning, granting=granting, naming=naming, **context)
