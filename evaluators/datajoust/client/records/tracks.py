"""A challenge's tracks and their versions, as its organizers see them."""

from datetime import datetime
from typing import Literal

from datajoust.client.records import Answer, Outcome

# A `pending` version is current too, but every board with entries still shows another.
VersionState = Literal["current", "pending", "earlier", "discarded"]


class TrackSummary(Answer):
    name: str
    title: str
    version: str  # the current one
    rounds: list[str]
    retired: bool


class TrackSettings(Answer):
    text: str  # the track's entry in `challenge.yaml`


class ChangedSetting(Answer):
    what: str
    before: str
    after: str


class VersionInfo(Answer):
    number: int
    version: str
    state: VersionState
    created_at: datetime
    shown_in: list[str]  # these two are rounds
    rescoring_in: list[str]
    changes: list[ChangedSetting]  # from the version before it


class Rollback(Outcome):
    waiting: list[str]  # the rounds whose boards move only once their newer submissions have been scored
