"""Creating a challenge, changing its tracks, and exporting it."""

import tempfile
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.core.validators import RegexValidator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from datajoust.benchmarks import BENCHMARKS
from datajoust_challenges.console import exports
from datajoust_challenges.console.pages import console_view, posted, show
from datajoust_challenges.forms import Form, text_area, title_field
from datajoust_challenges.hosting import sources
from datajoust_challenges.hosting.context import READ, WRITE, challenge_context
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.publishing import Publication
from datajoust_challenges.kits import builds
from datajoust_challenges.kits.services import export_of
from datajoust_challenges.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.submissions.visibility import Viewer
from datajoust_challenges.transfers import uploads
from datajoust_challenges.web import Person, signed_in

_SIZE_LIMIT = f"{sources.MAX_FOLDER_BYTES // 2**30} GB"


class ZipForm(Form):
    folder = forms.FileField(
        label="Challenge folder, as a zip",
        required=False,
        help_text=f"With challenge.yaml, its pages and its data. Up to {_SIZE_LIMIT}.",
        widget=forms.FileInput(
            {
                "accept": ".zip",
                "data-max-bytes": sources.MAX_FOLDER_BYTES,
                "data-too-large": f"A folder is at most {_SIZE_LIMIT}.",
            }
        ),
    )
    # A browser does not send a file again, so one that awaits confirmation is kept as the sender's upload.
    kept = forms.CharField(max_length=64, required=False, widget=forms.HiddenInput)

    def publish(self, by: Person, challenge: Challenge | None = None) -> bool:
        return self.attempt(lambda data: self._publish(by, challenge, data))

    def _publish(self, by: Person, challenge: Challenge | None, data: dict[str, Any]) -> Publication:
        if not data["folder"] and not data["kept"]:
            raise NotAccepted("Choose a zip to upload.")
        with data["folder"] or tempfile.TemporaryFile() as file:
            if not data["folder"]:
                uploads.assemble(uploads.complete_upload(by, data["kept"]), file)
            try:
                return sources.publish_zip(
                    by, file, challenge, tracks_only=data.get("scope") == "tracks", confirmed=self.confirmed
                )
            except NeedsConfirmation:
                self.data = {name: self.data.get(name) for name in self.data} | {"kept": uploads.keep(by, file)}
                self.fields["folder"].help_text = "Your upload is kept. Choose a file only to replace it."
                raise


class UpdateForm(ZipForm):
    scope = forms.ChoiceField(
        label="What to take from it",
        choices={"tracks": "Tracks and their data", "all": "Everything: also settings, pages and rounds"},
        initial="tracks",
        widget=forms.RadioSelect,
    )


class TemplateForm(Form):
    benchmark = forms.ChoiceField(
        choices=lambda: [(name, BENCHMARKS.get(name).title) for name in BENCHMARKS.names()], initial="selection"
    )
    title = title_field()
    name = forms.CharField(
        max_length=64,
        help_text="Part of its address: lower-case letters, digits and hyphens.",
        validators=[
            RegexValidator(r"\A[a-z0-9][a-z0-9_-]*\Z", "Use lower-case letters, digits, hyphens or underscores.")
        ],
    )


class TrackForm(Form):
    text = forms.CharField(
        label="Settings", max_length=500_000, widget=text_area(24, **{"class": "code", "spellcheck": "false"})
    )


def _published(request: HttpRequest, publication: Publication, section: str, message: str) -> HttpResponse:
    messages.success(request, message)
    for note in publication.notes:
        messages.warning(request, note)
    return redirect(section, publication.challenge.name)


@login_required
@permission_required("hosting.add_challenge", raise_exception=True)
@require_http_methods(READ + WRITE)
def create(request: HttpRequest) -> HttpResponse:
    by, is_template = signed_in(request.user), "benchmark" in request.POST
    template = TemplateForm(request.POST if is_template else None)
    upload = ZipForm(request.POST, request.FILES) if request.method == "POST" and not is_template else ZipForm()
    if template.attempt(lambda data: sources.publish_template(by, **data)) or upload.publish(by):
        return _published(
            request, template.outcome or upload.outcome, "console", "The challenge is created, as a draft."
        )
    status = 400 if request.method == "POST" else 200
    return render(request, "console/create.html", {"template": template, "upload": upload}, status=status)


@console_view(READ + WRITE)
def tracks(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = UpdateForm(request.POST, request.FILES) if request.method == "POST" else UpdateForm()
    if form.publish(viewer.person, viewer.challenge):
        return _published(request, form.outcome, "console-tracks", "The challenge is updated.")
    listed = viewer.challenge.tracks.select_related("latest").prefetch_related(
        "boards__round", "boards__version", "boards__pending_version"
    )
    return show(request, viewer, "console-tracks", "tracks", form=form, tracks=listed)


@console_view(READ + WRITE)
def edit_track(request: HttpRequest, viewer: Viewer, track_name: str) -> HttpResponse:
    track = get_object_or_404(viewer.challenge.tracks, name=track_name)
    form = TrackForm(posted(request), initial={"text": sources.track_settings(track)})
    if form.attempt(lambda data: sources.publish_track_settings(viewer.person, track, data["text"], form.confirmed)):
        return _published(request, form.outcome, "console-tracks", f"{track} is saved.")
    lead = "This is the track's entry in challenge.yaml. A change that can move a score makes a new version."
    return show(
        request,
        viewer,
        "console-tracks",
        "form",
        form=form,
        heading=f"Edit {track}",
        lead=lead,
        button="Check and save",
    )


@console_view()
def export(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    if builds.is_served(request, found := export_of(viewer.challenge)):
        return exports.folder_file(request, viewer, found)
    return builds.waiting_page(request, found, challenge_context(request, viewer, ""))
