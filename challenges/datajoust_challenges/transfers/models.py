from django.conf import settings
from django.db import models
from django.utils import timezone

from datajoust_challenges.jobs.models import Job


class Upload(models.Model):
    """One person's copy of a file, stored as parts until something uses it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="uploads")
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    received = models.PositiveBigIntegerField(default=0)
    parts = models.JSONField(default=list)  # their names in the store, in order
    # While the sender writes its one part straight to S3: that store's name for the multipart upload.
    multipart_id = models.TextField(blank=True, default="", db_default="")
    touched_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "sha256"], name="one_upload_per_file")]

    def __str__(self) -> str:
        return self.sha256


class PublicationRun(Job):
    """Checks and publishes a folder in a worker, since that takes more time and memory than a request should."""

    task_name = "datajoust.publish"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=64)
    request = models.JSONField()
    notes = models.JSONField(default=list)
    problems = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Publication of {self.name}"
