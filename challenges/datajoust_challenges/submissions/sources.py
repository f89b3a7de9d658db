"""How each kind of entry is taken in, counted against the quota, shown and ranked.

The site calls these, and never asks a track for its kind. One board can hold both files and containers, such as a
closed track's baselines, so a submission itself says whether it is a `container`.
"""

from datetime import datetime
from typing import IO, Any

from django import forms

from datajoust.core.errors import printable
from datajoust.scoring.matching import needs_of, parse_needs
from datajoust.scoring.work import Container
from datajoust_challenges.base import blobs
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.models import Board, TrackVersion, unclosed
from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import Worker
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.quotas import Allowance, Quota
from datajoust_challenges.submissions.ranking.credit import SharingEntries
from datajoust_challenges.submissions.ranking.entries import Entries
from datajoust_challenges.submissions.uploads import Incoming, SizeLimit, UploadField
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.viewer import Viewer


class EntrySource:
    """Of one track version. This one takes files. Another kind overrides what differs, and adds itself to SOURCES."""

    quota = Quota
    entries = Entries
    parts = "submissions/entry"  # any template in this folder replaces the `{% entry_part %}` of its name

    def __init__(self, version: TrackVersion) -> None:
        self.version, self.track = version, version.scorer
        if self.track.description.board.shared_credit:
            self.entries = SharingEntries

    @property
    def largest(self) -> SizeLimit:
        limits = self.track.description.limits
        return SizeLimit(limits.max_bytes, limits.size)

    @property
    def trains(self) -> bool:
        return bool(needs_of(self.track).seconds)

    def form_fields(self) -> dict[str, forms.Field]:
        """`upload`, and any of `reference` and `mlcube`."""
        return {"upload": UploadField("One file, several, or a zip", self.largest, self.track.description.limits)}

    def take(
        self, name: str, file: IO[bytes] | None, mlcube: bytes | None = None, sender: Viewer | None = None
    ) -> Incoming:
        """What a form or the API was sent. Without a file, `name` is of an image in a registry."""
        if file is None or mlcube is not None:
            advice = "send your method's output, and not an image"
            raise NotAccepted(f"Track {self.track.name} is in the open division: {advice}.")
        return Incoming(printable(name, 255)[-255:], file, **blobs.measured(file))

    def container(self, submission: Submission) -> Container:
        """For the work order of one that is run."""
        return Container.model_validate(submission.container)

    def job(self, *, is_container: bool) -> dict[str, Any]:
        """The fields that say where an evaluation runs, and for how long."""
        needs, spec = needs_of(self.track, runs_entry=is_container), self.track.spec
        if needs.engine:
            queue, time_limit = spec.container.queue, policy.time_limit(needs.seconds, spec.container_seconds)
        else:
            queue = policy.LONG_QUEUE if needs.seconds or needs.gpus else policy.QUEUE
            time_limit = policy.time_limit(needs.seconds)
        return {"queue": queue, "needs": needs.as_text(), "time_limit": time_limit}

    def why_unserved(self, board: Board) -> str:
        """Empty where a live worker could score a team's submission."""
        job = self.job(is_container=self.track.spec.is_closed)
        return Worker.why_unserved(job["queue"], parse_needs(job["needs"]), board.round.challenge_id)

    def evaluation(self, submission: Submission, **fields: Any) -> Evaluation:
        """An unsaved one, bound for a worker that can do it."""
        job = self.job(is_container=bool(submission.container))
        return Evaluation(submission=submission, version=self.version, **job | fields)

    def require_fit(self, board: Board, version: TrackVersion) -> None:
        """Refuses to rescore the board on a version that cannot take over its entries."""

    def runs(self, evaluation: Evaluation, *, with_hidden: bool) -> list[Any]:
        """Its logs, one for each task. Ask `visibility` for them."""
        return []

    def sample(self, board: Board) -> Submission | None:
        """What the track's first baseline submitted."""
        run = board.baseline_runs.filter(version=self.version).select_related("submission").order_by("pk").first()
        return run.submission if run else None

    def own_page(self, board: Board, tab: str) -> str:
        """The address of a page that takes the place of `submit` or of `my-submissions`, if any does."""
        return ""

    def example(self) -> tuple[str, str]:
        """On the command line: what makes a first entry, and its name."""
        return "", f"sample/{self.track.name}"

    def first_commands(self, challenge: str, options: str, site: str) -> list[str]:
        """For each step to a first score. Every name in them is a slug, so none needs quoting."""
        making, entry = self.example()
        return [
            f"unzip {challenge}-kit.zip -d kit\ncd kit\npython -m pip install -r requirements.txt",
            f"{making}python evaluate.py {entry} --track {self.track.name}",
            f"python -m datajoust login {site}\npython -m datajoust submit {challenge} {entry} {options} --wait",
        ]


SOURCES: dict[str, type[EntrySource]] = {"files": EntrySource, "log": EntrySource}  # by `TrackSpec.entry_kind`


def source_of(version: TrackVersion) -> EntrySource:
    return SOURCES[version.scorer.spec.entry_kind](version)


def allowance(team: Team | None, board: Board, at: datetime) -> Allowance:
    return source_of(board.version).quota(board).allowance(team, at)


def entries_of(board: Board, version: TrackVersion | None = None, **narrowing: Any) -> Entries:
    version = version or board.version
    return source_of(version).entries(board, version, **narrowing)


def largest_upload_to(**boards: Any) -> int:
    """Over these boards, in rounds that have not closed."""
    versions = TrackVersion.objects.filter(boards__in=Board.objects.filter(unclosed("round__"), **boards))
    return max((source_of(version).largest.bytes for version in versions), default=0)
