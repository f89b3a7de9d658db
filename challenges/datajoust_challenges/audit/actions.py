"""What can happen to a challenge, each with its sentence in the audit log.

The value is stored, so it never changes, and it is at most 32 characters long. The sentence is made when an entry is
read, so it must also suit what earlier releases stored. `sentences.py` lists the names that it can use.
"""

from django.db import models


class Action(models.TextChoices):
    # The challenge
    CHALLENGE_CREATED = "challenge-created", "{actor} created the challenge"
    CHALLENGE_CHANGED = "challenge-changed", "{actor} changed the settings: {changes}"
    CHALLENGE_RENAMED = "challenge-renamed", "{actor} renamed the challenge from {before} to {after}"
    CHALLENGE_ARCHIVED = "challenge-archived", "{actor} archived the challenge"
    CHALLENGE_UNARCHIVED = "challenge-unarchived", "{actor} unarchived the challenge"
    PAGE_CHANGED = "page-changed", "{actor} changed the {subject} page"
    TERMS_CHANGED = "terms-changed", "{actor} changed the terms, which are now {subject}"
    WARNING_CONFIRMED = "warning-confirmed", "{actor} went ahead despite this warning: {subject}"

    # Announcements and mail
    ANNOUNCED = "announced", '{actor} announced "{subject}"'
    ANNOUNCEMENT_REMOVED = "announcement-removed", '{actor} removed the announcement "{subject}"'
    ANNOUNCEMENT_REPLACED = "announcement-replaced", '{actor} replaced the announcement "{subject}": {changes}'
    MAILED = "mailed", '{actor} e-mailed "{subject}" to the participants'

    # Exports
    EXPORTED = "exported", "{actor} exported {thing}"
    CHALLENGE_IMPORTED = "challenge-imported", "{actor} imported {subject}. All earlier entries came with that file"
    RESULTS_PUBLISHED = "results-published", "{actor} made the results public"
    RESULTS_WITHDRAWN = "results-withdrawn", "{actor} took back the public results"
    AUTHORS_CHANGED = "authors-changed", "{actor} changed the citation's authors to {subject}"
    ENTRIES_RELEASED = "entries-released", "{actor} released the final entries of the team {team}: {subject}"
    ENTRIES_WITHDRAWN = "entries-withdrawn", "{actor} took back the released entries of the team {team}"

    # Organizers and workers
    ORGANIZER_ADDED = "organizer-added", "{actor} made {person} an organizer"
    ORGANIZER_REMOVED = "organizer-removed", "{actor} removed {person} from the organizers"
    WORKER_ADDED = "worker-added", "{actor} added the worker {subject}"
    WORKER_REMOVED = "worker-removed", "{actor} removed the worker {subject}"
    TRACK_UNTIED = "track-untied", "{actor} untied the track {subject}"

    # Tracks
    TRACK_ADDED = "track-added", "{actor} added the track {subject}"
    TRACK_CHANGED = "track-changed", "{actor} published the track {subject}"
    TRACK_REWORDED = "track-reworded", "{actor} reworded or moved the track {subject}"
    TRACK_RETIRED = "track-retired", "{actor} retired the track {subject}"
    TRACK_RESTORED = "track-restored", "{actor} brought back the track {subject}"
    TRACK_REMOVED = "track-removed", "{actor} removed the track {subject}, with all its versions"
    TRACK_ROLLED_BACK = "track-rolled-back", "{actor} rolled the track {subject} back from version {before} to {after}"
    VERSION_DISCARDED = "version-discarded", "{actor} discarded {subject}"
    RESCORING_STARTED = "rescoring-started", "{actor} started to rescore {subject}"
    RESCORING_ABANDONED = "rescoring-abandoned", "{actor} abandoned the rescoring of {subject}"
    VERSION_SWITCHED = "version-switched", "{actor} switched {subject} from version {before} to {after}"

    # Rounds
    ROUND_ADDED = "round-added", '{actor} added the round "{subject}"'
    ROUND_CHANGED = "round-changed", '{actor} changed the round "{subject}": {changes}'
    ROUND_CLOSED = "round-closed", '{actor} closed the round "{subject}"'
    ROUND_REOPENED = "round-reopened", '{actor} reopened the round "{subject}"'
    ROUND_REVEALED = "round-revealed", '{actor} revealed the round "{subject}"'
    ROUND_REMOVED = "round-removed", '{actor} removed the round "{subject}"'
    PICKS_CARRIED = "picks-carried", "{actor} carried over final picks: {subject}"

    # Admission
    INVITED = "invited", "{actor} invited {person}"
    LINK_REPLACED = "link-replaced", "{actor} replaced the personal link of {person}"
    LINK_USED = "link-used", "{actor} used the personal link of {subject}"
    ROSTER_IMPORTED = "roster-imported", "{actor} changed the roster with {subject}"
    ROSTER_TAKEN_BACK = "roster-taken-back", "{actor} took back the roster's {subject}"
    ADMITTED = "admitted", "{actor} admitted {person}"
    DECLINED = "declined", "{actor} declined {person}"
    TERMS_ACCEPTED = "terms-accepted", "{actor} accepted {subject} of the terms"

    # Teams
    TEAM_JOINED = "team-joined", "{actor} joined the team {team}"
    TEAM_LEFT = "team-left", "{actor} left the team {team}"
    MEMBER_REMOVED = "member-removed", "{actor} removed {person} from the team {team}"
    TEAM_RENAMED = "team-renamed", "{actor} renamed the team that is now {team}"
    EXTENDED = "extended", "{actor} gave the team {team} an extension in {subject}"
    EXTENSION_TAKEN_BACK = "extension-taken-back", "{actor} took back the extension of the team {team} in {subject}"
    EXTENSION_ENDED = "extension-ended", "{actor} ended the extension that the team {team} had used in {subject}"
    BANNED = "banned", "{actor} banned the team {team}"
    UNBANNED = "unbanned", "{actor} lifted the ban on the team {team}"

    # Submissions
    QUOTA_GRANTED = "quota-granted", "{actor} granted the team {team} extra submissions: {subject}"
    GRANT_TAKEN_BACK = "grant-taken-back", "{actor} took back extra submissions from the team {team}: {subject}"
    RETRIED = "retried", "{actor} retried {thing}"
    CANCELLED = "cancelled", "{actor} cancelled {thing} of the team {team}"
    DISQUALIFIED = "disqualified", "{actor} disqualified {thing} of the team {team}"
    REINSTATED = "reinstated", "{actor} reinstated {thing} of the team {team}"
    DESCRIBED = "described", "{actor} changed the description of {thing} after the close"
    PICK_CHANGED = "pick-changed", "{actor} made {thing} a final pick of the team {team}"

    # The discussion
    THREAD_PINNED = "thread-pinned", "{actor} pinned {subject}"
    THREAD_UNPINNED = "thread-unpinned", "{actor} unpinned {subject}"
    THREAD_LOCKED = "thread-locked", "{actor} locked {subject}"
    THREAD_UNLOCKED = "thread-unlocked", "{actor} unlocked {subject}"
    POST_HIDDEN = "post-hidden", "{actor} hid {subject}, by {person}"
    POST_RESTORED = "post-restored", "{actor} restored {subject}, by {person}"

    # Webhooks
    WEBHOOK_ADDED = "webhook-added", "{actor} added the webhook {subject}"
    WEBHOOK_REMOVED = "webhook-removed", "{actor} removed the webhook {subject}"
    WEBHOOK_TESTED = "webhook-tested", "{actor} asked for a test of the webhook {subject}"

    # The harvest
    HARVESTED = "harvested", "{actor} made a consensus of {subject}"
    CONSENSUS_ENTERED = "consensus-entered", "{actor} entered {thing}, as a baseline"
    CONSENSUS_REPLACED = "consensus-replaced", "{actor} entered {thing}, in the place of an earlier one"
    CONSENSUS_TAKEN_BACK = "consensus-taken-back", "{actor} took back {thing}"
    DATASET_TERMS_STATED = "dataset-terms-stated", "{actor} stated the terms of {thing}: {changes}"

    # Prompting
    RATER_APPOINTED = "rater-appointed", "{actor} made {person} a rater"
    RATER_DISMISSED = "rater-dismissed", "{actor} removed {person} from the raters"
    PAIR_RULED = "pair-ruled", "{actor} {after} {thing} of the team {team}"
    OUTPUT_REPORTED = "output-reported", "{actor} reported {thing}"
    OUTPUT_RELEASED = "output-released", "{actor} released {thing}"
    OUTPUT_ERASED = "output-erased", "{actor} erased {thing}"

    # The review
    REVIEW_BEGUN = "review-begun", "{actor} began the review of {subject}"
    REVIEW_CANCELLED = "review-cancelled", "{actor} cancelled the review of {subject}"
    FINALIST_ENTERED = "finalist-entered", "{actor} made {thing} of the team {team} a finalist"
    DISCLOSED = "disclosed", "{actor} described for the review {thing}"
    SIGNED_OFF = "signed-off", "{actor} signed off {thing}"
    OBJECTED = "objected", "{actor} raised {thing} of the team {team}"
    REPLIED = "replied", "{actor} replied on {thing}"
    OBJECTION_DISMISSED = "objection-dismissed", "{actor} dismissed {thing} against the team {team}"
    OBJECTION_UPHELD = "objection-upheld", "{actor} upheld {thing} against the team {team}"
    FIX_SUBMITTED = "fix-submitted", "{actor} sent a fix: {thing}"
    FIX_REOPENED = "fix-reopened", "{actor} set aside {thing}, a fix of the team {team} that got no score"
    AUDIT_STARTED = "audit-started", "{actor} started an audit of {thing}"
    AUDIT_FINISHED = "audit-finished", "{actor} finished the audit of {thing}"
    REVIEW_PUBLISHED = "review-published", "{actor} published the review of {subject}"
