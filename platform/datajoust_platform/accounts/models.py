from typing import Any

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.core.validators import RegexValidator
from django.db import models, transaction

from datajoust_challenges.hosting.services import has_organizer_role
from datajoust_challenges.teams.signals import password_changed

# Plain letters only: a name on a leaderboard must not pass for another, or for an e-mail address.
USERNAME_VALIDATORS = [
    RegexValidator(
        r"\A[A-Za-z0-9][A-Za-z0-9._-]{0,39}\Z",
        "Use up to 40 letters, digits, dots, hyphens or underscores, starting with a letter or digit.",
    )
]


class User(AbstractUser):
    # By the operator, so that they sign in without a verified address.
    is_vouched_for = models.BooleanField(default=False)
    # Changing it ends every session of theirs.
    session_salt = models.CharField(max_length=32, blank=True, editable=False)

    _has_lost_password = False

    def save(self, *args: Any, **kwargs: Any) -> None:
        """A new password revokes all tokens, whoever set it. Django's rehashing of the same one does not."""
        is_reset = self._password is not None or self._has_lost_password  # type: ignore[attr-defined]
        with transaction.atomic():
            super().save(*args, **kwargs)
            if is_reset:
                self.tokens.all().delete()
                password_changed.send(User, person=self)
        self._has_lost_password = False

    def set_unusable_password(self) -> None:
        self._has_lost_password = self._has_lost_password or self.has_usable_password()
        super().set_unusable_password()

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + self.session_salt

    @property
    def has_second_factor(self) -> bool:
        return bool(self.authenticator_set.filter(type="totp").exists())  # type: ignore[attr-defined]

    @property
    def must_set_up_second_factor(self) -> bool:
        if not settings.REQUIRE_SECOND_FACTOR:
            return False
        organizes = self.is_staff or has_organizer_role(self) or self.organized_challenges.exists()
        return organizes and not self.has_second_factor

    @property
    def is_deleted(self) -> bool:
        return self.username == f"deleted {self.pk}"
