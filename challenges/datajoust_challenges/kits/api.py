from django.http import HttpRequest, HttpResponseBase
from ninja import Query

from datajoust.client import records
from datajoust_challenges import blobs
from datajoust_challenges.api.routing import BoardQuery, Name, Router, viewer_for
from datajoust_challenges.hosting.context import find_round
from datajoust_challenges.kits.models import Kit
from datajoust_challenges.kits.services import file_name, kit_for
from datajoust_challenges.rules import NotAccepted
from datajoust_challenges.teams.admission import require_no_obstacle

router = Router("Kits")


class KitQuery(BoardQuery):
    """Without `track`, the kit holds every track of the round."""

    data: bool = True


def _kit(request: HttpRequest, challenge: str, query: KitQuery) -> Kit:
    if not (viewer := viewer_for(request, challenge)).may_take_data:
        require_no_obstacle(viewer.person, viewer.challenge)
    return kit_for(viewer, find_round(viewer.challenge, query.round), query.track, with_data=query.data)


@router.route("GET", "/challenges/{challenge}/kit", public=True)
def get_kit(request: HttpRequest, challenge: Name, query: Query[KitQuery]) -> records.KitInfo:
    """The first request has the kit built. Ask again until it is `done`."""
    kit = _kit(request, challenge, query)
    return records.KitInfo.model_validate({"state": kit.state, "sha256": kit.sha256 or None, "size": kit.size})


@router.route("GET", "/challenges/{challenge}/kit/file", public=True)
def download_kit(request: HttpRequest, challenge: Name, query: Query[KitQuery]) -> HttpResponseBase:
    """The zip. `Range: bytes=N-` resumes it."""
    if not (kit := _kit(request, challenge, query)).sha256:
        raise NotAccepted("The kit is not built yet.")
    return blobs.download(request, kit.sha256, file_name(kit, query.track))
