import secrets
from base64 import urlsafe_b64encode
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import get_user_model
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from datajoust.core.tokens import ACCOUNT_PREFIX
from datajoust_challenges.api.models import DEFAULT_DAYS, Token, days_from
from datajoust_challenges.base.forms import Form, title_field
from datajoust_challenges.base.web import signed_in

_LIFETIMES = {"7": "In 7 days", "30": "In 30 days", "90": "In 90 days", "365": "In a year", "never": "Never"}
SHOWN_FOR = timedelta(minutes=5)


class TokenForm(Form):
    name = title_field("Name of a new token", max_length=100)
    days = forms.CharField(
        label="Expires", required=False, initial=DEFAULT_DAYS, widget=forms.Select(choices=list(_LIFETIMES.items()))
    )
    key = forms.CharField(required=False, initial=secrets.token_urlsafe, widget=forms.HiddenInput)


def secret_of_form(request: HttpRequest, prefix: str, sent: str) -> str:
    """The same for a form that is sent again in the same session. `sent` must hold a random key of the form's."""
    raw = salted_hmac("token", f"{sent} {request.session.session_key}", algorithm="sha256").digest()
    return prefix + urlsafe_b64encode(raw).decode().rstrip("=")


@transaction.atomic
def _make(request: HttpRequest, data: dict[str, str]) -> dict[str, Any]:
    """The secret follows from the form's random key, which is not stored. So a form that is sent again finds its token,
    and the second half of a double click, which is all that a browser shows, still has the secret."""
    person, days = signed_in(request.user), days_from(data["days"] or str(DEFAULT_DAYS))
    get_user_model().objects.select_for_update(no_key=True).get(pk=person.pk)
    sent = repr((person.pk, data["key"] or secrets.token_urlsafe(), data["name"], days))
    mark, made = salted_hmac("token form", sent, algorithm="sha256").hexdigest(), request.session.get("token_forms", [])
    secret = secret_of_form(request, ACCOUNT_PREFIX, sent)
    # A form without its key is known by the name alone.
    namesake = None if data["key"] else Token.objects.filter(user=person.pk, name=data["name"]).first()
    if token := Token.of(secret):
        is_fresh = token.used_at is None and token.created_at > timezone.now() - SHOWN_FOR
        return {"made": token, "is_repeat": True, "secret": secret if is_fresh else None}
    if namesake and not namesake.is_expired:
        return {"made": namesake, "is_repeat": True}
    if mark in made:
        return {"was_revoked": True}
    Token.issue(person, data["name"], days, secret)
    request.session["token_forms"] = [*made[-199:], mark]
    return {"made": Token.of(secret), "secret": secret}


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def tokens(request: HttpRequest) -> HttpResponse:
    form = TokenForm(request.POST if request.method == "POST" else None)
    is_done = form.attempt(lambda data: _make(request, data))
    context = {**form.outcome, "form": TokenForm()} if is_done else {"form": form}
    context["tokens"] = Token.objects.filter(user=signed_in(request.user).pk)
    return render(request, "api/tokens.html", context, status=400 if form.errors else 200)


@login_required
@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    if token := Token.objects.filter(pk=token_id, user=signed_in(request.user).pk).first():
        token.delete()
        messages.success(request, f'The token "{token}" is revoked.')
    else:
        messages.info(request, "You have no such token. It may have been revoked already.")
    return redirect("tokens")
