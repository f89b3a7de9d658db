from django.contrib.auth.models import AbstractUser
from django.core.validators import RegexValidator

# Plain letters only: a name on a leaderboard must not pass for another, or for an e-mail address.
USERNAME_VALIDATORS = [
    RegexValidator(
        r"\A[A-Za-z0-9][A-Za-z0-9._-]{0,39}\Z",
        "Use up to 40 letters, digits, dots, hyphens or underscores, starting with a letter or digit.",
    )
]


class User(AbstractUser):
    """The project's own user model, so that it can gain fields without a painful migration."""
