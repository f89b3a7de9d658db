"""Renaming, archiving and deleting a challenge."""

import logging

from datajoust_challenges.audit.log import Action, erase_log, record
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted, hold
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting import builds
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.lookups import challenge_named
from datajoust_challenges.hosting.models import Challenge, unclosed
from datajoust_challenges.hosting.reveals import guarding_reveals
from datajoust_challenges.hosting.signals import deleting, note_change

logger = logging.getLogger(__name__)


def holder_of(name: str) -> Challenge | None:
    """The challenge that has this name, or had it. If none, nobody else can take it until the transaction ends."""
    if found := challenge_named(name):
        return found
    hold(f"name {name}")
    return challenge_named(name)


def rename(by: Person, challenge: Challenge, name: str) -> None:
    """The old name stays the challenge's own: it leads there, and can be taken back."""
    with organizing(by, challenge):
        if name == (old := challenge.name):
            return
        if holder_of(name) not in (None, challenge):
            raise NotAccepted(f"The name {name} is taken by another challenge, or still leads to one.")
        challenge.former_names.filter(name=name).delete()
        challenge.former_names.create(name=old)
        # A folder without a title gives its challenge the name for one.
        challenge.name, challenge.title = name, name if challenge.title == old else challenge.title
        challenge.save(update_fields=["name", "title"])
        note_change(challenge.boards())  # Their pages hold links.
        record(by, challenge, Action.CHALLENGE_RENAMED, changes=[["name", old, name]])


def set_archived(by: Person, challenge: Challenge, confirmed: str = "", *, archived: bool) -> None:
    """Nothing else changes, so unarchiving finds everything as it was."""
    with organizing(by, challenge, even_archived=True), guarding_reveals(by, challenge, confirmed) as warnings:
        if challenge.is_archived == archived:
            return
        challenge.is_archived = archived
        challenge.save(update_fields=["is_archived"])
        record(by, challenge, Action.CHALLENGE_ARCHIVED if archived else Action.CHALLENGE_UNARCHIVED)
        if archived and challenge.state != Challenge.State.DRAFT:
            stopped = "takes no submissions while the challenge is archived. Its deadline and its reveal do not wait"
            warnings += [f"{one} has not closed, and {stopped}." for one in challenge.rounds.filter(unclosed())]


def delete(by: Person, challenge: Challenge, confirmed: str = "") -> None:
    with organizing(by, challenge, even_archived=True):
        if challenge.has_entries():
            raise NotAccepted(f"Teams have submitted to {challenge}, so it cannot be deleted. Archive it instead.")
        asked = NeedsConfirmation(
            [
                f"This deletes {challenge.name} for good, with its pages, tracks, teams, trials and audit log.",
                "Its address stops working, and any organizer can then take its name.",
            ]
        )
        if confirmed != asked.token:
            raise asked
        deleting.send(Challenge, challenge=challenge)
        builds.discard_all(challenge)
        erase_log(challenge)
        Challenge.objects.filter(pk=challenge.pk).delete()
    logger.warning("User %s deleted the challenge %s, with its audit log.", by.pk, challenge.name)
