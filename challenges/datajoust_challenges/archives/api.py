from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from pydantic import BaseModel, Field

from datajoust.client.records.archives import BundleInfo, BundleKind, ImportInfo
from datajoust_challenges.api.routes import SHA256, Confirmed, Id, Line, Name, checked, person_of
from datajoust_challenges.archives import bundles, imports, publicity
from datajoust_challenges.archives.forms import NAME, AuthorsForm, ReleaseForm
from datajoust_challenges.archives.models import Bundle, Import
from datajoust_challenges.teams.context import organizer_for
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Reports, archives and imports")


class BundleRequest(BaseModel):
    kind: BundleKind


class ImportRequest(BaseModel):
    name: str = Field(pattern=NAME, description="The challenge's name on this site.")
    upload: str = Field(pattern=SHA256, description="The hash of an export that you have sent to `/uploads`.")


class AuthorsRequest(BaseModel):
    authors: list[Line] = Field(description="In order. Without any, the citation names the organizers.")


class ReleaseRequest(BaseModel):
    licence: Line = ""


def _described(bundle: Bundle) -> BundleInfo:
    known = {"id": bundle.pk, "state": bundle.state, "sha256": bundle.sha256 or None, "size": bundle.size}
    return BundleInfo.model_validate(known | {"problem": "" if bundle.sha256 else bundle.last_failure})


def _bundle(organizer: Viewer, bundle_id: int) -> Bundle:
    return get_object_or_404(Bundle, challenge=organizer.challenge, pk=bundle_id)


@router.route("POST", "/challenges/{challenge}/bundles")
def request_bundle(request: HttpRequest, challenge: Name, body: BundleRequest) -> BundleInfo:
    """Have a worker make the export, the report or the static archive, as a zip. It is kept for a day."""
    return _described(bundles.request_bundle(organizer_for(request, challenge), body.kind, bundles.site_of(request)))


@router.for_organizers("GET", "/bundles/{bundle_id}")
def get_bundle(viewer: Viewer, bundle_id: Id) -> BundleInfo:
    """Ask again until it is `done`."""
    return _described(_bundle(viewer, bundle_id))


@router.route("GET", "/challenges/{challenge}/bundles/{bundle_id}/file")
def download_bundle(request: HttpRequest, challenge: Name, bundle_id: Id) -> HttpResponseBase:
    """The zip. `Range: bytes=N-` resumes it. Each download is in the audit log."""
    organizer = organizer_for(request, challenge)
    return bundles.bundle_file(request, organizer, _bundle(organizer, bundle_id))


@router.route("POST", "/imports")
def start_import(request: HttpRequest, body: ImportRequest) -> ImportInfo:
    """Have a worker make a draft from another site's export. It ends `done`, or `rejected` with the reason."""
    job = imports.start_import(person_of(request), body.name, body.upload)
    return ImportInfo.model_validate(job, from_attributes=True)


@router.route("GET", "/imports/{import_id}")
def get_import(request: HttpRequest, import_id: Id) -> ImportInfo:
    job = get_object_or_404(Import, user=person_of(request).pk, pk=import_id)
    return ImportInfo.model_validate(job, from_attributes=True)


@router.for_organizers("PUT", "/public-results")
def publish_results(viewer: Viewer, body: Confirmed) -> None:
    """Show a finished challenge's final boards to anyone, even if it ran by invitation."""
    publicity.publish_results(viewer.person, viewer.challenge, body.confirmed)


@router.for_organizers("DELETE", "/public-results")
def withdraw_results(viewer: Viewer) -> None:
    publicity.withdraw_results(viewer.person, viewer.challenge)


@router.for_organizers("PUT", "/authors")
def set_authors(viewer: Viewer, body: AuthorsRequest) -> None:
    """Of the citation."""
    names = checked(AuthorsForm({"authors": "\n".join(body.authors)}, viewer.challenge))["authors"]
    publicity.set_authors(viewer.person, viewer.challenge, names)


@router.for_anyone("PUT", "/team/release")
def release_entries(viewer: Viewer, body: ReleaseRequest) -> None:
    """Give your team's final entries, with their descriptions, to whoever may see the results."""
    publicity.release_entries(viewer, checked(ReleaseForm(body.model_dump(), viewer))["licence"])


@router.for_anyone("DELETE", "/team/release")
def withdraw_entries(viewer: Viewer) -> None:
    publicity.withdraw_entries(viewer)
