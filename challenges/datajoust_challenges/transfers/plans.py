"""What publishing a folder would change, for `publish --dry-run` and for the preview of an uploaded zip."""

from collections.abc import Iterator
from typing import Any, cast

from django.db import transaction
from django.db.models import Max

from datajoust.client import records
from datajoust.core.errors import counted, printable
from datajoust.scoring import challenge as folders
from datajoust_challenges.audit.actions import Action
from datajoust_challenges.audit.models import Event
from datajoust_challenges.base.blobs import Blob
from datajoust_challenges.base.edit_forms import changed_lines
from datajoust_challenges.base.rules import NeedsConfirmation
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.folders import apply_folder
from datajoust_challenges.hosting.lookups import challenge_named

MOST_LINES = 40  # of one text


def rehearse(by: Person, folder: folders.Challenge, blobs: dict[str, Blob], **options: Any) -> records.Plan:
    """Publishes in a transaction that is rolled back, so that the plan is what the audit log would say."""
    with transaction.atomic():
        is_new = challenge_named(folder.name) is None
        last_event = Event.objects.aggregate(last=Max("pk", default=0))["last"]
        try:
            publication, asked = apply_folder(folder, blobs, by, **options), None
        except NeedsConfirmation as warned:
            publication, asked = apply_folder(folder, blobs, by, **options, confirmed=warned.token), warned
        logged = publication.challenge.events.filter(pk__gt=last_event).exclude(action=Action.WARNING_CONFIRMED)
        changes = [line for event in logged.order_by("pk") for line in _in_words(event)]
        transaction.set_rollback(True)
    return records.Plan(
        name=publication.challenge.name,
        is_new=is_new,
        state=cast(records.ChallengeState, publication.challenge.state),
        changes=changes,
        notes=publication.notes,
        warnings=list(asked.warnings) if asked else [],
        confirmation=asked.token if asked else None,
        missing=[],
    )


def _in_words(event: Event) -> Iterator[str]:
    yield f"{event.action.replace('-', ' ')}{': ' if event.subject else ''}{event.subject}"
    for what, before, after in event.changes:
        if len(before + after) < 160 and "\n" not in before + after:
            yield f"  {what}: {before or '(none)'} -> {after or '(none)'}"
            continue
        lines = []
        for hunk in changed_lines(before, after):
            lines += [f"- {line}" for line in hunk.old if line] + [f"+ {line}" for line in hunk.new if line]
        yield f"  {what}:"
        yield from (f"    {printable(line, 500)}" for line in lines[:MOST_LINES])
        if len(lines) > MOST_LINES:
            yield f"    and {counted(len(lines) - MOST_LINES, 'more line')}"
