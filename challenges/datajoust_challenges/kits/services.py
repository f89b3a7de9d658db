import hashlib
import tempfile
from functools import partial

from django.db import transaction
from django.http import Http404
from django.utils import timezone

from datajoust.kit.building import software_digest, write_kit
from datajoust_challenges.blobs import store_stream
from datajoust_challenges.hosting.context import boards_of, find_board
from datajoust_challenges.hosting.models import Round, TrackVersion
from datajoust_challenges.hosting.warm import scorer_for
from datajoust_challenges.jobs import dispatch, policy
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.kits.models import Kit
from datajoust_challenges.submissions.visibility import Viewer


def kit_for(viewer: Viewer, round_: Round, track_name: str | None, *, with_data: bool) -> Kit:
    """The round's kit, or one track's. The first to ask for it has it built. The caller checks `may_take_data`."""
    if not viewer.may_see_round(round_):
        raise Http404("The round has not opened yet.")
    boards = [find_board(boards_of(round_), track_name)] if track_name else boards_of(round_)
    content = (viewer.challenge.pk, [board.version.sha256 for board in boards], with_data, software_digest())
    fields = {"challenge": viewer.challenge, "versions": [board.version_id for board in boards], "with_data": with_data}
    due = {"due_at": timezone.now() + policy.resend_delay()}
    kit, is_new = Kit.objects.get_or_create(
        key=hashlib.sha256(repr(content).encode()).hexdigest(), defaults=fields | due
    )
    if is_new:
        transaction.on_commit(partial(dispatch.send, Kit, kit.pk))
    return kit


def file_name(kit: Kit, track_name: str | None) -> str:
    return (
        "-".join(filter(None, [kit.challenge.name, track_name, "kit" if kit.with_data else "kit-without-data"]))
        + ".zip"
    )


def build(lease: Lease) -> None:
    kit = Kit.objects.get(pk=lease.job_id)
    tracks = [scorer_for(TrackVersion.objects.get(pk=pk)) for pk in kit.versions]
    with tempfile.TemporaryFile() as file:
        write_kit(file, kit.challenge.name, tracks, with_data=kit.with_data)
        lease.finish(State.DONE, **store_stream(file))
