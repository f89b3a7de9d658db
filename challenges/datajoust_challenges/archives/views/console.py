"""The organizers' pages: the report, the archive, the export and its import, and making results public."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from datajoust_challenges.archives import bundles, imports, publicity
from datajoust_challenges.archives.forms import AuthorsForm, ImportForm
from datajoust_challenges.archives.models import Bundle, Import
from datajoust_challenges.archives.reporting.boards import unfinished_rounds
from datajoust_challenges.archives.reporting.pages import open_releases
from datajoust_challenges.base.forms import Form
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import signed_in, wants_fragment
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.jobs.models import State
from datajoust_challenges.repeats.middleware import slow
from datajoust_challenges.teams.context import READ, WRITE
from datajoust_challenges.transfers import uploads


@console_view("console-results", READ + WRITE)
def results(console: Console) -> HttpResponse:
    by, challenge, sent = console.by, console.challenge, console.request.POST
    if sent.get("kind") in Bundle.Kind.values:
        bundle = bundles.request_bundle(console.viewer, sent["kind"], bundles.site_of(console.request))
        return redirect("console-bundle", challenge.name, bundle.pk)
    if "withdraw" in sent:
        return console.done("The results are no longer public.", publicity.withdraw_results(by, challenge))
    publishing = Form(console.posted("publish"))
    if publishing.attempt(lambda _: publicity.publish_results(by, challenge, publishing.confirmed)):
        return console.done("The results are public.", publishing.outcome)
    authors = AuthorsForm(console.posted("authors"), challenge)
    if authors.attempt(lambda data: publicity.set_authors(by, challenge, data["authors"])):
        return console.done("The authors are saved.", authors.outcome)
    return console.show(
        "results",
        publishing=publishing,
        authors=authors,
        kinds=[(kind, _obstacle(console, kind)) for kind in ("report", "static-archive", "export")],
        unfinished=unfinished_rounds(challenge),
        released=open_releases(challenge).count(),
        address=bundles.site_of(console.request) + reverse("results", args=[challenge.name]),
    )


def _obstacle(console: Console, kind: str) -> str:
    try:
        bundles.require_ready(console.challenge, kind)
    except NotAccepted as refusal:
        return str(refusal)
    return ""


@console_view("console-results")
def bundle_page(console: Console, bundle_id: int) -> HttpResponse:
    return console.show("bundle", bundle=get_object_or_404(Bundle, challenge=console.challenge, pk=bundle_id))


@console_view("console-results")
def bundle_file(console: Console, bundle_id: int) -> HttpResponseBase:
    bundle = get_object_or_404(Bundle, challenge=console.challenge, pk=bundle_id)
    return bundles.bundle_file(console.request, console.viewer, bundle)


@slow
@login_required
@permission_required("hosting.add_challenge", raise_exception=True)
@require_http_methods(READ + WRITE)
def import_challenge(request: HttpRequest) -> HttpResponse:
    by, form = signed_in(request.user), ImportForm(request.POST or None, request.FILES or None)
    if form.attempt(lambda data: imports.start_import(by, data["name"], uploads.keep(by, data["export"]))):
        return redirect("import", form.outcome.pk)
    return render(request, "archives/import.html", {"form": form}, status=400 if form.is_bound else 200)


@login_required
@require_safe
def import_page(request: HttpRequest, import_id: int) -> HttpResponse:
    job = get_object_or_404(Import, user=request.user.pk, pk=import_id)
    if job.state != State.DONE:
        return render(request, "archives/importing.html", {"job": job})
    if wants_fragment(request):
        return HttpResponse(headers={"HX-Refresh": "true"})
    messages.success(request, "The challenge is imported, as a draft.")
    return redirect("console", job.name)
