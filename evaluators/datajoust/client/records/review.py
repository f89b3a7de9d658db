"""What the API answers about a review. It holds no private score."""

from datetime import datetime

from datajoust.client.records import Answer


class MessageInfo(Answer):
    author: str | None  # null for the site itself
    text: str
    decision: str
    created_at: datetime


class ObjectionInfo(Answer):
    id: int
    rule: str
    state: str  # `open`, `dismissed` or `upheld`
    messages: list[MessageInfo]


class EntryInfo(Answer):
    id: int
    round: str
    track: str
    team: str
    submission: int | None  # null on a prompting track
    score: float | None  # on the public split
    outcome: str  # `standing`, `to-fix`, `fixed`, `moved`, `withdrawn` or `void`
    exclusion: str  # why it is out whatever the review decides, if so
    fixes: int | None  # the entry in whose place it was sent
    description: str
    code_url: str
    system: str
    reviewer: str | None  # null for the organizers
    signed_off_at: datetime | None
    audits: list[str]  # their verdicts: `running`, `reproduced`, `differs` or `failed`
    objections: list[ObjectionInfo]


class ReviewInfo(Answer):
    has_begun: bool
    is_published: bool
    waits_for: list[str]
    entries: list[EntryInfo]  # those that you may see
