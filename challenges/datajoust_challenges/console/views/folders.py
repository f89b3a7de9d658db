"""Creating a challenge, changing its tracks, and rescoring a board on the new version."""

import tempfile
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from datajoust.scoring.benchmark import BENCHMARKS
from datajoust_challenges.audit.log import differences, recorded
from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.forms import Form, text_area, title_field
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.base.web import Person, page_of, report, signed_in, wants_fragment
from datajoust_challenges.console import publications
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.console.views.lifecycle import name_field
from datajoust_challenges.hosting.folders import Export, Publication
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.lookups import find_track
from datajoust_challenges.hosting.models import Challenge, Track
from datajoust_challenges.leaderboards.standings import rank_changes
from datajoust_challenges.repeats.middleware import slow
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.services import rescores
from datajoust_challenges.teams.context import READ, WRITE
from datajoust_challenges.transfers import uploads

_SIZE_LIMIT = f"{publications.MAX_FOLDER_BYTES // 2**30} GB"


class ZipForm(Form):
    folder = forms.FileField(
        label="Challenge folder, as a zip",
        required=False,
        help_text=f"With challenge.yaml, its pages and its data. Up to {_SIZE_LIMIT}.",
        widget=forms.FileInput(
            {
                "accept": ".zip",
                "data-max-bytes": publications.MAX_FOLDER_BYTES,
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
                return publications.publish_zip(
                    by, file, challenge, tracks_only=data.get("scope") == "tracks", confirmed=self.confirmed
                )
            except NeedsConfirmation:
                self.data = {name: self.data.get(name) for name in self.data} | {"kept": uploads.keep(by, file)}
                self["folder"].help_text = "Your upload is kept. Choose a file only to replace it."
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
    name = name_field()


class TrackForm(EditForm):
    merges_lines = True
    text = forms.CharField(
        label="Settings", max_length=500_000, widget=text_area(24, **{"class": "code", "spellcheck": "false"})
    )

    def __init__(self, data: Any, track: Track) -> None:
        self.track = track
        super().__init__(data, track.challenge, self._values)

    def _values(self) -> dict[str, Any]:
        self.export = Export(self.challenge)
        text = publications.track_settings(self.export, self.track.name)
        return {"text": text, "Version": self.challenge.tracks.get(pk=self.track.pk).latest}

    def lock(self) -> AbstractContextManager[None]:
        return nullcontext()  # Checking the data is slow. Publishing then compares `export` under the lock.


def _published(request: HttpRequest, publication: Publication, section: str) -> HttpResponse:
    for note in publication.notes:
        messages.warning(request, note)
    return redirect(section, publication.challenge.name)


@slow
@login_required
@permission_required("hosting.add_challenge", raise_exception=True)
@require_http_methods(READ + WRITE)
def create(request: HttpRequest) -> HttpResponse:
    by, is_template = signed_in(request.user), "benchmark" in request.POST
    template = TemplateForm(request.POST if is_template else None)
    upload = ZipForm(request.POST, request.FILES) if request.method == "POST" and not is_template else ZipForm()
    if template.attempt(lambda data: publications.publish_template(by, **data)) or upload.publish(by):
        messages.success(request, "The challenge is created, as a draft.")
        return _published(request, template.outcome or upload.outcome, "console")
    status = 400 if request.method == "POST" else 200
    return render(request, "console/create.html", {"template": template, "upload": upload}, status=status)


@slow
@console_view("console-tracks", READ + WRITE)
def tracks(console: Console) -> HttpResponse:
    form = UpdateForm(console.posted(), console.request.FILES or None)
    with recorded() as events:
        is_published = form.publish(console.by, console.challenge)
    if is_published:
        report(console.request, events, "The challenge is updated.")
        return _published(console.request, form.outcome, "console-tracks")
    listed = console.challenge.tracks.select_related("latest").prefetch_related(
        "boards__round", "boards__version", "boards__pending_version"
    )
    return console.show("tracks", form=form, tracks=listed)


@slow
@console_view("console-tracks", READ + WRITE)
def edit_track(console: Console, track_name: str) -> HttpResponse:
    track = find_track(console.challenge, track_name)
    form = TrackForm(console.posted(), track)
    if form.attempt(
        lambda data: publications.publish_track_settings(console.by, track, form.export, data["text"], form.confirmed)
    ):
        report(console.request, form.has_changed_anything, f"{refreshed(track)} is saved.")
        return _published(console.request, form.outcome, "console-tracks")
    lead = "This is the track's entry in challenge.yaml. A change that can move a score makes a new version."
    return console.ask(form, f"Edit {track}", "Check and save", lead)


@console_view("console-tracks", READ + WRITE)
def rescore(console: Console, round_name: str, track_name: str) -> HttpResponse:
    board, by, step = console.board(round_name, track_name), console.by, console.request.POST.get("step")
    if step == "start":
        rescores.start(by, board)
        return redirect(console.request.path)
    if step == "abandon":
        with locked(console.challenge):
            pending = refreshed(board).pending_version
            if pending and console.request.POST.get("version", pending.sha256) != pending.sha256:
                raise NotAccepted("Nothing was changed: this board is now being rescored on another version.")
            rescores.abandon(by, board)
        said = f"The rescoring is abandoned, and the board is as it was. The current version is {board.track.latest}."
        if board.track.latest == pending:
            said += " Another round uses it. To go back there too, discard it under Versions."
        return console.done(said, pending, f"No rescoring was under way. {board} shows version {board.version}.")
    form = Form(console.posted())
    if form.attempt(lambda _: rescores.switch(by, board, console.request.POST.get("version", ""), form.confirmed)):
        return console.done(f"{board} now shows version {board.version}.")
    board = console.board(round_name, track_name)
    target = board.pending_version or board.track.latest or board.version
    splits = [split for split in visibility.splits(console.viewer, board.round) if split in target.scorer.splits]
    split = next((one for one in splits if one == console.request.GET.get("split")), splits[0])
    context: dict[str, Any] = {"board": board, "target": target, "form": form, "split": split, "splits": splits}
    context["changes"] = differences(board.version.described(), target.described())
    if board.pending_version:
        context |= {"progress": rescores.progress(board), "page": page_of(console.request, rank_changes(board, split))}
    return console.show("_rescoring" if wants_fragment(console.request) else "rescoring", **context)
