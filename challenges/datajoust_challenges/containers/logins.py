"""Logins to registries, with which the site fetches a person's private images."""

import base64
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from datajoust.core.errors import listed, quoted
from datajoust.sandbox.images.registries import registry_name
from datajoust.sandbox.spec import Login
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.containers.models import RegistryLogin

MAX_PASSWORD = 8192  # Some registries take a whole key file as a password.


def allowed_registries() -> list[str]:
    return sorted({registry_name(one).partition("/")[0] for one in settings.REGISTRIES})


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("registry logins", "", algorithm="sha256").digest()))


def stored(person_id: int | None, challenge_id: int) -> QuerySet[RegistryLogin]:
    return RegistryLogin.objects.filter(person=person_id, challenge=challenge_id)


def logins_of(person_id: int | None, challenge_id: int) -> dict[str, Login]:
    """By registry."""
    found = {}
    for one in stored(person_id, challenge_id):
        with suppress(InvalidToken):  # The site has a new secret key, and the person must log in again.
            found[one.registry] = Login(one.username, _cipher().decrypt(one.encrypted_password).decode())
    return found


def save(person_id: int, challenge_id: int, registry: str, username: str, password: str) -> None:
    if (host := registry_name(registry)) not in (allowed := allowed_registries()):
        taken = f"only from {listed(allowed)}" if allowed else "from no registry"
        raise NotAccepted(f"This site takes images {taken}, so it keeps no login for {quoted(registry)}.")
    secret = {"username": username, "encrypted_password": _cipher().encrypt(password.encode()).decode()}
    RegistryLogin.objects.update_or_create(secret, person_id=person_id, challenge_id=challenge_id, registry=host)


def forget(person_id: int, challenge_id: int, registry: str) -> bool:
    """Whether there was one."""
    return bool(stored(person_id, challenge_id).filter(registry=registry_name(registry)).delete()[0])
