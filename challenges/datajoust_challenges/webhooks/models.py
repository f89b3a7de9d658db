import base64
import secrets
import uuid
from datetime import timedelta
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.models import OutgoingJob

TEST_EVENT = "test"


class Event(models.TextChoices):
    SCORED = "submission.scored", "A submission is scored"
    NEW_LEADER = "leader.changed", "A public board has a new leader"
    JOB_FAILED = "job.failed", "A job has failed for good"
    REVEALED = "round.revealed", "A round's private scores are revealed"


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class Webhook(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="webhooks")
    name = models.SlugField(max_length=64)
    url = models.CharField(max_length=2000)
    events = models.JSONField()
    secret = models.CharField(max_length=64, default=new_secret)
    seen = models.JSONField(default=dict)  # leaders and reveals, as `events.look_for_news` last found them
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["challenge", "name"], name="one_webhook_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def host(self) -> str:
        """The rest of a chat room's address is its password."""
        return urlsplit(self.url).netloc


class Delivery(OutgoingJob):
    """One event, for one webhook."""

    task_name = "datajoust.call_webhook"
    max_attempts, longest_delay = 34, timedelta(hours=1)  # a day
    receiver_field = "webhook"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    key = models.UUIDField(default=uuid.uuid4)  # by which a receiver knows a repeat
    event = models.CharField(max_length=32)
    # Every attempt sends these bytes. A score's are made at the first, from the two fields below.
    body = models.TextField(blank=True)
    board = models.ForeignKey("hosting.Board", models.SET_NULL, null=True, blank=True, related_name="+")
    team = models.ForeignKey("teams.Team", models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["finished_at"])]

    def __str__(self) -> str:
        return f"{self.event} to {self.webhook}"
