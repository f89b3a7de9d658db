"""Asking for an import, and having a worker do it."""

from django.core.exceptions import PermissionDenied
from django.db import transaction

from datajoust import Refused
from datajoust.scoring.work import LeaseLost
from datajoust_challenges.archives.bundles import PLANNED_SECONDS
from datajoust_challenges.archives.models import Import
from datajoust_challenges.base.rules import NotAccepted, hold
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.folders import scratch_folder
from datajoust_challenges.hosting.lifecycle import holder_of
from datajoust_challenges.hosting.services import has_organizer_role
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.dispatch import enqueue
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.transfers import uploads


def require_right_to_import(by: Person, name: str) -> None:
    if not has_organizer_role(by):
        raise PermissionDenied("Only organizers create challenges.")
    if holder_of(name):
        raise NotAccepted(f"There is already a challenge named {name}. Import it under another name.")


def start_import(by: Person, name: str, sha256: str) -> Import:
    """Of a file that this person has uploaded."""
    with transaction.atomic():
        hold(f"imports of {by.pk}")
        asked = {"user_id": by.pk, "name": name, "upload": sha256}
        if under_way := Import.objects.filter(**asked, state__in=UNFINISHED).first():
            return under_way
        require_right_to_import(by, name)
        uploads.complete_upload(by, sha256)
        enqueue(job := Import(**asked, time_limit=policy.time_limit(PLANNED_SECONDS)))
    return job


def perform_import(lease: Lease) -> None:
    # Imported here, so that the web process goes without them.
    from datajoust_challenges.archives.moving.importing import checked_import
    from datajoust_challenges.archives.moving.reading import opened_export

    job = Import.objects.get(pk=lease.job_id)
    try:
        upload = uploads.complete_upload(job.user, job.upload)
        with scratch_folder() as scratch:
            with (path := scratch / "export.zip").open("wb") as file:
                uploads.assemble(upload, file)
            with opened_export(path) as export, checked_import(export) as insert, transaction.atomic():
                require_right_to_import(job.user, job.name)
                insert(job.user, job.name)
                if not lease.finish(State.DONE):
                    raise LeaseLost
    except (Refused, PermissionDenied) as refusal:
        lease.finish(State.REJECTED, problem=str(refusal))
    else:
        uploads.discard(upload)
