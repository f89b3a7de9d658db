from django.db import models

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.models import Job


class Kit(Job):
    task_name = "datajoust.build_kit"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="kits")
    key = models.CharField(max_length=64, unique=True)  # a hash of all that decides its content
    versions = models.JSONField()  # the ids of its track versions, in order
    with_data = models.BooleanField()
    sha256 = models.CharField(max_length=64, blank=True)
    size = models.PositiveBigIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return "A kit"
