"""The part of `challenge.yaml` that says how a challenge is hosted. None of it decides a score."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from datajoust.core.errors import quoted
from datajoust.folder.fields import DataFile, Prose, Slug, Spec, Title
from datajoust.folder.moments import in_utc, known_zone, parse_moment

FORMAT = 1
DEFAULT_PER_DAY = 5


def _read_moment(value: object, info: ValidationInfo) -> object:
    if not isinstance(value, str):
        return value
    # A zone that is wrong has been reported, and must not make each time a mistake too.
    return parse_moment(value, info.data.get("zone", "UTC"), is_end=info.field_name != "opens")


def mail_domain(text: str) -> str:
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", domain := text.strip().removeprefix("@").casefold()):
        raise ValueError(f"{quoted(text)} must be a domain such as example.org")
    return domain


def _web_address(text: str) -> str:
    if text and not re.fullmatch(r"https?://[^\s\x00]{1,490}", text, re.IGNORECASE):
        raise ValueError(f"{quoted(text)} must be an address that starts with https://")
    return text


Moment = Annotated[datetime, BeforeValidator(_read_moment), AfterValidator(in_utc)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]


def _is_none(value: object) -> bool:
    return isinstance(value, str) and value.strip().casefold() == "none"


Limit = Annotated[Count | None, BeforeValidator(lambda value: None if _is_none(value) else value)]


class Quota(Spec):
    """For each team and track. Without any, a script could work out the public labels from its scores."""

    per_day: Limit = DEFAULT_PER_DAY  # Submissions a day, or `none`. It is off by default if `per_round` is given.
    per_round: Limit = None  # Submissions in the whole round.
    running: Limit = None  # Submissions that are waiting or running at once.

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: object) -> object:
        if _is_none(given):
            return {"per_day": None}
        if not isinstance(given, dict):
            raise ValueError("write `none`, or limits such as {per_day: 5}")
        limits_the_round = given.get("per_round") is not None and not _is_none(given["per_round"])
        return {"per_day": None} | given if limits_the_round else given

    @property
    def is_default(self) -> bool:
        """Whether the folder leaves open how many submissions a team may make."""
        return "per_day" not in self.model_fields_set

    def as_typed(self) -> str | dict[str, int | str]:
        limits = self.model_dump(exclude_none=True)
        if self.per_day or self.per_round:
            return limits
        return {"per_day": "none", **limits} if limits else "none"


class ReviewSpec(Spec):
    finalists: int = Field(ge=1, le=1000)  # How many of the best teams on each public leaderboard are reviewed.


class RoundSpec(Spec):
    name: Slug  # Used in addresses and commands.
    title: Title = ""  # The name that pages show.
    # An IANA time zone, for the round's times and for the quota's day, which is otherwise UTC.
    zone: Annotated[str, AfterValidator(known_zone)] | None = None
    opens: Moment  # When submissions start.
    closes: Moment | None = None  # The deadline. Without one, the round stays open.
    reveal: Moment | None = None  # When private scores are shown. Without it, an organizer reveals them.
    tracks: Annotated[list[Slug], Field(min_length=1)] | None = None  # The round's tracks, by name. By default, all.
    quota: Quota = Quota()  # Limits for each team and track, or `none`.
    final_picks: int = Field(default=1, ge=1, le=100)  # How many submissions a team picks for each track.
    carry_picks: bool = False  # Enters each team's final picks from the round before.
    review: ReviewSpec | None = None  # Holds a review between the deadline and the reveal.

    @field_validator("closes")
    @classmethod
    def _after_opening(cls, closes: datetime | None, info: ValidationInfo) -> datetime | None:
        if closes and "opens" in info.data and closes <= info.data["opens"]:
            raise ValueError("a round must close after it opens")
        return closes

    @field_validator("reveal")
    @classmethod
    def _after_closing(cls, reveal: datetime | None, info: ValidationInfo) -> datetime | None:
        if reveal and "closes" in info.data and (not info.data["closes"] or reveal < info.data["closes"]):
            raise ValueError("private scores can be revealed only once the round has closed")
        return reveal

    @field_validator("review")
    @classmethod
    def _with_time_for_it(cls, review: ReviewSpec | None, info: ValidationInfo) -> ReviewSpec | None:
        if review and info.data.get("reveal") and info.data["reveal"] == info.data.get("closes"):
            raise ValueError("a review needs time between the close and the reveal")
        return review


class Pages(Spec):
    overview: DataFile | None = None  # The challenge's first page.
    rules: DataFile | None = None  # Its rules.
    data: DataFile | None = None  # A description of its data.
    terms: DataFile | None = None  # Terms that participants must accept.


class TrackOrigin(Spec):
    version: str  # on the site
    in_kit: str  # what the kit's own part of it hashes to, while nobody has changed that


class KitSpec(Spec):
    """Present only in a kit: what the site had when it made it."""

    libraries: dict[str, str]
    tracks: dict[str, TrackOrigin]


class ChallengeSpec(Spec):
    """The top level of the file. Tracks and rounds are validated one by one."""

    format: int  # The version of this file's format, which is 1.
    name: Slug  # Used in addresses and commands: lower-case letters, digits, `-` and `_`.
    title: Title = ""  # The name that pages show.
    summary: Prose = ""  # One sentence for the home page.
    pages: Pages = Pages()  # The paths of Markdown files.
    discussion_url: Annotated[str, AfterValidator(_web_address)] = ""  # A link among the challenge's tabs.
    needs_approval: bool = False  # An organizer must admit each participant.
    # Participants need a verified address at one of these domains, or at a subdomain.
    email_domains: list[Annotated[str, AfterValidator(mail_domain)]] = []
    team_size: int = Field(default=5, ge=1, le=1000)  # The most members in a team.
    zone: Annotated[str, AfterValidator(known_zone)] | None = None  # The IANA time zone of `teams_lock`.
    teams_lock: Moment | None = None  # When teams can no longer change.
    kit: KitSpec | None = None  # The site writes this into a kit. Leave it out.
    tracks: Annotated[list[Any], Field(min_length=1)]  # One or more tracks.
    rounds: Annotated[list[Any], Field(min_length=1)]  # One or more rounds.

    @field_validator("format")
    @classmethod
    def _readable(cls, number: int) -> int:
        if number != FORMAT:
            raise ValueError(f"this Datajoust reads format {FORMAT}, not {number}")
        return number
