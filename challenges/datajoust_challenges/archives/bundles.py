"""Asking for an export, a report or a static archive, and having a worker make it."""

import uuid
from typing import IO

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from datajoust_challenges.archives.models import Bundle
from datajoust_challenges.archives.publicity import require_finished
from datajoust_challenges.archives.reporting.boards import final_boards
from datajoust_challenges.archives.zips import ZipWriter
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting import builds
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.teams.viewer import Viewer

PLANNED_SECONDS = 3600  # for copying every file of a large challenge
_IN_THE_LOG = {
    Bundle.Kind.EXPORT: "the whole challenge, with its hidden data, its roster and every entry",
    Bundle.Kind.REPORT: "the report, with hidden data and every entry",
    Bundle.Kind.STATIC_ARCHIVE: "a static archive",
}


def site_of(request: HttpRequest) -> str:
    return settings.SITE_URL or f"{request.scheme}://{request.get_host()}"


def require_ready(challenge: Challenge, kind: str) -> None:
    if kind == Bundle.Kind.REPORT and not final_boards(challenge):
        raise NotAccepted("No round has final results yet. Close one and reveal it first.")
    if kind == Bundle.Kind.STATIC_ARCHIVE:
        require_finished(challenge)
        if not challenge.shows_results_to_strangers:
            raise NotAccepted("A static archive holds only what a stranger may see. Make the results public first.")


def request_bundle(organizer: Viewer, kind: str, site: str) -> Bundle:
    """One that no worker has begun will be as new as any."""
    by, challenge = organizer.person, organizer.challenge
    with organizing(by, challenge, even_archived=True):
        require_ready(challenge, kind)
        waiting = Bundle.objects.filter(challenge=challenge, kind=kind, asked_by=by.pk, state=State.QUEUED).first()
        fields = {"kind": kind, "asked_by_id": by.pk, "site": site, "time_limit": policy.time_limit(PLANNED_SECONDS)}
        return waiting or builds.requested(Bundle, challenge, uuid.uuid4().hex, **fields)


def build_bundle(lease: Lease) -> None:
    # Imported here, so that the web process goes without them.
    from datajoust_challenges.archives.moving.exporting import write_export
    from datajoust_challenges.archives.reporting.report import write_report
    from datajoust_challenges.archives.reporting.static_archive import write_static_archive

    bundle = Bundle.objects.get(pk=lease.job_id)
    challenge, organizer = bundle.challenge, Viewer(bundle.asked_by, bundle.challenge)

    def write(file: IO[bytes]) -> None:
        with ZipWriter(file) as archive:
            if bundle.kind == Bundle.Kind.EXPORT:
                write_export(archive, challenge, bundle.site)
            elif bundle.kind == Bundle.Kind.REPORT:
                write_report(archive, organizer, bundle.site)
            else:
                write_static_archive(archive, challenge, bundle.site)

    try:
        if not organizer.is_organizer:
            raise NotAccepted(f"{bundle.asked_by} is no longer an organizer.")
        require_ready(challenge, bundle.kind)
    except NotAccepted as refusal:
        lease.finish(State.REJECTED, log=str(refusal))
    else:
        builds.store(lease, bundle, write)


def bundle_file(request: HttpRequest, organizer: Viewer, bundle: Bundle) -> HttpResponseBase:
    require_ready(organizer.challenge, bundle.kind)
    response = builds.download(request, bundle, f"{organizer.challenge.name}-{bundle.kind}.zip")
    subject = _IN_THE_LOG[Bundle.Kind(bundle.kind)] + (" (resumed)" if response.status_code == 206 else "")
    record(organizer.person, organizer.challenge, Action.EXPORTED, subject)
    return response
