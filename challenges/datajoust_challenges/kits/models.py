from django.db import models
from django.utils import timezone

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.models import Job


class Build(Job):
    """A file that can be made again, and so is deleted when nobody has asked for it in a while."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="%(class)ss")
    key = models.CharField(max_length=64, unique=True)  # a hash of all that decides its content
    sha256 = models.CharField(max_length=64, blank=True)
    size = models.PositiveBigIntegerField(null=True, blank=True)
    asked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Kit(Build):
    task_name = "datajoust.build_kit"

    versions = models.JSONField()  # the ids of its track versions, in order
    with_data = models.BooleanField()

    def __str__(self) -> str:
        return "kit"


class FolderExport(Build):
    task_name = "datajoust.export_folder"

    texts = models.JSONField()  # by path
    blobs = models.JSONField()  # the hash of each data file, by path

    def __str__(self) -> str:
        return "export"
