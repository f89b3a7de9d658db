"""Limits on a request's size, and what every response gets: its headers and, in the API, its shape."""

from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import is_valid_path
from django.utils.cache import patch_cache_control, patch_vary_headers

from datajoust.data.archives import MAX_BYTES
from datajoust_challenges.api.errors import error
from datajoust_challenges.base.extensions import LARGEST_BODIES
from datajoust_challenges.base.web import View, is_api, middleware
from datajoust_challenges.console.publications import MAX_FOLDER_BYTES
from datajoust_challenges.hosting.lookups import challenge_named
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.hosting.services import has_organizer_role
from datajoust_challenges.submissions.sources import largest_upload_to, source_of
from datajoust_challenges.transfers import uploads
from datajoust_challenges.transfers.uploads import HeldFile

_FORM_OVERHEAD = 2**20
_READ_WHOLE = ("application/json", "application/x-www-form-urlencoded")
_INERT = "default-src 'none'; sandbox"
_PAGES = {
    **dict.fromkeys(["default-src", "base-uri", "frame-ancestors"], "'none'"),
    **dict.fromkeys(["script-src", "style-src", "img-src", "media-src", "connect-src", "form-action"], "'self'"),
}


def _largest_body(request: HttpRequest) -> int:
    if not (match := is_valid_path(request.path_info)):
        return MAX_BYTES
    if match.view_name in LARGEST_BODIES or not (user := request.user).is_authenticated:
        return LARGEST_BODIES.get(match.view_name, MAX_BYTES)
    challenge = challenge_named(match.kwargs["challenge_name"]) if "challenge_name" in match.kwargs else None
    if match.view_name == "submit":
        return max(MAX_BYTES, largest_upload_to(round__challenge=challenge))
    if match.view_name == "review-fix":
        boards = Board.objects.filter(round__challenge=challenge).select_related("round")
        reviewed = (source_of(one.version) for one in boards if one.round.is_under_review)
        return max([MAX_BYTES, *(source.largest.bytes for source in reviewed)])
    if match.view_name == "console-tracks" and challenge and challenge.is_organized_by(user):
        return MAX_FOLDER_BYTES
    creates = match.view_name in ("new-challenge", "import-challenge")
    return MAX_FOLDER_BYTES if creates and has_organizer_role(user) else MAX_BYTES


def _too_large(request: HttpRequest, size: int) -> HttpResponse | None:
    if request.content_type in _READ_WHOLE and size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    elif size <= MAX_BYTES + _FORM_OVERHEAD or size <= (limit := _largest_body(request)) + _FORM_OVERHEAD:
        return None
    named = f"{limit // 2**20:,} MB"
    if not is_api(request):
        return HttpResponse(render_to_string("413.html", {"limit": named}), status=413)
    if request.content_type in _READ_WHOLE:
        return error(413, f"A request without a file is at most {named}.")
    in_parts = f"in parts of up to {uploads.PART_SIZE // 2**20} MB, to /api/v1/uploads"
    return error(413, f"A request is at most {named}. Where a track takes a larger file, send it {in_parts}.")


@middleware
def refuse_large_requests(request: HttpRequest, view: View) -> HttpResponse:
    """Answer from the declared length, before any of the body is read or written to disk."""
    length = request.META.get("CONTENT_LENGTH") or "0"
    return _too_large(request, int(length) if length.isdecimal() else 0) or view(request)


@middleware
def take_held_files(request: HttpRequest, view: View) -> HttpResponse:
    """To a view, a file that went straight to the store is one of its form's own."""
    if request.method != "POST" or not (held := HeldFile.named_by(request)):
        return view(request)
    request.FILES.appendlist(held.field_name, held)
    response = _too_large(request, held.upload.size) or view(request)
    if response.status_code < 500:
        with suppress(Exception):  # What the view did stands, and the upkeep discards the file later.
            uploads.discard(held.upload)
    return response


@middleware
def keep_pages_private(request: HttpRequest, view: View) -> HttpResponse:
    """Pages differ by visitor, and one address serves both a page and its live part."""
    response = view(request)
    if request.headers.get("HX-Request") and response.status_code == 302:
        # After a session ends, the sign-in page must replace the page and not a part of it.
        response = HttpResponse(headers={"HX-Refresh": "true"})
    patch_cache_control(response, private=True, no_cache=True)
    patch_vary_headers(response, ["HX-Request"])
    return response


@middleware
def shape_api_errors(request: HttpRequest, view: View) -> HttpResponse:
    """Errors that arise outside a route, such as an unknown path or a crash, get the API's shape too."""
    response = view(request)
    if is_api(request) and response.status_code >= 400 and "json" not in response.get("Content-Type", ""):
        shaped = error(response.status_code, f"{HTTPStatus(response.status_code).phrase}.")
        for name in {"Allow", "Content-Range"}.intersection(response.headers):
            shaped[name] = response[name]
        return shaped
    return response


def _policy(request: HttpRequest, response: HttpResponse) -> str:
    """Nothing inline, and nothing from another host."""
    if response.get("Content-Disposition", "").startswith("attachment"):
        return _INERT
    policy = dict(_PAGES)
    # Browsers hold every redirect after a form to `form-action`, and signing in may lead on to a download.
    if settings.S3_PUBLIC_URL:
        for name in ("form-action", "connect-src"):  # Large files go to it in parts.
            policy[name] += " {0.scheme}://{0.netloc}".format(urlsplit(settings.S3_PUBLIC_URL))
    if settings.SOCIALACCOUNT_PROVIDERS and request.path_info.startswith("/accounts/"):
        del policy["form-action"]  # A provider may pass the browser on to any host.
    if request.resolver_match and request.resolver_match.view_name == "api:openapi-view":
        policy["img-src"] += " data: blob:"  # Swagger's icons, and the images that it fetches
    return "; ".join(f"{name} {sources}" for name, sources in policy.items())


@middleware
def add_content_policy(request: HttpRequest, view: View) -> HttpResponse:
    response = view(request)
    if not (settings.DEBUG and response.status_code >= 400):  # Django's debug pages are all inline.
        response.setdefault("Content-Security-Policy", _policy(request, response))
    return response
