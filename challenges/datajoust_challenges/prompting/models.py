import secrets
from typing import cast

from django.conf import settings
from django.db import models
from django.utils import timezone

from datajoust.benchmarks.prompting.spec import PromptingSpec
from datajoust.client.records import PairOutcome
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.models import Board, Challenge, TrackVersion
from datajoust_challenges.jobs.models import Job
from datajoust_challenges.teams.models import Team

KIND = "prompt"


def takes_prompts(version: TrackVersion) -> bool:
    """Whether this app's pages and routes exist for it."""
    return bool(version.scorer.spec.entry_kind == KIND)


def spec_of(version: TrackVersion) -> PromptingSpec:
    if not takes_prompts(version):
        raise NotAccepted("This track no longer takes prompts.")
    return cast(PromptingSpec, version.scorer.spec)


def new_key() -> str:
    return secrets.token_hex(16)


class ModelJob(Job):
    failures_route = "prompting:ruling"

    waited_seconds = models.FloatField(default=0)  # because a provider said to

    class Meta:
        abstract = True


class Attempt(ModelJob):
    """One prompt, and the making of its outputs. It is rejected where the track's filter turns it away."""

    task_name = "datajoust.generate"
    SENT = models.Q()

    board = models.ForeignKey(Board, models.CASCADE, related_name="attempts")
    version = models.ForeignKey(TrackVersion, models.CASCADE, related_name="+")  # which holds its settings
    team = models.ForeignKey(Team, models.CASCADE, related_name="attempts")
    # Other teams whose quotas it counts against, because a member went there.
    heirs = models.ManyToManyField(Team, related_name="inherited_attempts", blank=True)
    sent_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    prompt = models.TextField()
    seed = models.PositiveIntegerField()
    model = models.CharField(max_length=300, blank=True)  # once it has answered
    request_key = models.CharField(max_length=100, blank=True)

    class Meta:
        indexes = [models.Index(fields=["board", "created_at"])]

    def __str__(self) -> str:
        return f"Attempt {self.pk}"


class Output(models.Model):
    class State(models.TextChoices):
        SHOWN = "shown"
        REFUSED = "refused"  # by the provider's filter, so there never was anything
        QUARANTINED = "quarantined"
        ERASED = "erased"

    # In addresses and in the store. Unlike a running number, it tells a rater nothing of who made it, or when.
    key = models.CharField(max_length=32, unique=True, default=new_key)
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="outputs")
    position = models.PositiveSmallIntegerField()
    state = models.CharField(max_length=16, choices=State, default=State.SHOWN)
    text = models.TextField(blank=True)
    is_image = models.BooleanField(default=False)
    is_cut_short = models.BooleanField(default=False)
    seed = models.PositiveBigIntegerField(null=True, blank=True)

    class Meta:
        ordering = ["attempt", "position"]
        constraints = [models.UniqueConstraint(fields=["attempt", "position"], name="one_output_per_position")]

    def __str__(self) -> str:
        return f"Output {self.key[:8]}"

    @property
    def file_name(self) -> str:
        return f"outputs/{self.key}.png"

    @property
    def facts(self) -> dict[str, object]:
        """What the API and an export say of it, even where its content is withheld."""
        return {"id": self.key, "state": self.state, "seed": self.seed, "cut_short": self.is_cut_short}


class Pair(models.Model):
    output = models.OneToOneField(Output, models.CASCADE, related_name="pair")
    submitted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    submitted_at = models.DateTimeField(default=timezone.now)
    uses_grant = models.BooleanField(default=False)
    annotation = models.JSONField()
    machine_verdict = models.JSONField(null=True, blank=True)
    meaning = models.JSONField(null=True, blank=True)
    ruling = models.CharField(max_length=16, blank=True)
    ruling_reason = models.TextField(blank=True)

    outcome: PairOutcome = "submitted"  # what `submit_pair` just did; not stored

    def __str__(self) -> str:
        return f"Pair {self.output.key[:8]}"


class Assessment(ModelJob):
    """What models have to say of a pair: the judge's verdict, and its prompt's meaning."""

    task_name = "datajoust.assess_pair"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="assessments")
    pair = models.OneToOneField(Pair, models.CASCADE, related_name="assessment")

    def __str__(self) -> str:
        return f"Assessment of {self.pair}"


class Rater(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="raters")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="rater_roles")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenge", "user"], name="one_rater_per_person")]

    def __str__(self) -> str:
        return str(self.user)


class Rating(models.Model):
    """Without answers, it records a skip."""

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="ratings")
    rater = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    prompt = models.CharField(max_length=8, blank=True)
    output = models.CharField(max_length=8, blank=True)
    labels = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pair", "rater"], name="one_rating_per_rater")]

    def __str__(self) -> str:
        return f"A rating of {self.pair}"


class Report(models.Model):
    output = models.ForeignKey(Output, models.CASCADE, related_name="reports")
    reporter = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"A report of {self.output}"


class Consent(models.Model):
    """To see outputs, after reading exactly this warning."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="consents")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    warning = models.TextField()
    given_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"The consent of {self.user}"
