import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from datajoust_challenges.queries import compiled
from datajoust_challenges.rules import NotAccepted
from datajoust_challenges.web import Person

MAX_TOKENS = 50


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, person: Person, name: str) -> str:
        """The secret, which is not stored and cannot be shown again."""
        if cls.objects.filter(user=person.pk).count() >= MAX_TOKENS:
            raise NotAccepted(f"An account has at most {MAX_TOKENS} tokens. Revoke one first.")
        secret = f"djt_{secrets.token_urlsafe(32)}"
        cls.objects.create(user_id=person.pk, name=name, digest=_digest(secret))
        return secret

    @classmethod
    def find(cls, secret: str) -> "Token | None":
        token = _usable(_digest(secret)).first()
        # Not every time: polling must not be a write for each request.
        if token and (token.used_at is None or token.used_at < timezone.now() - timedelta(minutes=5)):
            cls.objects.filter(pk=token.pk).update(used_at=timezone.now())
        return token


@compiled
def _usable(digest: str) -> models.QuerySet[Token]:
    return Token.objects.select_related("user").filter(digest=digest, user__is_active=True)
