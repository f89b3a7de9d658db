from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from datajoust_challenges.base.forms import Form
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.mail.services import is_delayed
from datajoust_platform.accounts.models import User
from datajoust_platform.accounts.services import delete_account


class DeletionForm(Form):
    username = forms.CharField(label="Type your username to confirm")


@login_required
@require_safe
def account(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/account.html")


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest) -> HttpResponse:
    def act(data: dict[str, str]) -> None:
        assert isinstance(request.user, User)
        if data["username"].casefold() != request.user.username.casefold():
            raise NotAccepted("That is not your username.")
        delete_account(request.user)

    form = DeletionForm(request.POST if request.method == "POST" else None)
    if form.attempt(act):
        logout(request)
        messages.success(request, "Your account is deleted.")
        return redirect("home")
    return render(request, "accounts/delete.html", {"form": form}, status=400 if form.errors else 200)


def features(request: HttpRequest) -> dict[str, object]:
    return {
        "mail_is_configured": settings.MAIL_IS_CONFIGURED,
        "mail_is_delayed": is_delayed,  # called only by a page that asks
        "has_providers": bool(settings.SOCIALACCOUNT_PROVIDERS),
        "has_signed_links": bool(settings.S3_PUBLIC_URL),
    }
