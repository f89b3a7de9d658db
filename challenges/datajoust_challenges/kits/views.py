from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render

from datajoust_challenges import blobs
from datajoust_challenges.hosting.context import challenge_context, challenge_view
from datajoust_challenges.kits.services import file_name, kit_for
from datajoust_challenges.submissions.visibility import Viewer


@challenge_view()
def kit(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    """The file or, until it is built, a page that waits for it."""
    if not viewer.may_take_data:
        return redirect("join", viewer.challenge.name)
    context, track_name = challenge_context(request, viewer, "data"), request.GET.get("track")
    found = kit_for(viewer, context["round"], track_name, with_data=request.GET.get("data") != "no")
    if found.sha256 and not request.headers.get("HX-Request"):
        return blobs.download(request, found.sha256, file_name(found, track_name))
    return render(request, "kits/waiting.html", context | {"kit": found})
