"""A challenge's discussion."""

from datetime import datetime
from typing import Literal

from datajoust.client.records import Answer


class ThreadInfo(Answer):
    id: int
    title: str
    author: str | None  # null where its opening post is deleted
    replies: int
    last_post_at: datetime
    pinned: bool
    locked: bool
    hidden: bool  # Only organizers and its author are given such a thread.


class PostInfo(Answer):
    """Of a hidden one, only organizers and its author get the author, the text and the reason."""

    id: int
    thread: int
    state: Literal["shown", "hidden", "deleted"]
    author: str | None
    own: bool
    by_organizer: bool
    text: str  # Markdown
    hidden_reason: str
    created_at: datetime
    edited_at: datetime | None
