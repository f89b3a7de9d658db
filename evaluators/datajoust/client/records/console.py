"""What the API answers about a challenge's console."""

from datetime import datetime

from datajoust.client.records import Answer, ChallengeInfo, ChallengeState, Outcome


class ChangedChallenge(Outcome, ChallengeInfo):
    """What an action did, and the challenge after it."""


class SettingsInfo(Answer):
    state: ChallengeState
    title: str
    summary: str
    discussion_url: str
    needs_approval: bool
    email_domains: list[str]
    team_size: int
    teams_lock: datetime | None
    zone: str


class StatusInfo(Answer):
    evaluations: dict[str, int]  # how many are in each state
    workers: int  # that are running
    waiting_to_join: int
    failures: list[str]
    warnings: list[str]


class AuditEntry(Answer):
    id: int
    at: datetime
    actor: str | None  # null for the site itself
    action: str
    sentence: str
    changes: list[tuple[str, str, str]]  # what, before and after


class AdmissionInfo(Answer):
    name: str  # a username, or an invited address
    state: str  # `invited`, `waiting`, `admitted` or `declined`
    created_at: datetime


class TeamInfo(Answer):
    name: str
    members: list[str]
    ban_reason: str  # empty unless banned


class GrantInfo(Answer):
    team: str
    round: str
    track: str
    granted: int
    unused: int


class Lookalike(Answer):
    """The closest submissions of two teams."""

    earlier: int
    earlier_team: str
    later: int
    later_team: str
    overlap: float


class TieInfo(Answer):
    """A timed track version, and the class of machine that it must run on."""

    id: int
    track: str
    version: str
    machine_class: str
