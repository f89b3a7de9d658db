from django.db import models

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
