"""Mail and webhooks"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from datajoust.cli.verbs import Shown, cell, lines, table, verb
from datajoust.core.errors import counted

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome
    from datajoust.client.records.outgoing import Outgoing

WebhookName = Annotated[str, typer.Argument(metavar="NAME", help="The webhook's name, such as team-chat.")]
Address = Annotated[str, typer.Argument(metavar="URL", help="It gets a POST with JSON for each event.")]
_EVENTS = "submission.scored, leader.changed, job.failed or round.revealed. It can be repeated. Default: all."
Events = Annotated[list[str] | None, typer.Option("--event", metavar="E", help=_EVENTS)]
Limit = Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="How many of the newest.")]


def _outcome(job: Outgoing) -> str:
    if not job.failure:
        return {"done": "Delivered", "cancelled": "Not sent"}.get(job.state, "Waiting")
    later = f"next at {cell(job.next_attempt_at)}" if job.next_attempt_at else job.state
    return f"{job.failure} ({counted(job.attempts, 'attempt')}; {later})"


@verb()
def unsent_mail(challenge: Organizing) -> Shown:
    """List the letters that the mail server has not taken, and why.

    \b
    Example:
      datajoust organize my-challenge unsent-mail
    """
    return table(
        challenge.unsent_mail(), {"To": "address", "Subject": "subject", "Outcome": _outcome}, "No letter is waiting."
    )


@verb()
def retry_mail(challenge: Organizing) -> Outcome:
    """Try the unsent letters again now.

    \b
    Example:
      datajoust organize my-challenge retry-mail
    """
    return challenge.retry_mail()


@verb()
def webhooks(challenge: Organizing) -> Shown:
    """List the webhooks, without their signing secrets.

    \b
    Example:
      datajoust organize my-challenge webhooks
    """
    columns = {"Name": "name", "Address": "url", "Events": "events"}
    return table(challenge.webhooks(), columns, "The challenge has no webhooks. Add one with add-webhook.")


@verb()
def add_webhook(challenge: Organizing, name: WebhookName, url: Address, events: Events = None) -> Shown:
    """Have the site call an address when something happens.

    \b
    Example:
      datajoust organize my-challenge add-webhook team-chat https://example.org/hook --event leader.changed
    """
    added = challenge.add_webhook(name, url, events or ())
    return lines(added, f"{added.name} gets {', '.join(added.events)}.", f"Its calls are signed with {added.secret}")


@verb(ask="Remove {name}, with its secret and its deliveries?")
def remove_webhook(challenge: Organizing, name: WebhookName) -> Outcome:
    """Remove a webhook. What waits for it is not sent.

    \b
    Example:
      datajoust organize my-challenge remove-webhook team-chat
    """
    return challenge.remove_webhook(name)


@verb()
def test_webhook(challenge: Organizing, name: WebhookName) -> Outcome:
    """Queue a test call. The verb deliveries shows how it went.

    \b
    Example:
      datajoust organize my-challenge test-webhook team-chat
    """
    return challenge.test_webhook(name)


@verb()
def retry_webhook(challenge: Organizing, name: WebhookName) -> Outcome:
    """Try a webhook's failed and waiting deliveries again now.

    \b
    Example:
      datajoust organize my-challenge retry-webhook team-chat
    """
    return challenge.retry_webhook(name)


@verb()
def deliveries(challenge: Organizing, limit: Limit = 50) -> Shown:
    """List the recent calls to webhooks, newest first.

    \b
    Example:
      datajoust organize my-challenge deliveries
    """
    columns: dict[str, Any] = {"Time": "created_at", "Webhook": "webhook", "Event": "event", "Outcome": _outcome}
    return table(challenge.deliveries(limit), columns, "No webhook has been called in the last 14 days.")
