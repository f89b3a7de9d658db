from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from datajoust_challenges.forms import Form
from datajoust_challenges.hosting.context import READ, WRITE, challenge_context, challenge_view
from datajoust_challenges.hosting.managing import find_person
from datajoust_challenges.submissions.visibility import Viewer
from datajoust_challenges.teams import admission, changing
from datajoust_challenges.teams.admission import Obstacle
from datajoust_challenges.teams.models import Invitation


class JoinForm(Form):
    terms = forms.IntegerField(required=False, widget=forms.HiddenInput)
    accept = forms.BooleanField(required=False)


class NameForm(Form):
    name = forms.CharField(label="Team name", max_length=60)


class InviteForm(Form):
    username = forms.CharField(label="Invite by username", max_length=150)


@challenge_view(READ + WRITE, needs="account")
def join(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    challenge, form = viewer.challenge, JoinForm(request.POST if request.method == "POST" else None)
    if form.attempt(lambda data: admission.join(viewer.person, challenge, data["terms"] if data["accept"] else None)):
        if admission.obstacle(viewer.person, challenge):
            return redirect("join", challenge.name)
        messages.success(request, "You are taking part.")
        return redirect("submit", challenge.name)
    if not viewer.organizes and viewer.obstacle is None and viewer.team:
        return redirect("team", challenge.name)
    terms = challenge.current_terms() if viewer.organizes or viewer.obstacle is Obstacle.TERMS else None
    can_ask = viewer.obstacle in (None, Obstacle.TERMS, Obstacle.UNASKED)
    context = challenge_context(request, viewer, "team") | {"form": form, "terms": terms, "can_ask": can_ask}
    return render(request, "teams/join.html", context, status=400 if form.errors else 200)


@challenge_view(READ + WRITE, needs="account")
def team_page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    person, challenge, team = viewer.person, viewer.challenge, viewer.team
    if viewer.organizes or viewer.obstacle:
        return redirect("join", challenge.name)
    name = team.name if team else person.get_username()
    naming = NameForm(request.POST if "name" in request.POST else None, initial={"name": name})
    inviting = InviteForm(request.POST if "username" in request.POST else None)
    if naming.attempt(lambda data: changing.rename(person, challenge, data["name"])) or inviting.attempt(
        lambda data: changing.invite(person, challenge, find_person(data["username"]))
    ):
        return redirect("team", challenge.name)
    context = challenge_context(request, viewer, "team") | {
        "name": name,
        "naming": naming,
        "inviting": inviting,
        "members": [one.user for one in team.memberships.select_related("user")] if team else [person],
        "invited": team.invitations.select_related("user") if team else [],
        "invitations": Invitation.objects.filter(user=person.pk, team__challenge=challenge).select_related("team"),
    }
    return render(request, "teams/team.html", context, status=400 if naming.errors or inviting.errors else 200)


@challenge_view(WRITE, needs="account")
def answer_invitation(request: HttpRequest, viewer: Viewer, invitation_id: int) -> HttpResponse:
    answer = changing.accept if request.POST.get("answer") == "accept" else changing.drop_invitation
    answer(viewer.person, viewer.challenge, invitation_id)
    return redirect(reverse("team", args=[viewer.challenge.name]))


@challenge_view(WRITE, needs="account")
def leave(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    changing.leave(viewer.person, viewer.challenge)
    messages.success(request, "You are a team of one again.")
    return redirect("team", viewer.challenge.name)
