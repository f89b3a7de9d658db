import secrets
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from datajoust.core.errors import counted
from datajoust.core.tokens import WORKER_PREFIX, digest_of
from datajoust_challenges.api.views import SHOWN_FOR, secret_of_form
from datajoust_challenges.base.forms import Form, title_field
from datajoust_challenges.base.web import site_address, wants_fragment
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.console.views.status import why_jobs_wait
from datajoust_challenges.own_workers import listing, ties, tokens
from datajoust_challenges.own_workers.models import WorkerToken
from datajoust_challenges.teams.context import READ, WRITE


class WorkerForm(Form):
    name = title_field("Name", max_length=64, help_text="Its results show this name, such as lab-gpu.")
    key = forms.CharField(required=False, initial=secrets.token_urlsafe, widget=forms.HiddenInput)


def _add(console: Console, data: dict[str, str]) -> dict[str, Any]:
    """A form that is sent again finds its token. So the second half of a double click still shows the secret."""
    sent = repr((console.challenge.pk, data["key"] or secrets.token_urlsafe(), data["name"]))
    secret = secret_of_form(console.request, WORKER_PREFIX, sent)
    token = tokens.add(console.by, console.challenge, data["name"], digest_of(secret))
    address = site_address(console.request)
    command = f"DATAJOUST_WORKER_TOKEN={secret} datajoust worker --url {address}"
    return {"added": token, "command": command if token.created_at > timezone.now() - SHOWN_FOR else ""}


@never_cache
@console_view("console-workers", READ + WRITE)
def workers(console: Console) -> HttpResponse:
    challenge, form = console.challenge, WorkerForm(console.posted())
    is_added = form.attempt(lambda data: _add(console, data))
    ids = dict(WorkerToken.valid(challenge).values_list("name", "pk"))
    context = {
        "own": [(ids.get(token.name, 0), token) for token in listing.own_workers(challenge)],
        "of_the_site": listing.workers_of_the_site(challenge),
        "unserved": why_jobs_wait(challenge),
    }
    if wants_fragment(console.request):
        return console.show("_workers", **context)
    context |= form.outcome if is_added else {}
    return console.show("workers", form=WorkerForm() if is_added else form, ties=ties.ties_of(challenge), **context)


@console_view("console-workers", WRITE)
def remove(console: Console, token_id: int) -> HttpResponse:
    """By its id, so that an outdated page cannot remove a later worker of the same name."""
    if (token := WorkerToken.valid(console.challenge).filter(pk=token_id).first()) is None:
        return console.done("", False, "There is no such worker. It may have been removed already.")
    count = tokens.remove(console.by, console.challenge, token.name)
    return console.done(f"Removed {token}. {counted(count, 'job')} went back to the queue.")


@console_view("console-workers", WRITE)
def untie(console: Console, tie_id: int) -> HttpResponse:
    has_changed = ties.untie(console.by, console.challenge, tie_id)
    return console.done("The next machine that runs the track ties it again.", has_changed)
