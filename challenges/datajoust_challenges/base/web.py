"""Small things that the views of every app share."""

from collections.abc import Callable
from typing import Any, TypeAlias

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.http import url_has_allowed_host_and_scheme

Person: TypeAlias = AbstractBaseUser
Visitor: TypeAlias = Person | AnonymousUser
View: TypeAlias = Callable[[HttpRequest], HttpResponse]
PAGE_SIZE = 50


def page_of(request: HttpRequest, items: Any, size: int = PAGE_SIZE) -> "Page[Any]":
    return Paginator(items, size).get_page(request.GET.get("page"))


def wants_fragment(request: HttpRequest) -> bool:
    """Whether htmx is refreshing one part of a page."""
    return request.headers.get("HX-Request") == "true"


def report(request: HttpRequest, has_changed: object, message: str, otherwise: str = "") -> None:
    """Success is claimed only where something has changed."""
    if has_changed:
        messages.success(request, message)
    else:
        messages.info(request, otherwise or "It was so already, and nothing has changed.")


def is_local_path(address: str) -> bool:
    """Whether a redirect to it stays on this site."""
    return address.startswith("/") and url_has_allowed_host_and_scheme(address, None)


def signed_in(visitor: Visitor) -> Person:
    if isinstance(visitor, AnonymousUser):
        raise PermissionDenied
    return visitor


def site_address(request: HttpRequest) -> str:
    return settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def middleware(handle: Callable[[HttpRequest, View], HttpResponse]) -> Callable[[View], View]:
    """For a function of the request, and of the view that stands for all that comes after it."""
    return lambda view: lambda request: handle(request, view)
