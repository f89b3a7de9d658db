from django.contrib.auth.models import AbstractUser
from django.core.validators import RegexValidator
from django.db import models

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

    @property
    def is_deleted(self) -> bool:
        return self.username == f"deleted {self.pk}"
