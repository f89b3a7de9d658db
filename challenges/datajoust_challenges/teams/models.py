from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from datajoust_challenges.hosting.models import Challenge, Round, Terms


class Team(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=150)
    is_baseline = models.BooleanField(default=False)
    is_trial = models.BooleanField(default=False)  # the organizers' own, which is never ranked
    ban_reason = models.TextField(blank=True)  # empty unless banned
    roster_name = models.CharField(max_length=60, blank=True)  # Those whom the roster puts in this team join it.
    founder = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    # Other teams' submissions that count against this one's quotas, because a member came from there.
    inherited = models.ManyToManyField("submissions.Submission", related_name="heirs", blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenge", "name", "is_baseline"], name="one_team_per_name")]

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    # Repeats the team's challenge, so that the database can hold a person to one team in it.
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="memberships")
    joined_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["joined_at", "pk"]
        constraints = [models.UniqueConstraint(fields=["challenge", "user"], name="one_team_per_person")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class Departure(models.Model):
    """A membership that has ended."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="departures")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    joined_at = models.DateTimeField()
    left_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.user} left {self.team}"


class Trace(models.Model):
    """A keyed hash of a deleted account's address, so that deleting it sheds neither a ban nor a spent quota."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="traces")
    digest = models.CharField(max_length=64, db_index=True)

    def __str__(self) -> str:
        return self.digest


class Invitation(models.Model):
    """To join a team."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="invitations")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_invitation_per_person")]

    def __str__(self) -> str:
        return f"{self.user} to {self.team}"


class Admission(models.Model):
    """The organizers' word on whether someone may take part: a user, or a person known by an address or a roster."""

    class State(models.TextChoices):
        INVITED = "invited"
        WAITING = "waiting"
        ADMITTED = "admitted"
        DECLINED = "declined"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="admissions")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="admissions")
    email = models.EmailField(blank=True)
    state = models.CharField(max_length=16, choices=State)
    is_invited = models.BooleanField(default=False)  # It stays so while they wait for approval.
    # Where it names no user: whoever has used its link, or has joined with its address.
    used_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    link_number = models.PositiveIntegerField(default=1)  # Raising it ends the link, and makes another.
    # From the roster, for organizers alone.
    is_enrolled = models.BooleanField(default=False)
    name = models.CharField(max_length=200, blank=True)
    student_id = models.CharField(max_length=100, blank=True)
    roster_team = models.CharField(max_length=60, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenge", "user"], name="one_admission_per_person")]

    def __str__(self) -> str:
        return str(self.user or self.email or f"student {self.student_id}")


class RosterImport(models.Model):
    """What an import changed, so that it can be taken back."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="roster_imports")
    added = models.JSONField()  # the admissions' ids
    replaced = models.JSONField(encoder=DjangoJSONEncoder)  # the admissions that it changed or removed, as they were
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"import {self.pk}"


class Acceptance(models.Model):
    terms = models.ForeignKey(Terms, models.CASCADE, related_name="acceptances")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="acceptances")
    accepted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["terms", "user"], name="one_acceptance_per_version")]

    def __str__(self) -> str:
        return f"{self.user} accepted {self.terms}"


class Extension(models.Model):
    """More time for one team in one round. Change it only through `teams.extensions`, which keeps the round in step."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="extensions")
    round = models.ForeignKey(Round, models.CASCADE, related_name="extensions")
    until = models.DateTimeField()

    class Meta:
        ordering = ["until", "pk"]
        constraints = [models.UniqueConstraint(fields=["round", "team"], name="one_extension_per_team")]

    def __str__(self) -> str:
        return f"{self.team} in {self.round}"
