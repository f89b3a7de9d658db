"""Mail and webhooks."""

from collections.abc import Sequence

from datajoust.client.records import Outcome, Page
from datajoust.client.records.outgoing import AddedWebhook, DeliveryInfo, LetterInfo, WebhookInfo
from datajoust.client.topic import Topic
from datajoust.core.tokens import plain_name


def _named(name: str) -> str:
    return plain_name(name, "a webhook", "team-chat")


class Outgoing(Topic):
    def unsent_mail(self) -> list[LetterInfo]:
        return self._every(LetterInfo, "/mail")

    def retry_mail(self) -> Outcome:
        return self._do("POST", "/mail/retry")

    def webhooks(self) -> list[WebhookInfo]:
        return self._every(WebhookInfo, "/webhooks")

    def add_webhook(self, name: str, url: str, events: Sequence[str] = ()) -> AddedWebhook:
        """Without `events`, it gets all. The same call again changes nothing, and gives the same secret."""
        return self._send(AddedWebhook, "PUT", f"/webhooks/{_named(name)}", {"url": url, "events": list(events)})

    def remove_webhook(self, name: str) -> Outcome:
        return self._do("DELETE", f"/webhooks/{_named(name)}")

    def test_webhook(self, name: str) -> Outcome:
        return self._do("POST", f"/webhooks/{_named(name)}/test")

    def retry_webhook(self, name: str) -> Outcome:
        return self._do("POST", f"/webhooks/{_named(name)}/retry")

    def deliveries(self, limit: int = 50) -> list[DeliveryInfo]:
        """The newest, up to 1,000."""
        return self._get(Page[DeliveryInfo], "/deliveries", limit=limit).items
