from django.http import HttpRequest, HttpResponseBase
from ninja import Query

from datajoust.client import records
from datajoust_challenges.api.routes import Name, Router
from datajoust_challenges.console.api import rescoring as console
from datajoust_challenges.hosting import builds
from datajoust_challenges.hosting.lookups import find_round
from datajoust_challenges.kits.models import Kit
from datajoust_challenges.kits.services import export_of, file_name, folder_file, kit_for
from datajoust_challenges.teams.admission import require_no_obstacle
from datajoust_challenges.teams.context import BoardQuery, organizer_for, viewer_for

router = Router("Kits")


class KitQuery(BoardQuery):
    """Without `track`, the kit holds every track of the round."""

    data: bool = True


def _kit(request: HttpRequest, challenge: str, query: KitQuery) -> Kit:
    if not (viewer := viewer_for(request, challenge)).may_take_data:
        require_no_obstacle(viewer.person, viewer.challenge)
    return kit_for(viewer, find_round(viewer.challenge, query.round), query.track, with_data=query.data)


@router.route("GET", "/challenges/{challenge}/kit", public=True)
def get_kit(request: HttpRequest, challenge: Name, query: Query[KitQuery]) -> records.BuildInfo:
    """The first request has the kit built. Ask again until it is `done`."""
    return builds.described(_kit(request, challenge, query))


@router.route("GET", "/challenges/{challenge}/kit/file", public=True)
def download_kit(request: HttpRequest, challenge: Name, query: Query[KitQuery]) -> HttpResponseBase:
    """The zip. `Range: bytes=N-` resumes it."""
    return builds.download(request, kit := _kit(request, challenge, query), file_name(kit, query.track))


@console.router.route("GET", "/challenges/{challenge}/folder")
def get_folder(request: HttpRequest, challenge: Name) -> records.BuildInfo:
    """The first request has the challenge's folder zipped. Ask again until it is `done`."""
    return builds.described(export_of(organizer_for(request, challenge).challenge))


@console.router.route("GET", "/challenges/{challenge}/folder/file")
def download_folder(request: HttpRequest, challenge: Name) -> HttpResponseBase:
    """The zip, with the hidden data. `Range: bytes=N-` resumes it. Each download is in the audit log."""
    viewer = organizer_for(request, challenge)
    return folder_file(request, viewer, export_of(viewer.challenge))
