from typing import Any, NoReturn

from django.conf import settings
from django.db import models
from django.utils import timezone


class Action(models.TextChoices):
    CHALLENGE_CREATED = "challenge-created", "Created the challenge"
    CHALLENGE_CHANGED = "challenge-changed", "Changed the settings"
    PAGE_CHANGED = "page-changed", "Changed a page"
    TERMS_CHANGED = "terms-changed", "Changed the terms"
    ANNOUNCED = "announced", "Made an announcement"
    ANNOUNCEMENT_REMOVED = "announcement-removed", "Removed an announcement"
    MAILED = "mailed", "Sent e-mail to participants"
    EXPORTED = "exported", "Exported"
    ORGANIZER_ADDED = "organizer-added", "Added an organizer"
    ORGANIZER_REMOVED = "organizer-removed", "Removed an organizer"
    WORKER_ADDED = "worker-added", "Added a worker"
    WORKER_REMOVED = "worker-removed", "Removed a worker"
    TRACK_UNTIED = "track-untied", "Untied a track from its class of machine"
    TRACK_CHANGED = "track-changed", "Made a track version"
    TRACK_REWORDED = "track-reworded", "Reworded or moved a track"
    ROUND_ADDED = "round-added", "Added a round"
    ROUND_CHANGED = "round-changed", "Changed a round"
    ROUND_REMOVED = "round-removed", "Removed a round"
    WARNING_CONFIRMED = "warning-confirmed", "Confirmed a warning"
    PICKS_CARRIED = "picks-carried", "Carried final picks"
    RESCORING_STARTED = "rescoring-started", "Started rescoring"
    RESCORING_ABANDONED = "rescoring-abandoned", "Abandoned rescoring"
    VERSION_SWITCHED = "version-switched", "Switched a board's version"
    HARVESTED = "harvested", "Made a consensus"
    CONSENSUS_ENTERED = "consensus-entered", "Entered a consensus as a baseline"
    INVITED = "invited", "Invited"
    ADMITTED = "admitted", "Admitted"
    DECLINED = "declined", "Declined"
    TERMS_ACCEPTED = "terms-accepted", "Accepted the terms"
    TEAM_JOINED = "team-joined", "Joined a team"
    TEAM_LEFT = "team-left", "Left a team"
    MEMBER_REMOVED = "member-removed", "Removed from a team"
    TEAM_RENAMED = "team-renamed", "Renamed a team"
    BANNED = "banned", "Banned a team"
    UNBANNED = "unbanned", "Lifted a ban"
    QUOTA_GRANTED = "quota-granted", "Granted extra submissions"
    RETRIED = "retried", "Retried"
    CANCELLED = "cancelled", "Cancelled a submission"
    DISQUALIFIED = "disqualified", "Disqualified a submission"
    REINSTATED = "reinstated", "Reinstated a submission"
    DESCRIBED = "described", "Changed a description after the close"
    RATER_APPOINTED = "rater-appointed", "Appointed a rater"
    RATER_DISMISSED = "rater-dismissed", "Removed a rater"
    PAIR_RULED = "pair-ruled", "Ruled on a pair"
    OUTPUT_REPORTED = "output-reported", "Reported an output"
    OUTPUT_RELEASED = "output-released", "Released an output"
    OUTPUT_ERASED = "output-erased", "Erased an output"
    PICK_CHANGED = "pick-changed", "Changed a final pick"
    REVIEW_BEGUN = "review-begun", "Began a review"
    FINALIST_ENTERED = "finalist-entered", "Entered a finalist"
    DISCLOSED = "disclosed", "Described an entry for review"
    SIGNED_OFF = "signed-off", "Signed off an entry"
    OBJECTED = "objected", "Raised an objection"
    REPLIED = "replied", "Replied on an objection"
    OBJECTION_DISMISSED = "objection-dismissed", "Dismissed an objection"
    OBJECTION_UPHELD = "objection-upheld", "Upheld an objection"
    FIX_SUBMITTED = "fix-submitted", "Submitted a fix"
    FIX_REOPENED = "fix-reopened", "Set aside a fix without a score"
    AUDIT_STARTED = "audit-started", "Started an audit"
    AUDIT_FINISHED = "audit-finished", "Finished an audit"
    REVIEW_PUBLISHED = "review-published", "Published a review"


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise TypeError("The audit log is append-only.")


class _AppendOnly(models.QuerySet["Event"]):
    update = delete = _refuse


class Event(models.Model):
    """People and teams are referred to and not named, so that a deleted account is anonymous here too."""

    challenge = models.ForeignKey("hosting.Challenge", models.PROTECT, related_name="events")
    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    action = models.CharField(max_length=32, choices=Action)
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    team = models.ForeignKey("teams.Team", models.PROTECT, null=True, blank=True, related_name="+")
    subject = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    changes = models.JSONField(default=list, blank=True)  # each is [what, before, after]

    objects = _AppendOnly.as_manager()

    def __str__(self) -> str:
        return self.get_action_display()

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            _refuse()
        super().save(*args, **kwargs)

    delete = _refuse
