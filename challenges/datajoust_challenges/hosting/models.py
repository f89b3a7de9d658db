from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import cached_property

from datajoust.folder.hosting_spec import Quota, ReviewSpec, RoundSpec
from datajoust.results import Measure, Split
from datajoust.scoring import track as scoring
from datajoust.scoring.work import StoredTrack
from datajoust_challenges.audit.actions import Action
from datajoust_challenges.base.blobs import Blob, local_path
from datajoust_challenges.base.plain_sql import answer_to, row_where, rows_where
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Visitor

# What teams send to a board. Higher apps add their models, each with a `board`, a `team` and that team's `heirs`.
# `SENT` is a condition that leaves out the copies that the site makes.
ENTRY_MODELS: list[Any] = []


def _has_entries(*, with_copies: bool = True, **where: object) -> bool:
    """Whether any participant has submitted there, or sent a prompt."""
    competing = {"team__is_baseline": False, "team__is_trial": False}
    found = (model.objects.filter(models.Q() if with_copies else model.SENT) for model in ENTRY_MODELS)
    return any(rows.filter(**where, **competing).exists() for rows in found)


class Challenge(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft", "Draft"
        UNLISTED = "unlisted", "Unlisted"
        PUBLIC = "public", "Public"
        INVITATION = "invitation", "By invitation"

    name = models.SlugField(max_length=64, unique=True)
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT)
    title = models.CharField(max_length=200)
    summary = models.TextField(blank=True)
    pages = models.JSONField(default=dict, blank=True)  # Markdown, by page name
    discussion_url = models.URLField(max_length=500, blank=True)
    needs_approval = models.BooleanField(default=False)
    email_domains = models.JSONField(default=list, blank=True)
    team_size = models.PositiveSmallIntegerField(default=5)
    teams_lock = models.DateTimeField(null=True, blank=True)
    zone = models.CharField(max_length=64, default="UTC")  # in which `teams_lock` was entered
    # Once it is finished, anyone may see its final boards, even if it ran by invitation.
    has_public_results = models.BooleanField(default=False)
    authors = models.JSONField(default=list, blank=True)  # the names in its citation; empty for its organizers'
    organizers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="organized_challenges", blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    is_archived = models.BooleanField(default=False)  # It can be read as before, and not changed.

    _kept_rounds: Sequence["Round"] = ()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.name])

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        self._kept_rounds = ()
        super().refresh_from_db(*args, **kwargs)

    def keep_rounds(self) -> None:
        """Read them once for a request, until it takes the challenge's lock."""
        self._kept_rounds = rows_where(Round, "challenge_id = %s ORDER BY opens_at, id", self.pk)
        for one in self._kept_rounds:
            one.challenge = self

    def all_rounds(self) -> list["Round"]:
        return list(self._kept_rounds or self.rounds.all())

    def current_round(self) -> "Round":
        """The newest open round, else the last that closed, else the first to come."""
        rounds = self.all_rounds()
        begun = [one for one in rounds if one.has_opened]
        return ([one for one in begun if one.is_open] or begun or rounds[:1])[-1]

    @property
    def is_open_to_strangers(self) -> bool:
        return self.state in (self.State.PUBLIC, self.State.UNLISTED)

    @property
    def shows_results_to_strangers(self) -> bool:
        return self.is_open_to_strangers or (self.has_public_results and self.state != self.State.DRAFT)

    def cited_authors(self) -> list[str]:
        return list(self.authors or self.organizers.order_by("pk").values_list("username", flat=True))

    def is_organized_by(self, visitor: Visitor) -> bool:
        query = "SELECT 1 FROM hosting_challenge_organizers WHERE challenge_id = %s AND user_id = %s"
        return visitor.is_authenticated and bool(answer_to(query, self.pk, visitor.pk))

    def boards(self) -> "models.QuerySet[Board]":
        return Board.objects.filter(round__challenge=self)

    def has_entries(self) -> bool:
        """Those that came with an import do not count, so that it can be undone, until someone uses a link to it."""
        is_imported = self.events.filter(action=Action.CHALLENGE_IMPORTED).exists()
        is_unclaimed = is_imported and not self.events.filter(action=Action.LINK_USED, at__gte=self.created_at).exists()
        of_new_teams: dict[str, Any] = {"team__created_at__gte": self.created_at} if is_unclaimed else {}
        return _has_entries(board__round__challenge=self, **of_new_teams)

    def require_unarchived(self) -> None:
        if self.is_archived:
            raise NotAccepted(f"{self} is archived, so nothing in it can change until an organizer unarchives it.")

    def carry_again(self) -> None:
        """After a decision that can change whose final picks are what, in a round that has been carried from."""
        self.rounds.update(carried_at=None)

    def current_terms(self) -> "Terms | None":
        latest = row_where(Terms, "challenge_id = %s ORDER BY number DESC", self.pk)
        return latest if latest and latest.text else None

    def page(self, name: str) -> str:
        if name == "terms":
            return terms.text if (terms := self.current_terms()) else ""
        return str(self.pages.get(name, ""))

    def has_entry_rules(self) -> bool:
        return bool(self.needs_approval or self.email_domains or self.current_terms())

    @property
    def teams_are_locked(self) -> bool:
        return self.is_archived or (self.teams_lock is not None and self.teams_lock < timezone.now())


class FormerName(models.Model):
    """It still leads to its challenge, so no other may take it."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="former_names")
    name = models.SlugField(max_length=64, unique=True)

    def __str__(self) -> str:
        return self.name


class Terms(models.Model):
    """One version of what participants agree to. Without text, it withdraws the terms."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="terms")
    number = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["challenge", "number"], name="one_terms_per_number")]

    def __str__(self) -> str:
        return f"version {self.number}"


class LastPublished(models.Model):
    """What a folder last set, so that publishing again can tell what has been edited in the browser since."""

    challenge = models.OneToOneField(Challenge, models.CASCADE, related_name="+")
    digests = models.JSONField()  # of the settings, of each page and of each round, by title

    def __str__(self) -> str:
        return str(self.challenge)


class Announcement(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="announcements")
    title = models.CharField(max_length=200)
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title


class Track(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="tracks")
    name = models.SlugField(max_length=64)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    position = models.PositiveIntegerField(default=0)
    # The current version, which new rounds and exports get. It is empty only while the track is being made.
    latest = models.ForeignKey("TrackVersion", models.SET_NULL, null=True, blank=True, related_name="+")
    is_edited = models.BooleanField(default=False)  # on the site, since a folder last set it
    is_retired = models.BooleanField(default=False)
    left_rounds = models.JSONField(default=list, blank=True)  # by name: those that it was taken out of as it retired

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
    visible = models.JSONField(default=list)  # the hashes of the files that participants get
    hidden = models.JSONField(default=list)  # and of those that they never get
    private = models.JSONField(default=list)  # those of them that only the private split uses
    seals_details = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    # These two are its place in the track's history, and are all that can change.
    chosen_at = models.DateTimeField(default=timezone.now)  # when it last became the current one
    is_discarded = models.BooleanField(default=False)  # An organizer went back from it.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["track", "sha256"], name="one_version_per_content")]

    def __str__(self) -> str:
        return self.sha256[:12]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A track version never changes; make a new one.")
        super().save(*args, **kwargs)

    @cached_property
    def stored(self) -> StoredTrack:
        return StoredTrack(self.sha256, self.definition, {name: blob["sha256"] for name, blob in self.files.items()})

    @cached_property
    def scorer(self) -> scoring.Track[Any]:
        """A scorer that has read nothing yet. To validate or score, use `warm_scorer`."""
        return self.stored.cold(local_path)

    @property
    def warm_scorer(self) -> scoring.Track[Any]:
        return self.stored.warm(local_path)

    @property
    def measure(self) -> Measure:
        return self.scorer.measure

    @cached_property
    def ranked_splits(self) -> list[Split]:
        """The last of them is final."""
        return [split for split in self.scorer.splits if split != "dev"]

    @staticmethod
    def fields_from(source: scoring.Track[Any], blobs: Mapping[str, Blob]) -> dict[str, Any]:
        hidden, needs = set(source.files.hidden), source.files.by_split
        private = hidden.intersection(needs.get("private", [])).difference(needs.get("public", []))
        return {
            "definition": source.spec.definition(),
            "files": {name: blobs[name] for name in source.files.names},
            "visible": sorted(blobs[name]["sha256"] for name in source.files.visible),
            "hidden": sorted(blobs[name]["sha256"] for name in hidden),
            "private": sorted(blobs[name]["sha256"] for name in private),
            "seals_details": source.description.seals_details,
        }

    def described(self) -> dict[str, Any]:
        """For telling two versions apart."""
        return {**self.definition, "file": {name: blob["sha256"][:12] for name, blob in self.files.items()}}


def unclosed(round_path: str = "") -> models.Q:
    """For a query: the round at this path, such as `board__round__`, has not closed for every team."""
    return before_deadline(round_path) | models.Q(**{f"{round_path}extended_to__gte": timezone.now()})


def before_deadline(round_path: str = "") -> models.Q:
    """The same, without regard to extensions."""
    return models.Q(**{f"{round_path}closes_at": None}) | models.Q(**{f"{round_path}closes_at__gte": timezone.now()})


class Round(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="rounds")
    name = models.SlugField(max_length=64)
    title = models.CharField(max_length=200)
    opens_at = models.DateTimeField()
    closes_at = models.DateTimeField(null=True, blank=True)
    extended_to = models.DateTimeField(null=True, blank=True)  # the end of the last of its teams' extensions
    reveal_at = models.DateTimeField(null=True, blank=True)
    zone = models.CharField(max_length=64, default="UTC")  # in which times were entered, and days are counted
    # Quotas for each team and track. Empty is no limit.
    per_day = models.PositiveIntegerField(null=True, blank=True)
    per_round = models.PositiveIntegerField(null=True, blank=True)
    running = models.PositiveIntegerField(null=True, blank=True)
    predates_default_quota = models.BooleanField(default=False)  # so publishing its folder again must not give it one
    final_picks = models.PositiveSmallIntegerField(default=1)
    carry_picks = models.BooleanField(default=False)
    carried_at = models.DateTimeField(null=True, blank=True)
    finalists = models.PositiveIntegerField(null=True, blank=True)  # on each track; empty unless it has a review
    reviewed_at = models.DateTimeField(null=True, blank=True)  # A review holds up the reveal until all is settled.

    class Meta:
        ordering = ["opens_at", "pk"]
        constraints = [models.UniqueConstraint(fields=["challenge", "name"], name="one_round_per_name")]

    def __str__(self) -> str:
        return self.title

    @property
    def has_opened(self) -> bool:
        return self.opens_at <= timezone.now()

    @property
    def ends_at(self) -> datetime | None:
        """When it closes for the last team. For one team's deadline, see `teams.deadlines`."""
        return self.closes_at and max(self.closes_at, self.extended_to or self.closes_at)

    @property
    def is_past_deadline(self) -> bool:
        """Teams with an extension may still be at work."""
        return self.closes_at is not None and self.closes_at < timezone.now()

    @property
    def has_closed(self) -> bool:
        """For every team."""
        return self.ends_at is not None and self.ends_at < timezone.now()

    @property
    def is_open(self) -> bool:
        """To every team."""
        return self.has_opened and not self.is_past_deadline

    @property
    def reveal_due_at(self) -> datetime | None:
        """The time that was set, unless an extension ends later. A review can hold it up further."""
        return self.reveal_at and max(self.reveal_at, self.ends_at or self.reveal_at)

    @property
    def revealed_at(self) -> datetime | None:
        """Past or future. None while that is not known."""
        return self.reviewed_at if self.finalists else self.reveal_due_at

    @property
    def is_revealed(self) -> bool:
        return self.was_revealed(None)

    def was_revealed(self, moment: datetime | None) -> bool:
        """At that moment, or now."""
        now = timezone.now()
        return self.has_closed and self.revealed_at is not None and self.revealed_at <= min(moment or now, now)

    @property
    def is_under_review(self) -> bool:
        return bool(self.finalists) and self.has_closed and not self.is_revealed

    def has_entries(self) -> bool:
        return _has_entries(board__round=self)

    def may_be_removed(self) -> bool:
        """Carried picks alone do not keep the last round, until it closes."""
        is_followed = Round.objects.filter(challenge=self.challenge_id, opens_at__gt=self.opens_at).exists()
        return not _has_entries(board__round=self, with_copies=is_followed or self.has_closed)

    def previous(self) -> "Round | None":
        return Round.objects.filter(challenge=self.challenge_id, opens_at__lt=self.opens_at).last()

    @staticmethod
    def fields_from(spec: RoundSpec) -> dict[str, Any]:
        times = {"opens_at": spec.opens, "closes_at": spec.closes, "reveal_at": spec.reveal, "zone": spec.zone or "UTC"}
        picks: dict[str, Any] = {"final_picks": spec.final_picks, "carry_picks": spec.carry_picks}
        picks |= {"finalists": spec.review.finalists if spec.review else None}
        return {"title": spec.title or spec.name, **times, **spec.quota.model_dump(), **picks}

    def as_spec(self) -> RoundSpec:
        return RoundSpec.model_construct(
            name=self.name,
            title=self.title,
            zone=None if self.zone == "UTC" else self.zone,
            opens=self.opens_at,
            closes=self.closes_at,
            reveal=self.reveal_at,
            tracks=list(self.boards.values_list("track__name", flat=True)),
            quota=Quota(per_day=self.per_day, per_round=self.per_round, running=self.running),
            final_picks=self.final_picks,
            carry_picks=self.carry_picks,
            review=ReviewSpec(finalists=self.finalists) if self.finalists else None,
        )


class Board(models.Model):
    """One track in one round, and the track version that its leaderboard shows."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="boards")
    track = models.ForeignKey(Track, models.CASCADE, related_name="boards")
    version = models.ForeignKey(TrackVersion, models.RESTRICT, related_name="boards")
    pending_version = models.ForeignKey(TrackVersion, models.RESTRICT, null=True, blank=True, related_name="+")
    placed_at = models.DateTimeField(default=timezone.now)  # when its placings were last derived
    # The versions whose files have been noted as spent.
    revealed_version = models.ForeignKey(TrackVersion, models.SET_NULL, null=True, blank=True, related_name="+")
    unsealed_version = models.ForeignKey(TrackVersion, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["track__is_retired", "track__position", "pk"]
        constraints = [models.UniqueConstraint(fields=["round", "track"], name="one_board_per_round_and_track")]

    def __str__(self) -> str:
        return f"{self.track}, {self.round}"

    def get_absolute_url(self) -> str:
        return reverse("board", args=self.url_arguments)

    @property
    def url_arguments(self) -> list[str]:
        return [self.round.challenge.name, self.round.name, self.track.name]

    def has_entries(self) -> bool:
        return _has_entries(board=self)

    @property
    def is_final(self) -> bool:
        """Its round is revealed or, with nothing to reveal or review, closed."""
        has_nothing_to_reveal = "private" not in self.version.ranked_splits and not self.round.finalists
        return self.round.is_revealed or (self.round.has_closed and has_nothing_to_reveal)

    def require_in_use(self) -> None:
        """Before it takes an entry, even a trial."""
        self.round.challenge.require_unarchived()
        if self.track.is_retired:
            raise NotAccepted(f"{self.track} is retired, and takes no more submissions.")


class SpentFile(models.Model):
    """A hidden file on which participants have seen results that were meant to be seen only once."""

    sha256 = models.CharField(max_length=64)
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="+")
    round_title = models.CharField(max_length=200)

    class Meta:
        # For each challenge, so that deleting one does not forget what another has shown.
        constraints = [models.UniqueConstraint(fields=["sha256", "challenge"], name="spent_once_per_challenge")]

    def __str__(self) -> str:
        return self.sha256
