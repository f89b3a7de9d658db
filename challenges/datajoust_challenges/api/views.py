from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from datajoust_challenges.api.models import Token
from datajoust_challenges.forms import Form, title_field
from datajoust_challenges.web import signed_in


class TokenForm(Form):
    name = title_field("Name of a new token", max_length=100)


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def tokens(request: HttpRequest) -> HttpResponse:
    person, form = signed_in(request.user), TokenForm(request.POST if request.method == "POST" else None)
    secret = form.outcome if form.attempt(lambda data: Token.issue(person, data["name"])) else None
    context = {
        "form": TokenForm() if secret else form,
        "secret": secret,
        "tokens": Token.objects.filter(user=person.pk),
    }
    return render(request, "api/tokens.html", context, status=400 if form.errors else 200)


@login_required
@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    if Token.objects.filter(pk=token_id, user=signed_in(request.user).pk).delete()[0]:
        messages.success(request, "The token is revoked.")
    return redirect("tokens")
