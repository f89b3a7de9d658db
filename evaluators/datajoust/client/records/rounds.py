"""A challenge's rounds, as its organizers see them."""

from datetime import datetime
from typing import Literal

from datajoust.client.records import Answer

RoundState = Literal["upcoming", "open", "extended", "closed", "under-review", "revealed"]


class RoundRules(Answer):
    """Null is no limit, no deadline or no review."""

    name: str
    title: str
    state: RoundState
    zone: str
    opens: datetime
    closes: datetime | None
    reveal: datetime | None
    tracks: list[str]
    per_day: int | None
    per_round: int | None
    running: int | None
    final_picks: int
    carry_picks: bool
    finalists: int | None
