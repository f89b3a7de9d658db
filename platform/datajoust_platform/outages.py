"""What a visitor is told when a request fails for want of the database, the file store, a provider or disk space."""

import errno
import sqlite3
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

from datajoust_challenges.api.errors import error
from datajoust_challenges.base.web import is_api

_FULL = 507, "The site has run out of storage, and could not finish this. Tell its operator, and try again later."
_DOWN = "The site's {} does not answer, so it could not finish this. Try again in a moment."
_POSTGRES_DISK_FULL = "53100"


def _is_full(fault: BaseException) -> bool:
    answer = getattr(fault, "response", None)  # of an S3 store
    return (
        (isinstance(fault, OSError) and fault.errno in (errno.ENOSPC, errno.EDQUOT))
        or getattr(fault, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(fault, "sqlstate", None) == _POSTGRES_DISK_FULL
        or (isinstance(answer, dict) and answer.get("ResponseMetadata", {}).get("HTTPStatusCode") == 507)
    )


def outage(fault: BaseException | None) -> tuple[int, str] | None:
    """A status and a sentence. Cleaning up after such a failure often fails too, so earlier errors count."""
    faults = []
    while fault is not None and fault not in faults:
        faults.append(fault)
        fault = fault.__cause__ or (None if fault.__suppress_context__ else fault.__context__)
    if any(map(_is_full, faults)):
        return _FULL
    for one in reversed(faults):
        if isinstance(one, OperationalError | InterfaceError):
            return 503, _DOWN.format("database")
        if type(one).__module__.partition(".")[0] in ("botocore", "s3transfer"):  # An embedded site imports neither.
            return 503, _DOWN.format("file store")
        if type(one).__module__ == "requests.exceptions":  # Among pages, only allauth's use that library.
            return 503, _DOWN.format("sign-in provider")
    return None


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, whether a view or a middleware raised it."""
    if (found := outage(sys.exception())) is None:
        return defaults.server_error(request)
    response = unavailable(request, *found)
    if response.status_code == 503:
        response["Retry-After"] = 5
    return response


def unavailable(request: HttpRequest, status: int, message: str, code: str = "") -> HttpResponse:
    if is_api(request):
        return error(status, message, code)
    # Without the request, which would need the database to say who is signed in.
    return HttpResponse(render_to_string("outage.html", {"message": message}), status=status)
