from ninja import Query
from pydantic import Field

from datajoust.client import records
from datajoust.client.records.tracks import ChangedSetting, Rollback, TrackSettings, TrackSummary, VersionInfo
from datajoust_challenges.api.routes import Confirmed, Name, Paging, Text
from datajoust_challenges.audit.log import recorded
from datajoust_challenges.console import publications
from datajoust_challenges.hosting import tracks
from datajoust_challenges.hosting.folders import Export
from datajoust_challenges.hosting.lookups import find_track
from datajoust_challenges.hosting.models import Track
from datajoust_challenges.submissions.services import rollbacks
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Tracks and their versions")


class TrackEdit(Confirmed):
    text: Text = Field(max_length=500_000, description="The track's entry in `challenge.yaml`.")


def _summary(track: Track) -> TrackSummary:
    assert track.latest is not None
    rounds = list(track.boards.order_by("round__opens_at").values_list("round__name", flat=True))
    return TrackSummary(
        name=track.name, title=track.title, version=track.latest.sha256, rounds=rounds, retired=track.is_retired
    )


def _version(entry: tracks.VersionEntry) -> VersionInfo:
    return VersionInfo(
        number=entry.number,
        version=entry.version.sha256,
        state=entry.state,
        created_at=entry.version.created_at,
        shown_in=[one.name for one in entry.shown_in],
        rescoring_in=[one.name for one in entry.rescoring_in],
        changes=[ChangedSetting(what=what, before=before, after=after) for what, before, after in entry.changes],
    )


@router.for_organizers("GET", "/tracks")
def list_tracks(viewer: Viewer, paging: Query[Paging]) -> records.Page[TrackSummary]:
    return paging.page(viewer.challenge.tracks.select_related("latest"), _summary)


@router.for_organizers("GET", "/tracks/{track}/settings")
def get_track_settings(viewer: Viewer, track: Name) -> TrackSettings:
    name = find_track(viewer.challenge, track).name
    return TrackSettings(text=publications.track_settings(Export(viewer.challenge), name))


# Checking the data is too slow for one transaction, and a second call finds nothing left to change.
@router.for_organizers("PUT", "/tracks/{track}/settings", knows_repeats=True)
def edit_track(viewer: Viewer, track: Name, body: TrackEdit) -> records.Outcome:
    """A change that can move a score makes a new version."""
    found, base = find_track(viewer.challenge, track), Export(viewer.challenge)
    with recorded() as events:
        publication = publications.publish_track_settings(viewer.person, found, base, body.text, body.confirmed)
    return records.Outcome(changed=bool(events), sentences=[*map(str, events), *publication.notes])


@router.for_organizers("GET", "/tracks/{track}/versions")
def list_versions(viewer: Viewer, track: Name, paging: Query[Paging]) -> records.Page[VersionInfo]:
    """Newest first. Elsewhere, name a version by its number or by the start of its hash."""
    return paging.page(tracks.history(find_track(viewer.challenge, track)), _version)


@router.for_organizers("POST", "/tracks/{track}/versions/{version}/discard")
def discard_version(viewer: Viewer, track: Name, version: Name, body: Confirmed) -> None:
    """One on which no team is ranked yet. The version before it is then current again."""
    found = find_track(viewer.challenge, track)
    rollbacks.discard(viewer.person, found, tracks.find_version(found, version), body.confirmed)


@router.for_organizers("POST", "/tracks/{track}/versions/{version}/rollback")
def roll_back(viewer: Viewer, track: Name, version: Name, body: Confirmed) -> Rollback:
    """Make it current, and move the boards to it. Call it again for those that are `waiting` for new scores."""
    found = find_track(viewer.challenge, track)
    with recorded() as events:
        waiting = rollbacks.roll_back(viewer.person, found, tracks.find_version(found, version), body.confirmed)
    return Rollback(changed=bool(events), sentences=list(map(str, events)), waiting=[one.round.name for one in waiting])


@router.for_organizers("POST", "/tracks/{track}/retire")
def retire_track(viewer: Viewer, track: Name, body: Confirmed) -> None:
    """It takes no more submissions, and no new round gets it."""
    tracks.retire(viewer.person, find_track(viewer.challenge, track), body.confirmed)


@router.for_organizers("POST", "/tracks/{track}/restore")
def restore_track(viewer: Viewer, track: Name, body: Confirmed) -> None:
    tracks.restore(viewer.person, find_track(viewer.challenge, track), body.confirmed)
