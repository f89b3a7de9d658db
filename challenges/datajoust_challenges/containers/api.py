from typing import Annotated

from django.http import HttpRequest
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust_challenges.api.routes import Line, Name, Router, Text
from datajoust_challenges.containers import logins
from datajoust_challenges.teams.context import viewer_for

router = Router("Registry logins")
_ALL = "/challenges/{challenge}/registry-logins"
_Short = Annotated[Line, Field(min_length=1, max_length=255)]


class LoginRequest(BaseModel):
    username: _Short
    password: Annotated[Text, Field(min_length=1, max_length=logins.MAX_PASSWORD)]


@router.route("GET", _ALL)
def list_registry_logins(request: HttpRequest, challenge: Name) -> records.RegistryLogins:
    """Your own, without their passwords."""
    viewer = viewer_for(request, challenge)
    stored = logins.stored(viewer.person.pk, viewer.challenge.pk)
    return records.RegistryLogins(usernames={one.registry: one.username for one in stored})


@router.route("PUT", _ALL + "/{registry}")
def save_registry_login(
    request: HttpRequest, challenge: Name, registry: _Short, body: LoginRequest
) -> records.RegistryLogins:
    """With it, the site fetches the private images that you submit."""
    viewer = viewer_for(request, challenge)
    logins.save(viewer.person.pk, viewer.challenge.pk, registry, body.username, body.password)
    return list_registry_logins(request, challenge)


@router.route("DELETE", _ALL + "/{registry}")
def forget_registry_login(request: HttpRequest, challenge: Name, registry: _Short) -> records.RegistryLogins:
    viewer = viewer_for(request, challenge)
    logins.forget(viewer.person.pk, viewer.challenge.pk, registry)
    return list_registry_logins(request, challenge)
