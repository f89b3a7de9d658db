from functools import partial

from django.http import Http404, HttpRequest, HttpResponseBase

from datajoust.kit.writer import software_digest, write_kit
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.hosting import builds
from datajoust_challenges.hosting.folders import Export, write_zip
from datajoust_challenges.hosting.lookups import boards_of, find_board
from datajoust_challenges.hosting.models import Challenge, Round, TrackVersion
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.kits.models import FolderExport, Kit
from datajoust_challenges.teams.viewer import Viewer


def kit_for(viewer: Viewer, round_: Round, track_name: str | None, *, with_data: bool) -> Kit:
    """The round's kit, or one track's. The caller checks `may_take_data`."""
    if not viewer.may_see_round(round_):
        raise Http404("The round has not opened yet.")
    boards = [find_board(boards_of(round_), track_name)] if track_name else boards_of(round_)
    software = software_digest([board.version.scorer for board in boards])
    content = ([board.version.sha256 for board in boards], with_data, software, viewer.challenge.name)
    versions = [board.version_id for board in boards]
    return builds.requested(Kit, viewer.challenge, content, versions=versions, with_data=with_data)


def file_name(kit: Kit, track_name: str | None) -> str:
    parts = [kit.challenge.name, track_name, "kit" if kit.with_data else "kit-without-data"]
    return "-".join(filter(None, parts)) + ".zip"


def build_kit(lease: Lease) -> None:
    kit = Kit.objects.get(pk=lease.job_id)
    tracks = [TrackVersion.objects.get(pk=pk).warm_scorer for pk in kit.versions]
    builds.store(lease, kit, partial(write_kit, name=kit.challenge.name, tracks=tracks, with_data=kit.with_data))


def export_of(challenge: Challenge) -> FolderExport:
    """The challenge's folder as it is now, hidden data and all."""
    export = Export(challenge)
    content = {"texts": export.texts(), "blobs": export.blobs}
    return builds.requested(FolderExport, challenge, content, **content)


def build_export(lease: Lease) -> None:
    export = FolderExport.objects.get(pk=lease.job_id)
    builds.store(lease, export, partial(write_zip, top=export.challenge.name, texts=export.texts, blobs=export.blobs))


def folder_file(request: HttpRequest, viewer: Viewer, export: FolderExport) -> HttpResponseBase:
    response = builds.download(request, export, f"{viewer.challenge.name}.zip")
    subject = f"the challenge folder, with its hidden data{' (resumed)' if response.status_code == 206 else ''}"
    record(viewer.person, viewer.challenge, Action.EXPORTED, subject)
    return response
