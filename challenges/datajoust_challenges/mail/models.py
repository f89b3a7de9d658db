from datetime import timedelta

from django.conf import settings
from django.db import models

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.models import OutgoingJob, State


class Letters(models.QuerySet["Letter"]):
    def held_up(self) -> "Letters":
        """Those of which an attempt has failed, and none has succeeded."""
        return self.exclude(state=State.DONE).exclude(log="")


class Letter(OutgoingJob):
    """One message to one address."""

    task_name = "datajoust.send_letter"
    max_attempts, longest_delay = 300, timedelta(minutes=15)  # three days
    receiver_field = "queue"  # There is one mail server.

    # Empty where it is about an account. Its link then opens that account, so it is shown to nobody and not kept.
    challenge = models.ForeignKey(Challenge, models.CASCADE, null=True, blank=True, related_name="letters")
    address = models.EmailField()
    subject = models.TextField()
    body = models.TextField()

    objects = Letters.as_manager()  # type: ignore[misc]

    def __str__(self) -> str:
        return self.subject


class Notice(models.Model):
    """A sentence that waits until the site has shown it to its reader."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="notices")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="notices")
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "challenge"], name="one_notice_per_person")]

    def __str__(self) -> str:
        return self.text
