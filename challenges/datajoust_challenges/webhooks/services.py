"""What organizers do with webhooks."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.http import Http404

from datajoust.core.errors import counted, quoted
from datajoust.core.tokens import plain_name
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.dispatch import retry_now
from datajoust_challenges.jobs.models import UNFINISHED
from datajoust_challenges.webhooks import payloads
from datajoust_challenges.webhooks.addresses import target_of
from datajoust_challenges.webhooks.events import look_at
from datajoust_challenges.webhooks.models import TEST_EVENT, Delivery, Event, Webhook

MAX_WEBHOOKS = 5  # of a challenge


def find(challenge: Challenge, name: str) -> Webhook:
    if (webhook := challenge.webhooks.filter(name=name.lower()).first()) is None:
        raise Http404(f"There is no webhook {quoted(name)}.")
    return webhook


def deliveries_of(challenge: Challenge) -> QuerySet[Delivery]:
    return Delivery.objects.filter(webhook__challenge=challenge).select_related("webhook").order_by("-pk")


def add(by: Person, challenge: Challenge, name: str, url: str, events: Collection[str]) -> Webhook:
    """Without `events`, it gets all. It is told only of what happens from now on."""
    target_of(url)
    name = plain_name(name, "a webhook", "team-chat")
    wanted = [one for one in Event.values if one in events or not events]
    with organizing(by, challenge):
        if found := challenge.webhooks.filter(name=name).first():
            if (found.url, found.events) != (url, wanted):
                raise NotAccepted(f"There is another webhook named {name}. Remove it first, or choose another name.")
            return found
        if challenge.webhooks.count() >= MAX_WEBHOOKS:
            raise NotAccepted(f"A challenge can have {MAX_WEBHOOKS} webhooks. Remove one first.")
        seen, _ = look_at(challenge, {})
        webhook = challenge.webhooks.create(name=name, url=url, events=wanted, seen=seen)
        record(by, challenge, Action.WEBHOOK_ADDED, f"{webhook}, at {webhook.host}")
        return webhook


def remove(by: Person, challenge: Challenge, name: str) -> None:
    with organizing(by, challenge, even_archived=True):
        if challenge.webhooks.filter(name=name.lower()).delete()[0]:
            record(by, challenge, Action.WEBHOOK_REMOVED, name.lower())


def send_test(by: Person, challenge: Challenge, name: str) -> None:
    """Unless one is still on its way."""
    with organizing(by, challenge):
        webhook = find(challenge, name)
        if not webhook.deliveries.filter(event=TEST_EVENT, state__in=UNFINISHED).exists():
            webhook.deliveries.create(event=TEST_EVENT, body=payloads.of_test(challenge))
            record(by, challenge, Action.WEBHOOK_TESTED, webhook)


def retry(by: Person, challenge: Challenge, name: str) -> None:
    with organizing(by, challenge):
        webhook = find(challenge, name)
        if count := retry_now(webhook.deliveries.all()):
            record(by, challenge, Action.RETRIED, f"{counted(count, 'call')} to the webhook {webhook}")
