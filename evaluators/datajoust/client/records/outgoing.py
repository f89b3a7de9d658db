"""Mail, and calls to webhooks."""

from datetime import datetime

from datajoust.client.records import Answer, JobState


class Outgoing(Answer):
    id: int
    state: JobState
    created_at: datetime
    attempts: int
    next_attempt_at: datetime | None  # while it waits after a failure
    failure: str  # of its last attempt


class LetterInfo(Outgoing):
    address: str
    subject: str


class DeliveryInfo(Outgoing):
    webhook: str
    event: str
    body: str


class WebhookInfo(Answer):
    name: str
    url: str
    events: list[str]


class AddedWebhook(WebhookInfo):
    secret: str  # with which its calls are signed
