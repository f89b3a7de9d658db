from django.db import models

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.models import Job


class Letter(Job):
    """One message to one address."""

    task_name = "datajoust.send_letter"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="letters")
    address = models.EmailField()
    subject = models.TextField()
    body = models.TextField()

    def __str__(self) -> str:
        return self.subject
