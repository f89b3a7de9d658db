"""A track's history, and the ways back."""

from django.http import HttpResponse
from django.urls import reverse

from datajoust_challenges.audit.log import recorded
from datajoust_challenges.base.forms import Form
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.console.views.steps import take_step
from datajoust_challenges.hosting import tracks
from datajoust_challenges.hosting.lookups import find_track
from datajoust_challenges.hosting.models import Track
from datajoust_challenges.submissions.services import rollbacks
from datajoust_challenges.teams.context import READ, WRITE


def _history_of(track: Track) -> str:
    return reverse("console-versions", args=[track.challenge.name, track.name])


@console_view("console-tracks")
def list_versions(console: Console, track_name: str) -> HttpResponse:
    track = find_track(console.challenge, track_name)
    return console.show("versions", track=track, entries=tracks.history(track))


@console_view("console-tracks", READ + WRITE)
def discard(console: Console, track_name: str, version_name: str) -> HttpResponse:
    version = tracks.find_version(track := find_track(console.challenge, track_name), version_name)
    return take_step(
        console,
        lambda confirmed: rollbacks.discard(console.by, track, version, confirmed),
        f"Discard version {version} of {track}",
        "Discard",
        "Any rescoring on it stops, and new rounds and exports get the version before. It stays in the history.",
        f"Version {version} is discarded.",
        _history_of(track),
    )


@console_view("console-tracks", READ + WRITE)
def roll_back(console: Console, track_name: str, version_name: str) -> HttpResponse:
    version = tracks.find_version(track := find_track(console.challenge, track_name), version_name)
    form = Form(console.posted())
    with recorded() as events:
        is_done = form.attempt(lambda _: rollbacks.roll_back(console.by, track, version, form.confirmed))
    if not is_done:
        lead = "It becomes the current version, and the boards go back to the scores that they had on it."
        return console.ask(form, f"Roll {track} back to version {version}", "Roll back", lead)
    if not (waiting := form.outcome):
        return console.done(f"{track} is back on version {version}.", events, to=_history_of(track))
    said = f"Newer submissions to {' and '.join(map(str, waiting))} need a score on it. Then switch the board."
    return console.done(
        f"Version {version} is current. {said}", to=reverse("console-rescoring", args=waiting[0].url_arguments)
    )


@console_view("console-tracks", READ + WRITE)
def retire(console: Console, track_name: str) -> HttpResponse:
    track = find_track(console.challenge, track_name)
    return take_step(
        console,
        lambda confirmed: tracks.retire(console.by, track, confirmed),
        f"Retire {track}",
        "Retire",
        "It takes no more submissions, and no new round gets it. Its scores are kept, and you can bring it back.",
        f"{track} is retired.",
    )


@console_view("console-tracks", READ + WRITE)
def restore(console: Console, track_name: str) -> HttpResponse:
    track = find_track(console.challenge, track_name)
    return take_step(
        console,
        lambda confirmed: tracks.restore(console.by, track, confirmed),
        f"Bring back {track}",
        "Bring it back",
        "It takes submissions again, in each of its rounds that has not closed.",
        f"{track} is back.",
    )
