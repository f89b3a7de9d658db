from ninja import Query
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust.client.records.outgoing import AddedWebhook, DeliveryInfo, WebhookInfo
from datajoust_challenges.api.routes import Line, Name, Paging, checked
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer
from datajoust_challenges.webhooks import services
from datajoust_challenges.webhooks.forms import WebhookForm
from datajoust_challenges.webhooks.models import Delivery, Event, Webhook

router = ChallengeRouter("Webhooks")


class WebhookRequest(BaseModel):
    url: Line
    events: list[Line] = Field([], description=f"Some of {', '.join(Event.values)}. Default: all.")


def _described(webhook: Webhook) -> WebhookInfo:
    return WebhookInfo.model_validate(webhook, from_attributes=True)


@router.for_organizers("GET", "/webhooks")
def list_webhooks(viewer: Viewer, query: Query[Paging]) -> records.Page[WebhookInfo]:
    return query.page(viewer.challenge.webhooks.all(), _described)


@router.for_organizers("PUT", "/webhooks/{webhook}")
def add_webhook(viewer: Viewer, webhook: Name, body: WebhookRequest) -> AddedWebhook:
    """No other answer holds the signing secret. The same request again changes nothing, and gives the same one."""
    data = checked(WebhookForm({"name": webhook, **body.model_dump()}))
    return AddedWebhook.model_validate(services.add(viewer.person, viewer.challenge, **data), from_attributes=True)


@router.for_organizers("DELETE", "/webhooks/{webhook}")
def remove_webhook(viewer: Viewer, webhook: Name) -> None:
    services.remove(viewer.person, viewer.challenge, webhook)


@router.for_organizers("POST", "/webhooks/{webhook}/test")
def test_webhook(viewer: Viewer, webhook: Name) -> None:
    services.send_test(viewer.person, viewer.challenge, webhook)


@router.for_organizers("POST", "/webhooks/{webhook}/retry")
def retry_webhook(viewer: Viewer, webhook: Name) -> None:
    """Try its failed and waiting deliveries again now."""
    services.retry(viewer.person, viewer.challenge, webhook)


@router.for_organizers("GET", "/deliveries")
def list_deliveries(viewer: Viewer, query: Query[Paging]) -> records.Page[DeliveryInfo]:
    """Newest first. They are kept for 14 days."""

    def described(one: Delivery) -> DeliveryInfo:
        return DeliveryInfo(webhook=one.webhook.name, event=one.event, body=one.body, **one.progress)

    return query.page(services.deliveries_of(viewer.challenge), described)
