from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from datajoust import track as scoring
from datajoust.results import Measure
from datajoust_challenges.blobs import StoredFiles


class Challenge(models.Model):
    name = models.SlugField(max_length=64, unique=True)
    title = models.CharField(max_length=200)
    summary = models.TextField(blank=True)
    pages = models.JSONField(default=dict, blank=True)  # Markdown, by page name
    organizers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="organized_challenges", blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.name])

    def current_round(self) -> "Round":
        """The newest open round, else the last that closed, else the first to come."""
        rounds = list(self.rounds.all())
        begun = [one for one in rounds if one.has_opened]
        return ([one for one in begun if one.is_open] or begun or rounds[:1])[-1]


class Track(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="tracks")
    name = models.SlugField(max_length=64)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    position = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["challenge", "name"], name="one_track_per_name")]

    def __str__(self) -> str:
        return self.title


class TrackVersion(models.Model):
    """A track's settings and data at one moment. Both include secrets; show only what the benchmark declares."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="versions")
    sha256 = models.CharField(max_length=64)
    definition = models.JSONField()
    files = models.JSONField()  # a Blob for each path in the challenge folder
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["track", "sha256"], name="one_version_per_content")]

    def __str__(self) -> str:
        return self.sha256[:12]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A track version never changes; make a new one.")
        super().save(*args, **kwargs)

    @cached_property
    def scorer(self) -> scoring.Track[Any]:
        """A scorer that has read nothing yet. To validate or score, use `warm.scorer_for`."""
        scorer: scoring.Track[Any] = scoring.Track(scoring.parse_definition(self.definition), StoredFiles(self.files))
        scorer.version = self.sha256
        return scorer

    @property
    def measure(self) -> Measure:
        return self.scorer.measure

    def secrets(self) -> set[str]:
        """The hashes of its hidden files."""
        return {self.files[name]["sha256"] for name in self.scorer.benchmark.hidden_files(self.scorer.spec)}


class Round(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="rounds")
    name = models.SlugField(max_length=64)
    title = models.CharField(max_length=200)
    opens_at = models.DateTimeField()
    closes_at = models.DateTimeField(null=True, blank=True)
    reveal_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["opens_at", "pk"]
        constraints = [models.UniqueConstraint(fields=["challenge", "name"], name="one_round_per_name")]

    def __str__(self) -> str:
        return self.title

    @property
    def has_opened(self) -> bool:
        return self.opens_at <= timezone.now()

    @property
    def has_closed(self) -> bool:
        return self.closes_at is not None and self.closes_at < timezone.now()

    @property
    def is_open(self) -> bool:
        return self.has_opened and not self.has_closed

    @property
    def is_revealed(self) -> bool:
        return self.has_closed and self.reveal_at is not None and self.reveal_at <= timezone.now()


class Board(models.Model):
    """One track in one round, and the track version that its leaderboard shows."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="boards")
    track = models.ForeignKey(Track, models.CASCADE, related_name="boards")
    version = models.ForeignKey(TrackVersion, models.RESTRICT, related_name="boards")

    class Meta:
        ordering = ["track__position", "pk"]
        constraints = [models.UniqueConstraint(fields=["round", "track"], name="one_board_per_round_and_track")]

    def __str__(self) -> str:
        return f"{self.track}, {self.round}"

    def get_absolute_url(self) -> str:
        return reverse("board", args=self.url_arguments)

    @property
    def url_arguments(self) -> list[str]:
        return [self.round.challenge.name, self.round.name, self.track.name]
