from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from datajoust_challenges.hosting.builds import Build
from datajoust_challenges.jobs.models import Job
from datajoust_challenges.submissions.models import Submission


class Bundle(Build):
    """A zip of the challenge as it was when a worker came to it. Each request has a new one made."""

    class Kind(models.TextChoices):
        EXPORT = "export", "export"
        REPORT = "report", "report"
        STATIC_ARCHIVE = "static-archive", "static archive"

    task_name = "datajoust.build_bundle"
    kept_for = timedelta(days=1)  # It may hold what is erased afterwards.

    kind = models.CharField(max_length=16, choices=Kind)
    asked_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    site = models.CharField(max_length=200)  # its address, which a worker has no request to tell it

    def __str__(self) -> str:
        return self.get_kind_display()


class Import(Job):
    """Makes a challenge from an export that its user has uploaded."""

    task_name = "datajoust.import_challenge"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.SlugField(max_length=64)
    upload = models.CharField(max_length=64)  # its hash
    problem = models.TextField(blank=True)  # why it was rejected

    def __str__(self) -> str:
        return f"Import of {self.name}"


class Release(models.Model):
    """A team's word that whoever sees the results may have this entry's file and description."""

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="release")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    licence = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"The release of {self.submission}"
