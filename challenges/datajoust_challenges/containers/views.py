from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from datajoust.core.errors import printable
from datajoust_challenges.base.forms import Form, title_field
from datajoust_challenges.base.web import report
from datajoust_challenges.containers import logins
from datajoust_challenges.teams.context import READ, WRITE, challenge_context, challenge_view
from datajoust_challenges.teams.viewer import Viewer


class LoginForm(Form):
    registry = forms.ChoiceField(choices=lambda: [(one, one) for one in logins.allowed_registries()])
    username = title_field("Username", 255)
    password = forms.CharField(
        label="Access token",
        max_length=logins.MAX_PASSWORD,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="Use one that can only read your image, since an organizer's machine may run it and get the token.",
    )


@challenge_view(READ + WRITE, needs="account")
def registry_logins(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    owner: tuple[Any, int] = viewer.person.pk, viewer.challenge.pk
    if "forget" in request.POST:
        report(request, logins.forget(*owner, printable(request.POST["forget"], 255)), "The login is forgotten.")
        return redirect(request.path)
    form = LoginForm(request.POST if request.method == "POST" else None)
    if form.attempt(lambda data: logins.save(*owner, **data)):
        messages.success(request, "The login is saved. You can now name a private image when you submit.")
        return redirect(request.path)
    context = challenge_context(request, viewer, "submit") | {"form": form, "logins": logins.stored(*owner)}
    context["registries"] = logins.allowed_registries()
    return render(request, "containers/logins.html", context, status=400 if form.errors else 200)
