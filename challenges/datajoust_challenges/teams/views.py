import re

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from datajoust_challenges.base.forms import Form
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import is_local_path, report
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.services import find_person
from datajoust_challenges.mail.notices import show_notices
from datajoust_challenges.teams import admission, invitations, members
from datajoust_challenges.teams.admission import Obstacle
from datajoust_challenges.teams.context import READ, WRITE, challenge_context, challenge_view
from datajoust_challenges.teams.models import Invitation
from datajoust_challenges.teams.services import invitations_of, team_of
from datajoust_challenges.teams.viewer import Viewer


class JoinForm(Form):
    terms = forms.IntegerField(required=False, widget=forms.HiddenInput)
    accept = forms.BooleanField(required=False)


class NameForm(EditForm):
    name = forms.CharField(label="Team name", max_length=60)


class InviteForm(Form):
    username = forms.CharField(label="Invite by username", max_length=150)


@challenge_view(READ + WRITE, needs="account")
def join(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    show_notices(request)
    challenge, form = viewer.challenge, JoinForm(request.POST if request.method == "POST" else None)
    if form.attempt(lambda data: admission.join(viewer.person, challenge, data["terms"] if data["accept"] else None)):
        if admission.obstacle(viewer.person, challenge):
            return redirect("join", challenge.name)
        messages.success(request, "You are taking part.")
        wanted = request.GET.get("next", "")
        return redirect(wanted if is_local_path(wanted) else reverse("submit", args=[challenge.name]))
    if not viewer.organizes and viewer.obstacle is None and viewer.team:
        return redirect("team", challenge.name)
    terms = challenge.current_terms() if viewer.organizes or viewer.obstacle is Obstacle.TERMS else None
    can_ask = viewer.obstacle in (None, Obstacle.TERMS, Obstacle.UNASKED) and not challenge.is_archived
    context = challenge_context(request, viewer, "team") | {"form": form, "terms": terms, "can_ask": can_ask}
    context["place"] = invitations_of(viewer.person, challenge).exclude(roster_team="").first()
    return render(request, "teams/join.html", context, status=400 if form.errors else 200)


@require_http_methods(READ + WRITE)
def personal_link(request: HttpRequest, key: str) -> HttpResponse:
    """Opening it changes nothing, since mail scanners open links too. It shows nothing of the roster."""
    person = request.user if request.user.is_authenticated else None
    try:
        challenge, owner = (found := invitations.linked_by(key)).challenge, invitations.owner_of(found)
    except Http404:
        return render(request, "teams/link.html", {"refusal": invitations.DEAD}, status=404)
    form = Form(request.POST if person and request.method == "POST" else None)
    is_used_now = person is not None and form.attempt(lambda _: invitations.use_link(person, key))
    is_theirs = person is not None and (is_used_now or owner == person)
    if person and is_theirs and challenge.state != Challenge.State.DRAFT:
        if is_used_now and admission.obstacle(person, challenge) is None:
            admission.join(person, challenge)
            messages.success(request, "You are taking part.")
            return redirect(challenge)
        return redirect("join", challenge.name)
    context = {"invited_to": challenge, "form": form, "is_theirs": is_theirs, "has_owner": owner is not None}
    refusal = invitations.USED if person and owner and not is_theirs else ""
    return render(request, "teams/link.html", context | {"refusal": refusal}, status=400 if form.errors else 200)


@challenge_view(READ + WRITE, needs="account")
def team_page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    person, challenge, team = viewer.person, viewer.challenge, viewer.team
    if viewer.organizes or viewer.obstacle:
        return redirect("join", challenge.name)
    naming = NameForm(
        request.POST if "name" in request.POST else None,
        challenge,
        lambda: {"name": getattr(team_of(person, challenge), "name", person.get_username())},
    )
    inviting = InviteForm(request.POST if "username" in request.POST else None)
    if naming.attempt(lambda data: members.rename(person, challenge, data["name"])):
        report(request, naming.has_changed_anything, "Your team is renamed.")
        return redirect("team", challenge.name)
    if inviting.attempt(lambda data: members.invite(person, challenge, find_person(data["username"]))):
        return redirect("team", challenge.name)
    received = Invitation.objects.filter(user=person.pk, team__challenge=challenge).select_related("team")
    context = challenge_context(request, viewer, "team") | {
        "name": naming.initial["name"],
        "naming": naming,
        "inviting": inviting,
        "members": [one.user for one in team.memberships.select_related("user")] if team else [person],
        "invited": team.invitations.select_related("user") if team else [],
        "invitations": [(one, members.surplus_picks(person, one)) for one in received],
    }
    return render(request, "teams/team.html", context, status=400 if naming.errors or inviting.errors else 200)


@challenge_view(WRITE, needs="account")
def answer_invitation(request: HttpRequest, viewer: Viewer, invitation_id: int) -> HttpResponse:
    if request.POST.get("answer") == "accept":
        unpick = [int(one) for one in request.POST.getlist("unpick") if re.fullmatch(r"[0-9]{1,18}", one)]
        members.accept(viewer.person, viewer.challenge, invitation_id, unpick)
    elif not members.drop_invitation(viewer.person, viewer.challenge, invitation_id):
        raise NotAccepted("That invitation is no longer open.")
    return redirect("team", viewer.challenge.name)


@challenge_view(WRITE, needs="account")
def leave(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with locked(viewer.challenge):
        team = team_of(viewer.person, viewer.challenge)
        if team and request.POST.get("seen", str(team.pk)) != str(team.pk):
            raise NotAccepted(f"Nothing was done, because your page was out of date: your team is now {team}.")
        members.leave(viewer.person, viewer.challenge)
    messages.success(request, "You are a team of one again.")
    return redirect("team", viewer.challenge.name)
