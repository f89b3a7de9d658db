"""Publishing a folder that is described by its texts and the hashes of its data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F
from pydantic import BaseModel, Field

import datajoust
from datajoust.client import records
from datajoust.folder.fields import DataFile
from datajoust.scoring import challenge as folders
from datajoust.scoring.track import Track
from datajoust.scoring.work import StoredFiles
from datajoust_challenges.api.routes import SHA256, Text
from datajoust_challenges.base.blobs import Blob, local_path
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted, hold
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.folders import publish_folder, require_right_to_publish, scratch_folder
from datajoust_challenges.hosting.lookups import challenge_named
from datajoust_challenges.hosting.models import TrackVersion
from datajoust_challenges.jobs.dispatch import enqueue
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.transfers import uploads
from datajoust_challenges.transfers.models import PublicationRun, Upload
from datajoust_challenges.transfers.plans import rehearse


class FileInfo(BaseModel):
    sha256: str = Field(pattern=SHA256)
    size: int = Field(ge=0, le=2**50)


class FolderRequest(BaseModel):
    texts: dict[DataFile, Text] = Field(max_length=10, description="`challenge.yaml` and the pages, by path.")
    files: dict[DataFile, FileInfo] = Field(max_length=20_000, description="The data files, by path.")
    state: records.ChallengeState | None = Field(None, description="Default: as it is, and public for a new challenge.")
    tracks_only: bool = Field(False, description="Leave the settings, pages and rounds of a challenge as they are.")
    confirmed: str = Field("", pattern=r"^\w*$", max_length=64, description="The plan's `confirmation`.")

    def options(self) -> dict[str, Any]:
        return self.model_dump(include={"state", "tracks_only", "confirmed"})


@contextmanager
def _texts_on_disk(request: FolderRequest) -> Iterator[Path]:
    paths = [*request.texts, *request.files.keys() - request.texts.keys()]
    if {str(parent) for path in paths for parent in Path(path).parents}.intersection(paths):
        raise NotAccepted("One path names both a file and a folder.")
    if "challenge.yaml" not in request.texts or any(len(path.encode()) > 250 for path in paths):
        raise NotAccepted("`texts` must hold challenge.yaml, and no path may be longer than 250 bytes.")
    with scratch_folder() as scratch:
        for name, text in request.texts.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_text(text, encoding="utf-8")
        yield scratch


def _already_held(name: str) -> dict[str, int]:
    """Only this challenge's own files: knowing the hash of another's must not be enough to get it."""
    versions = TrackVersion.objects.filter(track__challenge=challenge_named(name)).values_list("files", flat=True)
    return {blob["sha256"]: blob["size"] for files in versions for blob in files.values()}


def _opened(by: Person, scratch: Path, request: FolderRequest) -> tuple[folders.Challenge, dict[str, Blob]]:
    folder = datajoust.load(scratch)
    require_right_to_publish(by, folder.name)
    needed = {name for track in folder.tracks for name in track.files.names}
    if absent := sorted(needed - request.files.keys() | needed & request.texts.keys()):
        raise NotAccepted(f"`files`, and not `texts`, must describe {absent[0]}.")
    blobs = {name: Blob(sha256=request.files[name].sha256, size=request.files[name].size) for name in needed}
    files = StoredFiles({name: blob["sha256"] for name, blob in blobs.items()}, local_path)
    return replace(folder, tracks=[Track(track.spec, files) for track in folder.tracks]), blobs


def plan(by: Person, request: FolderRequest) -> records.Plan:
    with _texts_on_disk(request) as scratch:
        folder, blobs = _opened(by, scratch, request)
        planned = rehearse(by, folder, blobs, state=request.state, tracks_only=request.tracks_only)
    held = _already_held(planned.name)
    planned.missing = sorted(name for name, blob in blobs.items() if blob["sha256"] not in held)
    return planned


def start(by: Person, request: FolderRequest) -> PublicationRun:
    planned = plan(by, request)
    if planned.confirmation not in (None, request.confirmed):
        raise NeedsConfirmation(planned.warnings)
    for name in planned.missing:
        uploads.complete_upload(by, request.files[name].sha256)
    asked = {"user_id": by.pk, "name": planned.name, "request": request.model_dump()}
    with transaction.atomic():
        hold(f"publications of {by.pk}")
        last = PublicationRun.objects.filter(user=by.pk, name=planned.name).order_by("pk").last()
        if last and not last.is_finished and last.request == asked["request"]:
            return last
        enqueue(run := PublicationRun(**asked))
    return run


def perform(lease: Lease) -> None:
    run = PublicationRun.objects.get(pk=lease.job_id)
    request = FolderRequest.model_validate(run.request)
    try:
        with _texts_on_disk(request) as scratch:
            blobs, held = _opened(run.user, scratch, request)[1], _already_held(run.name)
            for name, blob in blobs.items():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                if blob["sha256"] in held:
                    (scratch / name).symlink_to(local_path(blob["sha256"]))
                else:
                    with (scratch / name).open("xb") as file:
                        uploads.assemble(uploads.complete_upload(run.user, blob["sha256"]), file)
            publication = publish_folder(scratch, run.user, **request.options())
    except (datajoust.Refused, PermissionDenied) as refusal:
        problems = getattr(refusal, "problems", [datajoust.Problem("refused", str(refusal))])
        lease.finish(State.REJECTED, problems=[asdict(problem) for problem in problems], request={})
    else:
        lease.finish(State.DONE, notes=publication.notes, request={})
        used = [blob["sha256"] for blob in blobs.values()]
        for upload in Upload.objects.filter(user=run.user, sha256__in=used, received=F("size")):
            uploads.discard(upload)
