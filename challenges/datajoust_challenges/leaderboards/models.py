from django.db import models

from datajoust_challenges.hosting.models import Board, TrackVersion
from datajoust_challenges.jobs.models import Job


class Placing(models.Model):
    """A team's row on one ranking of a board, from one moment until another. Only `placings.py` writes these."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="placings", db_index=False)
    version = models.ForeignKey(TrackVersion, models.CASCADE, related_name="+", db_index=False)
    split = models.CharField(max_length=16)
    by = models.CharField(max_length=32, blank=True)  # the metric that ranks it; empty for the score
    team = models.ForeignKey("teams.Team", models.CASCADE, related_name="+")
    is_baseline = models.BooleanField()
    signed_score = models.FloatField(db_column="merit")  # what ranks it, signed so that higher is better
    tiebreak = models.FloatField()
    value = models.FloatField()  # its score
    received_at = models.DateTimeField()
    # These are empty in a row that is not of one submission, which has `metrics` and `pairs` instead.
    submission = models.ForeignKey("submissions.Submission", models.CASCADE, null=True, blank=True, related_name="+")
    score = models.ForeignKey("submissions.Score", models.CASCADE, null=True, blank=True, related_name="+")
    resamples = models.ForeignKey("submissions.Resamples", models.SET_NULL, null=True, blank=True, related_name="+")
    metrics = models.JSONField(default=dict, blank=True)
    pairs = models.PositiveIntegerField(null=True, blank=True)
    since = models.DateTimeField()
    until = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["board", "split", "by", "until"])]

    def __str__(self) -> str:
        return f"{self.team} on {self.board}"


class Change(models.Model):
    """Says that a board's placings must be derived again: one team's, or without a team, everyone's."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="changes")
    team = models.ForeignKey("teams.Team", models.CASCADE, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"A change to {self.board}"


class Resampling(Job):
    """Renews the intervals of one evaluation. A migration queues these when the way to compute them has changed."""

    task_name = "datajoust.resample"

    evaluation = models.ForeignKey("submissions.Evaluation", models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"The resampling of evaluation {self.evaluation_id}"
