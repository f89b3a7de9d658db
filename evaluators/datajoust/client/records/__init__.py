"""What the API answers. The site builds its answers from these same classes. A topic's own are in a module here."""

from datetime import datetime
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from datajoust.core.errors import Problem, printable
from datajoust.results import Metrics, Result, Split, TaskResult, Usage, direction

T = TypeVar("T")
JobState = Literal["queued", "running", "scored", "done", "rejected", "failed", "cancelled"]
ChallengeState = Literal["draft", "unlisted", "public", "invitation"]
UNFINISHED = ("queued", "running")


class Answer(BaseModel):
    model_config = ConfigDict(defer_build=True)  # A command needs two or three of these, and should start at once.


class Error(Answer):
    """Every answer with a status of 400 or above."""

    code: str
    message: str
    problems: list[Problem] = []
    confirmation: str | None = None  # Send it as `confirmed` to go ahead despite the warnings in `message`.


class Page(Answer, Generic[T]):
    items: list[T]
    count: int  # over all pages


class Outcome(Answer):
    """What an action did."""

    changed: bool  # False where it was so already
    sentences: list[str]  # as in the audit log


class Account(Answer):
    username: str
    organizer: bool


class TrackInfo(Answer):
    name: str
    title: str
    benchmark: str
    division: Literal["open", "closed"]
    max_bytes: int  # of an upload
    version: str
    metric: str
    higher_is_better: bool
    facts: dict[str, str]
    instructions: str
    retired: bool = False  # It takes no more submissions.


class RegistryLogins(Answer):
    usernames: dict[str, str]  # by registry


class RoundInfo(Answer):
    name: str
    title: str
    opens: datetime
    closes: datetime | None
    reveal: datetime | None
    final_picks: int
    tracks: list[TrackInfo]


class TermsInfo(Answer):
    version: int
    text: str


class AnnouncementInfo(Answer):
    id: int
    title: str
    text: str
    created_at: datetime


class ChallengeSummary(Answer):
    name: str
    title: str
    summary: str
    state: ChallengeState
    current_round: str
    archived: bool = False  # It can be read, and not changed.


class ChallengeInfo(ChallengeSummary):
    pages: dict[str, str]
    terms: TermsInfo | None
    rounds: list[RoundInfo]
    announcements: list[AnnouncementInfo]  # the latest 50


class TeamInvitation(Answer):
    id: int
    team: str
    username: str


class Participation(Answer):
    state: Literal["joined", "not-joined", "waiting", "organizer"]
    obstacle: str | None  # what stands between this person and submitting
    team: str | None
    members: list[str]
    invitations: list[TeamInvitation]  # to this person, and from their team


class QuotaInfo(Answer):
    """What is left. Null is no limit."""

    today: int | None
    this_round: int | None
    at_once: int | None
    extra: int
    renews_at: datetime


class SubmissionSummary(Answer):
    id: int
    state: JobState
    score: float | None  # on the public split. Null in the state `scored` where the Ladder withholds it.
    round: str
    track: str
    team: str
    received_at: datetime
    file_name: str
    sha256: str
    method: str
    description: str
    code_url: str
    chosen_as_pick: bool
    disqualification: str
    withdrawn: bool = False  # It was carried over, and is no longer a final pick of the round before.
    scores: dict[str, float] = {}  # by split: those that this person may see
    score_texts: dict[str, str] = {}  # the same, as pages show them
    higher_is_better: bool | None = None  # Null only from a site of an earlier version.

    @property
    def shown_state(self) -> str:
        return "withdrawn" if self.withdrawn else "disqualified" if self.disqualification else self.state


class RunInfo(Answer):
    """A container's run on one task. Participants get only the practice runs."""

    task: str
    is_practice: bool
    log: str
    problems: str


class TrainingInfo(Answer):
    step: int  # These two are over all fits. There is one for each task and seed.
    steps: int
    seconds_left: int | None
    losses: list[list[tuple[int, float]]]  # for each fit that has begun: steps, with the mean loss since the one before

    @property
    def time_left(self) -> str:
        if not self.seconds_left:
            return ""
        hours, minutes = divmod(round(self.seconds_left / 60), 60)
        if self.seconds_left < 90:
            return f"about {self.seconds_left} s"
        return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"


class SubmissionInfo(SubmissionSummary):
    challenge: str
    place_in_queue: int | None
    has_file: bool  # The site does not keep for long what was rejected or cancelled at no cost.
    has_worker: bool  # False while it waits, and no running worker has what it needs.
    why_no_worker: str = ""
    training: TrainingInfo | None = None  # where the fixed model learns step by step
    worker: str = ""  # the last that held it
    stage: Literal["practice", "hidden"] | None  # the tasks that a container has come to
    runs: list[RunInfo]
    usage: Usage | None  # of a container, on the public split
    final_pick: bool  # chosen, or by default
    problems: list[Problem]  # why it is rejected
    problems_omitted: int
    metrics: Metrics  # `metrics` and `tasks` are of the public split
    tasks: dict[str, TaskResult]
    results: dict[str, Result]  # by split: those that this person may see
    repeat: bool = False  # These bytes were sent before, and this is that submission.

    def __repr__(self) -> str:
        return f"<Submission {self.id}: {self.state}{'' if self.score is None else f', {self.score:g}'}>"

    def __str__(self) -> str:
        lines = [f"Submission {self.id} is {self.state}.", *map(str, self.problems[:5]), *map(self.line, self.results)]
        return "\n".join(printable(line, 300) for line in lines)

    def line(self, split: str) -> str:
        result = self.results[split]
        about = "; ".join(filter(None, [result.metric, direction(self.higher_is_better)]))
        return f"Score on the {split} split: {self.score_texts.get(split, result.score)} ({about})"


class Standing(Answer):
    rank: int | None  # null for a baseline
    team: str
    baseline: bool
    score: float
    split: Split
    public_rank: int | None  # on the private board
    method: str
    entries: int
    received_at: datetime
    seconds: float | None = None  # in the closed division: the container's wall time
    cost_usd: float | None = None
    metrics: Metrics = {}  # the board's other columns, such as a prompting track's creativity
    system: dict[str, str] = {}  # what the team says it ran on
    score_text: str = ""  # as the board shows it
    higher_is_better: bool | None = None  # Null only from a site of an earlier version.
    baseline_title: str = "Baseline"
    self_reported: bool = False
    marks: list[str] = []  # after a review: `reviewed`, `reproduced` and `fixed`
    # These four are null on a board without resamples, such as a prompting track's.
    interval: tuple[float, float] | None = None  # 95%; null for a missed target
    rank_range: tuple[int, int] | None = None  # null for a baseline
    may_lead: bool | None = None  # It is the leader, or cannot be told from the leader.
    beats_baselines: bool | None = None


class BuildInfo(Answer):
    """A kit or an exported folder. Its hash and size are null until it is built."""

    state: JobState
    sha256: str | None
    size: int | None


class UploadInfo(Answer):
    sha256: str
    size: int
    received: int  # the offset of the next part
    part_size: int
    part_urls: list[str] = []  # PUT the next parts to these signed links, without the token, then ask again.


class Plan(Answer):
    """What publishing would do."""

    name: str
    is_new: bool
    state: ChallengeState  # afterwards
    changes: list[str]
    notes: list[str]
    warnings: list[str]
    confirmation: str | None  # needed where there are warnings
    missing: list[str]  # the files to upload

    def lines(self) -> list[str]:
        """For a person to read."""
        if self.is_new:
            changes = [f"{self.name} will be created."]
        elif self.changes:
            changes = [f"This will change in {self.name}:", *(f"  {change}" for change in self.changes)]
        else:
            changes = [f"{self.name} is up to date."]
        return [*changes, *self.notes, *(f"Warning: {warning}" for warning in self.warnings)]


class PublicationInfo(Answer):
    id: int
    state: JobState
    name: str
    notes: list[str]
    problems: list[Problem]


class RescoringInfo(Answer):
    version: str
    pending_version: str | None
    latest_version: str
    total: int
    done: int
    failed: int
    rejected: int
    can_switch: bool


class RankChange(Answer):
    team: str
    baseline: bool
    old_rank: int | None
    new_rank: int | None
    old_score: float | None
    new_score: float | None


class PromptingInfo(Answer):
    content_warning: str
    consented: bool
    prompts_left: int
    renews_at: datetime
    lists: dict[str, list[str]]  # the choices for annotating; each also takes "other"


class OutputInfo(Answer):
    id: str
    state: Literal["shown", "refused", "quarantined", "erased"]
    text: str | None
    has_image: bool
    seed: int | None
    cut_short: bool
    submitted: bool


PairOutcome = Literal["submitted", "corrected", "unchanged"]


class PairInfo(OutputInfo):
    outcome: PairOutcome  # what this request did


class AttemptInfo(Answer):
    id: int
    state: JobState  # `rejected`: the track's filter turned it away
    prompt: str
    model: str
    seed: int
    created_at: datetime
    outputs: list[OutputInfo]
    why_waiting: str = ""  # while it is queued


class WorkerInfo(Answer):
    """One running `datajoust worker --url`."""

    instance: str
    state: Literal["idle", "busy", "lost"]
    submissions: list[int]  # that it is scoring
    seen_at: datetime
    queues: list[str]
    machine: str  # what it declares, in words


class WorkerTokenInfo(Answer):
    name: str
    created_at: datetime
    seen_at: datetime | None  # the last contact of any worker that has it
    workers: list[WorkerInfo]


class WorkerRemoval(Answer):
    name: str
    jobs_queued_again: int
