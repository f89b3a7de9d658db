"""Under more load than the cores can take, pages are turned away, so that uploads still get through."""

import random

from django.http import HttpRequest, HttpResponse
from django.urls import is_valid_path

from datajoust_challenges.base.arrivals import seconds_queued
from datajoust_challenges.base.web import View, middleware
from datajoust_platform.outages import unavailable

LONGEST_WAIT = 1.0  # seconds for a free thread, after which a page is not made
_BUSY = "The site is very busy, and takes submissions first. Try again in a moment."
# What a person needs in order to send a submission and to see that it was taken, and a worker to score it.
_NEVER_SHED = {"account_login", "mfa_authenticate", "join", "submit", "submission", "get_challenge", "get_track"}
_NEVER_SHED |= {"greet_worker", "check_lease", "download_job_file"}
# A class that signs up at once is such a load by itself, since each password is slow to hash.
_NEVER_SHED |= {"personal-link", "account_signup"}


def _may_be_shed(request: HttpRequest) -> bool:
    if request.method not in ("GET", "HEAD"):
        return False
    match = is_valid_path(request.path_info)
    return not match or match.url_name not in _NEVER_SHED or "HX-Request" in request.headers


@middleware
def shed_pages(request: HttpRequest, view: View) -> HttpResponse:
    if seconds_queued.get() <= LONGEST_WAIT or not _may_be_shed(request):
        return view(request)
    response = unavailable(request, 503, _BUSY, code="busy")
    # Browsers heed only the second. It differs, or all who were turned away would come back together.
    response["Retry-After"] = response["Refresh"] = random.randint(3, 10)
    vars(response)["_has_been_logged"] = True  # Django would log each as an error.
    return response
