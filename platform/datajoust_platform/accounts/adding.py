"""What `datajoust adduser` does."""

import secrets

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from datajoust import Refused
from datajoust_challenges.hosting.roles import set_organizer_role
from datajoust_platform.accounts.models import USERNAME_VALIDATORS, User
from datajoust_platform.accounts.services import activate


@transaction.atomic
def add_user(name: str, *, organizer: bool, email: str = "") -> tuple[User, str | None]:
    """The activated account of that name, and its password if it is new."""
    user, password = User.objects.filter(username__iexact=name).first(), None
    try:
        for validate in USERNAME_VALIDATORS if user is None else []:
            validate(name)
        if email:
            validate_email(email)
    except ValidationError as error:
        raise Refused(error.messages[0]) from None
    if user is None:
        user = User.objects.create_user(name, password=(password := secrets.token_urlsafe(12)))
    user.email = email or user.email
    user.save()
    activate(user)
    if organizer:
        set_organizer_role(user)
    return user, password
