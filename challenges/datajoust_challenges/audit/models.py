from typing import Any, NoReturn

from django.conf import settings
from django.db import models
from django.utils import timezone

from datajoust_challenges.audit.sentences import sentence


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise TypeError("The audit log is append-only.")


class _AppendOnly(models.QuerySet["Event"]):
    update = delete = _refuse


class Event(models.Model):
    """People and teams are referred to and not named, so that a deleted account is anonymous here too."""

    challenge = models.ForeignKey("hosting.Challenge", models.PROTECT, related_name="events")
    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    action = models.CharField(max_length=32)  # an `Action`; without `choices`, a new one needs no migration
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    team = models.ForeignKey("teams.Team", models.PROTECT, null=True, blank=True, related_name="+")
    subject = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    changes = models.JSONField(default=list, blank=True)  # each is [what, before, after]

    objects = _AppendOnly.as_manager()

    def __str__(self) -> str:
        return sentence(self)

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            _refuse()
        super().save(*args, **kwargs)

    delete = _refuse
