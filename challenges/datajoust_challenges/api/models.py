import re
from datetime import timedelta
from itertools import chain, count

from django.conf import settings
from django.db import models
from django.utils import timezone
from ninja.errors import HttpError

from datajoust.core.tokens import ACCOUNT_PREFIX, digest_of, new_secret
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person

MAX_TOKENS = 50
DEFAULT_DAYS, MAX_DAYS = 90, 3650


def days_from(text: str) -> int | None:
    """A token's lifetime as it was typed. None is for ever."""
    if text.strip().lower() == "never":
        return None
    if not re.fullmatch(r"[0-9]{1,4}", text.strip()) or not 1 <= int(text) <= MAX_DAYS:
        raise NotAccepted(f'A token lasts a whole number of days, from 1 to {MAX_DAYS}, or for ever with "never".')
    return int(text)


class Token(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @classmethod
    def issue(cls, person: Person, name: str, days: int | None = DEFAULT_DAYS, secret: str = "") -> str:
        """The secret, which is not stored. With no `days`, it never expires."""
        now, secret = timezone.now(), secret or new_secret(ACCOUNT_PREFIX)
        theirs = list(cls.objects.filter(user=person.pk))
        if sum(not one.is_expired for one in theirs) >= MAX_TOKENS:
            raise NotAccepted(f"An account has at most {MAX_TOKENS} tokens. Revoke one first.")
        # Two rows never look alike, or revoking one would seem to have revoked both.
        taken, numbered = {one.name for one in theirs}, (f"{name[:90]} ({number})" for number in count(2))
        name = next(one for one in chain([name], numbered) if one not in taken)
        expires_at = None if days is None else now + timedelta(days=days)
        cls.objects.create(
            user_id=person.pk, name=name, digest=digest_of(secret), created_at=now, expires_at=expires_at
        )
        return secret

    @classmethod
    def of(cls, secret: str) -> "Token | None":
        return cls.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()

    @classmethod
    def find(cls, secret: str) -> "Token | None":
        """For a request that bears the secret. A token that is known, but of no use now, is refused with the reason."""
        if (token := cls.of(secret)) is None:
            return None
        if token.is_expired:
            raise HttpError(
                401,
                f'The token "{token}" expired on {token.expires_at:%Y-%m-%d at %H:%M} UTC. Make a new one on the '
                "site, at /accounts/tokens/, and give it to `datajoust login` or DATAJOUST_TOKEN.",
            )
        if token.user.must_set_up_second_factor:
            raise HttpError(
                403,
                "This site requires a second factor of its organizers. Set it up on the site, at /accounts/2fa/, "
                "and this token will work.",
            )
        # Not every time: polling must not be a write for each request.
        if token.used_at is None or token.used_at < timezone.now() - timedelta(minutes=5):
            cls.objects.filter(pk=token.pk).update(used_at=timezone.now())
        return token
