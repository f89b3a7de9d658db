"""Declaring a route."""

from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Annotated, Any, TypeVar, get_type_hints

import ninja
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase
from ninja.security import HttpBearer
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust_challenges.api.errors import STATUSES
from datajoust_challenges.api.models import Token
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.base.web import Person, signed_in
from datajoust_challenges.repeats.api import PARAMETER, once

T = TypeVar("T")
ViewT = TypeVar("ViewT", bound=Callable[..., Any])
SLUG = r"^[A-Za-z0-9_-]{1,64}$"
SHA256 = r"^[0-9a-f]{64}$"
Name = Annotated[str, ninja.Path(pattern=SLUG)]
Id = Annotated[int, ninja.Path(ge=1, le=2**62)]
Line = Annotated[str, Field(pattern=r"^[^\x00-\x1f]*$")]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_FILE = {"description": "The file.", "content": {"*/*": {}}}
# Only described, since Ninja would build a model for each status of each route, which doubles the site's start.
_ERROR = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
_ERRORS = {status: {"description": HTTPStatus(status).phrase, "content": _ERROR} for status in sorted(STATUSES)}


class BearerToken(HttpBearer):
    """Cookies count for nothing here, so no other site can make a browser act through the API."""

    def __init__(self, *, optional: bool) -> None:
        super().__init__()
        self._optional = optional

    def __call__(self, request: HttpRequest) -> Any:
        request.user = AnonymousUser()
        return self._optional if "Authorization" not in request.headers else super().__call__(request)

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        if found := Token.find(token):
            request.user = found.user
        return found


class Router(ninja.Router):
    def __init__(self, tag: str) -> None:
        super().__init__(tags=[tag])

    def route(
        self,
        method: str,
        path: str,
        *,
        public: bool = False,
        knows_repeats: bool = False,
        auth: HttpBearer | None = None,
        openapi_extra: dict[str, Any] | None = None,
    ) -> Callable[[ViewT], ViewT]:
        """The view's return type is its answer's schema. It needs an account's token, unless `public` or by `auth`.

        A call that changes something honours `Idempotency-Key`, unless it `knows_repeats` or takes the `key` itself.
        """

        def register(view: ViewT) -> ViewT:
            hints, extra = get_type_hints(view), {"responses": _ERRORS, **(openapi_extra or {})}
            answer = hints["return"]
            if is_guarded := method != "GET" and not knows_repeats and "key" not in hints:
                extra["parameters"] = [PARAMETER]
            if answer is HttpResponseBase:
                answer, extra["responses"] = None, _ERRORS | {200: _FILE, 206: _FILE}
            if public:
                extra["security"] = [{"BearerToken": []}, {}]
            names: dict[str, Any] = {"operation_id": view.__name__, "url_name": view.__name__}
            response = {200: answer, 400: records.Error}
            guard = auth or BearerToken(optional=public)
            self.api_operation([method], path, auth=guard, response=response, openapi_extra=extra, **names)(
                once(view) if is_guarded else view
            )
            return view

        return register


class Confirmed(BaseModel):
    confirmed: Line = Field("", description="The `confirmation` of the warning that refused this request before.")


class Paging(BaseModel):
    offset: int = Field(0, ge=0, le=2**31)
    limit: int = Field(100, ge=1, le=1000)

    def page(self, rows: Sequence[Any] | QuerySet[Any], describe: Callable[[Any], T]) -> records.Page[T]:
        count = rows.count() if isinstance(rows, QuerySet) else len(rows)
        return records.Page(items=[describe(row) for row in rows[self.offset : self.offset + self.limit]], count=count)


def checked(form: BaseForm) -> dict[str, Any]:
    """The values of a page's form, bound to a request's body. So page and API have the same checks and messages."""
    if form.is_valid():
        return form.cleaned_data
    lines = [
        str(message) if name == NON_FIELD_ERRORS else f"{name}: {message}"
        for name, messages in form.errors.items()
        for message in messages
    ]
    raise Invalid("\n".join(lines))


def person_of(request: HttpRequest) -> Person:
    return signed_in(request.user)
