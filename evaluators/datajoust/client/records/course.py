"""Invitations, the roster, extensions and the gradebook."""

from collections import Counter
from datetime import datetime
from typing import Literal

from datajoust.client.records import Answer

LINK_COLUMNS = ["name", "id", "email", "username", "link"]  # of the list to hand out


class Invitee(Answer):
    number: int  # the site's own
    name: str
    id: str
    email: str
    roster_team: str
    on_roster: bool
    username: str
    team: str
    state: Literal["not signed up", "signed up", "joined", "withdrawn"]
    link: str  # empty once it is used or withdrawn


class Invitees(Answer):
    people: list[Invitee]
    last_import: int | None  # the number of the import that can be taken back


class NewLink(Answer):
    link: str


class UsedLink(Answer):
    challenge: str
    is_draft: bool  # It can be joined only once the organizers open it.


class RosterChange(Answer):
    action: Literal["add", "update", "remove"]
    name: str
    id: str
    email: str
    team: str
    was: str  # what an update replaces


class RosterChanges(Answer):
    changed: bool = False  # It is not, by a preview.
    number: int | None = None  # of the import, if it changed anything
    columns: list[str]  # the headings that were read
    changes: list[RosterChange]
    unchanged: int
    notes: list[str]

    @property
    def summary(self) -> str:
        count = Counter(change.action for change in self.changes)
        return f"{count['add']} added, {count['update']} updated, {count['remove']} removed, {self.unchanged} unchanged"


class ExtensionInfo(Answer):
    team: str
    round: str
    until: datetime


class Grade(Answer):
    """One person. The fields are the columns of the gradebook's file."""

    name: str = ""
    id: str = ""
    email: str = ""
    roster_team: str = ""
    on_roster: bool = False
    username: str
    team: str = ""
    status: str  # "ranked", or why not
    rank: int | None = None
    score: float | None = None
    interval_low: float | None = None
    interval_high: float | None = None
    baselines_beaten: int | None = None
    baselines: int | None = None
    clearly_beats_baselines: bool | None = None
    submission: int | None = None  # the one that ranks the team
    received_at: datetime | None = None
    minutes_late: int | None = None  # after the round's own deadline
    extended_to: datetime | None = None


class Gradebook(Answer):
    round: str
    track: str
    split: str
    rows: list[Grade]
