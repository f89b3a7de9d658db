from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from datajoust.arrays import Floats
from datajoust.resampling.breakdowns import packed
from datajoust.resampling.similarity import sketch
from datajoust.results import SPLITS, Result
from datajoust.scoring.matching import parse_needs
from datajoust_challenges.base.blobs import KEPT, store_bytes
from datajoust_challenges.base.plain_sql import row_where
from datajoust_challenges.hosting.models import Board, Challenge, TrackVersion
from datajoust_challenges.jobs.models import Job, State, TeamJob, Worker
from datajoust_challenges.jobs.turns import place_of
from datajoust_challenges.teams.deadlines import Deadline, deadline_of
from datajoust_challenges.teams.models import Team

# Equal scores can differ in their last bits by the order of a sum, and must still tie.
RANKED_DECIMALS = 12
WITHDRAWN = "It is no longer a final pick of the round before."  # the `disqualification` of a carried pick
RELATED = ("team", "board__round__challenge", "board__track", "board__version")  # what showing a submission reads
# For evaluations. A baseline sends each version a submission of its own, and only the board's version shows it.
LISTED = models.Q(is_current=True) & (
    models.Q(submission__team__is_baseline=False) | models.Q(version=models.F("submission__board__version"))
)


class Submission(models.Model):
    """The bytes that a team sent."""

    SENT = models.Q(carried_from=None)

    board = models.ForeignKey(Board, models.CASCADE, related_name="submissions")
    team = models.ForeignKey(Team, models.CASCADE, related_name="submissions")
    submitted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    file_name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    # The store's folder that has its file; empty if none has.
    stored_in = models.CharField(max_length=32, blank=True, default=KEPT, db_column="shelf")
    # In the closed division: its `kind`, and the hash of any `mlcube` file. Empty where it is a method's output.
    container = models.JSONField(default=dict, blank=True)
    received_at = models.DateTimeField(default=timezone.now)
    method = models.CharField(max_length=100, blank=True)
    description = models.TextField(blank=True)
    code_url = models.URLField(max_length=500, blank=True)
    notify = models.BooleanField(default=False)  # until the e-mail has been written
    request_key = models.CharField(max_length=100, blank=True)
    is_pick = models.BooleanField(default=False)
    uses_grant = models.BooleanField(default=False)
    disqualification = models.TextField(blank=True)  # the reason; empty unless disqualified
    carried_from = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        indexes = [
            models.Index(fields=["team", "received_at"]),
            models.Index(fields=["notify"], condition=models.Q(notify=True), name="to_notify"),
            models.Index(fields=["stored_in", "sha256"]),
        ]

    def __str__(self) -> str:
        return f"Submission {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def challenge(self) -> Challenge:
        return self.board.round.challenge

    @property
    def is_withdrawn(self) -> bool:
        return self.disqualification == WITHDRAWN

    @property
    def deadline(self) -> Deadline:
        return deadline_of(self.team, self.board.round)

    def current_evaluation(self) -> "Evaluation":
        """It shares what has been read of the submission and its board."""
        if (evaluation := row_where(Evaluation, "submission_id = %s AND is_current", self.pk)) is None:
            raise Evaluation.DoesNotExist
        evaluation.submission = self
        if evaluation.version_id == self.board.version_id:
            evaluation.version = self.board.version
        return evaluation


class Stage(models.TextChoices):
    """The tasks that a container has come to."""

    PRACTICE = "practice"
    HIDDEN = "hidden"


class Evaluation(TeamJob):
    """The scoring of one submission against one track version."""

    task_name = "datajoust.evaluate"
    team_path = "submission__team"

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="evaluations")
    version = models.ForeignKey(TrackVersion, models.CASCADE, related_name="evaluations")
    # The one that its team sees and is charged for. The others belong to a rescoring, or came before one.
    is_current = models.BooleanField(default=True)
    # Why it was rejected: {"problems": [...], "omitted": N}. Safe to show to the team.
    rejection = models.JSONField(null=True, blank=True)
    stage = models.CharField(max_length=16, choices=Stage, blank=True)  # empty unless it runs a container

    class Meta:
        indexes = [models.Index(fields=["state", "queue", "in_background", "turn", "id"], name="in_order_of_turns")]
        constraints = [
            models.UniqueConstraint(fields=["submission", "version"], name="one_evaluation_per_version"),
            models.UniqueConstraint(
                fields=["submission"], condition=models.Q(is_current=True), name="one_current_evaluation"
            ),
        ]

    def __str__(self) -> str:
        return f"Evaluation {self.pk} of submission {self.submission_id}"

    @property
    def may_be_retried(self) -> bool:
        """A container's rejection can be the machine's doing. A file's would only be repeated."""
        is_stopped = self.state in (State.FAILED, State.CANCELLED)
        return bool(self.submission.stored_in) and (is_stopped or (self.state == State.REJECTED and bool(self.stage)))

    def why_unserved(self) -> str:
        """Empty unless it waits for a worker that is not there."""
        if self.state != State.QUEUED:
            return ""
        return Worker.why_unserved(self.queue, parse_needs(self.needs), self.submission.board.round.challenge_id)

    def place_in_queue(self) -> int | None:
        return place_of(self) if self.state == State.QUEUED else None


def submission_to_show(submission_id: int) -> models.QuerySet[Submission]:
    return Submission.objects.filter(pk=submission_id).select_related(*RELATED)


class TrainingRecord(models.Model):
    """How far an evaluation's fits have come. Read it through `visibility` alone: a loss can tell of hidden rows."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, related_name="training")
    data = models.JSONField()

    def __str__(self) -> str:
        return f"The training of evaluation {self.evaluation_id}"


class Checkpoint(models.Model):
    """The latest of one fit. It outlives its evaluation, so that upkeep can find its file and remove it."""

    evaluation = models.ForeignKey(Evaluation, models.DO_NOTHING, related_name="+", db_constraint=False)
    fit = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "fit"], name="one_checkpoint_per_fit")]

    def __str__(self) -> str:
        return f"A checkpoint of evaluation {self.evaluation_id}"


class Score(models.Model):
    """An evaluation's result on one split. Read these through `visibility` alone."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="scores")
    split = models.CharField(max_length=16, choices=[(split, split) for split in SPLITS])
    value = models.FloatField()
    seconds = models.FloatField(null=True, blank=True)  # of a container
    cost_usd = models.FloatField(null=True, blank=True)
    result = models.JSONField()
    found = models.JSONField(default=dict, blank=True)  # for shared credit, and never shown
    is_withheld = models.BooleanField(default=False)  # It did not move its team up the Ladder.
    stands_in_for = models.BigIntegerField(null=True, blank=True)  # the submission in whose place it is not withheld

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "split"], name="one_score_per_split")]

    def __str__(self) -> str:
        return f"The {self.split} score of evaluation {self.evaluation_id}"

    @classmethod
    def of(cls, evaluation: Evaluation, result: Result, *, is_withheld: bool = False) -> "Score":
        """Unsaved. A benchmark's own time and cost stand before its container's."""
        usage = result.usage
        return cls(
            evaluation=evaluation,
            split=result.split,
            value=round(result.score, RANKED_DECIMALS),
            seconds=result.metrics.get("seconds", usage.wall_seconds if usage else None),
            cost_usd=result.metrics.get("cost_usd", usage.cost_usd if usage else None),
            result=result.model_dump(mode="json"),
            found=result.found,
            is_withheld=is_withheld,
        )


class Resamples(models.Model):
    """A score under each resample of its test rows. Apart from the score, since few of them are ever read."""

    score = models.OneToOneField(Score, models.CASCADE, related_name="resamples")
    values = models.BinaryField()

    def __str__(self) -> str:
        return f"The resamples of score {self.score_id}"

    @classmethod
    def of(cls, scores: Sequence[Score], results: Mapping[Any, Result]) -> list["Resamples"]:
        """Unsaved. A benchmark need not give any."""
        found = ((score, results[score.split].resamples) for score in scores)
        return [cls(score=score, values=np.array(values, "<f4").tobytes()) for score, values in found if values]

    def as_array(self) -> Floats:
        return np.frombuffer(self.values, "<f4")


class Breakdown(models.Model):
    """What comparisons need of an evaluation. Its resamples by task and class are a file, since they are many."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, related_name="breakdown")
    sha256 = models.CharField(max_length=64)
    sketch = models.BinaryField()  # of what it picked for the tasks that count

    def __str__(self) -> str:
        return f"The breakdown of evaluation {self.evaluation_id}"

    @classmethod
    def stored(cls, evaluation: Evaluation, results: Mapping[Any, Result]) -> list["Breakdown"]:
        """Unsaved, with its file in the store. A benchmark need not give any."""
        tasks = [(result.split, *item) for result in results.values() for item in result.tasks.items()]
        if not any(task.resamples or task.choices for *_, task in tasks):
            return []
        choices = {name: task.choices for split, name, task in tasks if task.choices and split != "dev"}
        return [cls(evaluation=evaluation, sha256=store_bytes(packed(results))["sha256"], sketch=sketch(choices))]


class BaselineRun(Job):
    """Makes one baseline's submission to one board."""

    task_name = "datajoust.run_baseline"

    board = models.ForeignKey(Board, models.CASCADE, related_name="baseline_runs")
    version = models.ForeignKey(TrackVersion, models.CASCADE, related_name="baseline_runs")
    name = models.CharField(max_length=150)
    submission = models.ForeignKey(Submission, models.SET_NULL, null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["board", "version", "name"], name="one_run_per_baseline")]

    def __str__(self) -> str:
        return f"Baseline {self.name}"


class Grant(models.Model):
    """Extra submissions for one team on one board, beyond its daily and round quotas."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="grants")
    board = models.ForeignKey(Board, models.CASCADE, related_name="grants")
    count = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.count} more for {self.team}"
