from django.conf import settings
from django.db import models
from django.utils import timezone

from datajoust_challenges.hosting.models import Challenge, TrackVersion


class WorkerToken(models.Model):
    """Any number of running workers may share one. A revoked one is kept, so that its secret is never taken again."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, null=True, blank=True, related_name="worker_tokens")
    name = models.SlugField(max_length=64)
    digest = models.CharField(max_length=64, unique=True)
    queues = models.JSONField(default=list, blank=True)  # the only ones that it may serve; empty for any
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    stopped_at = models.DateTimeField(null=True, blank=True)  # when one of its workers last signed off
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def valid(cls, challenge: Challenge | None) -> models.QuerySet["WorkerToken"]:
        """That challenge's, or else the site-wide ones."""
        return cls.objects.filter(challenge=challenge, revoked_at=None)

    @property
    def suffix(self) -> str:
        """It ends the name of each of its workers, and of no other. So no token can speak for another's worker."""
        return f"#{self.pk}"

    def worker_name(self, instance: str) -> str:
        return f"{self.name}@{instance}{self.suffix}"


def token_with(digest: str) -> models.QuerySet[WorkerToken]:
    return WorkerToken.objects.filter(digest=digest).exclude(made_by__is_active=False).select_related("challenge")


class MachineTie(models.Model):
    """The one class of machine that runs a timed track version, so that its times can be compared."""

    version = models.OneToOneField(TrackVersion, models.CASCADE, related_name="machine_tie")
    machine_class = models.TextField()

    def __str__(self) -> str:
        return self.machine_class
