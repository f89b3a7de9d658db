from django.conf import settings
from django.db import models

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.submissions.models import Evaluation


class TaskRun(models.Model):
    """A container's run on one task. Read these through `visibility` alone: a log can quote hidden data."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="runs")
    task = models.CharField(max_length=64)
    is_practice = models.BooleanField()
    log = models.TextField(blank=True)
    usage = models.TextField(blank=True)  # in words, once it has ended
    problems = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["evaluation", "task"], name="one_run_per_task")]

    def __str__(self) -> str:
        return f"The run on {self.task}"


class RegistryLogin(models.Model):
    """It serves only what its own person submits, so that nobody can have another's private image run."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="+")
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    registry = models.CharField(max_length=255)
    username = models.CharField(max_length=255)
    encrypted_password = models.TextField()

    class Meta:
        ordering = ["registry"]
        constraints = [models.UniqueConstraint(fields=["challenge", "person", "registry"], name="one_registry_login")]

    def __str__(self) -> str:
        return f"{self.username} at {self.registry}"
