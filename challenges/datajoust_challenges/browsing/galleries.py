"""The sets of rows that can be looked at. Every page and file of this app starts from this allow-list."""

import io
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.urls import reverse

from datajoust import Rejected
from datajoust.arrays import Ints
from datajoust.data import submission as scoring
from datajoust.data.media import images
from datajoust.data.media.zips import Media, Unreadable
from datajoust.data.rows import RowSet
from datajoust.folder.spec import RowFiles
from datajoust.results import SPLITS
from datajoust.scoring.roles import Picked, Picker
from datajoust_challenges.base.blobs import read_blob
from datajoust_challenges.hosting.models import Board, TrackVersion
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import Submission
from datajoust_challenges.teams.viewer import Viewer

_DEPTH_SAMPLE = 48


@dataclass(frozen=True)
class Gallery:
    board: Board
    task: str
    name: str  # as in `challenge.yaml`, such as pool
    files: RowFiles
    classes: list[str]

    @property
    def url(self) -> str:
        return reverse("browse", args=[*self.board.url_arguments, self.task, self.name])

    @property
    def rows(self) -> RowSet:
        return self.board.version.warm_scorer.rows(self.files)

    @property
    def labels(self) -> Ints | None:
        return self.rows.labels(self.classes) if self.classes and self.rows.has_labels else None

    def preview(self, row: int) -> Media | None:
        """A browser would show a 12-bit image in a 16-bit file as nearly black."""
        found = self.rows.media(self.rows.ids(np.array([row]))[0])
        if found and images.may_be_deep(found[1][:32]):
            depth = getattr(self.board.version.scorer.spec, "bit_depth", None) or _bit_depth(self.rows)
            with suppress(Unreadable):
                return images.thumbnail(images.read_image(io.BytesIO(found[1]), depth))
        return found

    def sha256(self, file_name: str) -> str:
        return self.board.version.scorer.files.sha256(file_name)


@lru_cache(maxsize=8)
def _bit_depth(rows: RowSet) -> int | None:
    """By a sample, since a request waits for it."""
    sample = map(rows.media, rows.ids(np.arange(0, len(rows), -(-len(rows) // _DEPTH_SAMPLE))))
    return images.bit_depth_of(content for _, content in filter(None, sample))


def galleries_of(board: Board) -> list[Gallery]:
    """Those with media, whose every file participants get."""
    scorer = board.version.scorer
    visible = set(scorer.files.visible)
    return [
        Gallery(board, task.name, name, files, task.classes)
        for task in scorer.with_tasks(scorer.spec.shown().tasks).tasks
        for name, files in task.spec
        if isinstance(files, RowFiles) and files.media and visible.issuperset(files.names)
    ]


def galleries_picked_from(viewer: Viewer, submission: Submission, split: str = "") -> list[Gallery]:
    """Of that split's tasks, or of all. Empty unless the viewer may have both the submission's file and the data."""
    picker = (board := submission.board).version.scorer.benchmark.role(Picker)
    may_see = visibility.may_download(viewer, submission) and viewer.may_take_data and viewer.may_see_round(board.round)
    if not may_see or not picker:
        return []
    splits = [one for one in SPLITS if one == split] or SPLITS
    tasks = {task.name for task in board.version.scorer.spec.tasks_of(*splits)}
    return [gallery for gallery in galleries_of(board) if gallery.name == picker.rows and gallery.task in tasks]


def picks_of(submission: Submission) -> dict[str, Picked]:
    """By task. Empty for a container, and for a file that is gone or that the board's version does not accept."""
    version = submission.board.version
    if submission.container or not submission.stored_in:
        return {}
    return _read(version, version.sha256, submission.file_name, submission.sha256, submission.stored_in)


@lru_cache(maxsize=8)  # for turning pages
def _read(version: TrackVersion, version_sha256: str, file_name: str, sha256: str, folder: str) -> dict[str, Picked]:
    scorer = version.warm_scorer
    picker = scorer.benchmark.role(Picker)
    assert picker
    try:
        sent = scoring.Submission(file_name, read_blob(sha256, folder), scorer.description.limits)
        answers = scorer.benchmark.read(scorer, sent, scorer.online_splits(sent)).answers
    except Rejected:
        return {}
    return {task: picker.picked(scorer.spec, answer) for task, answer in answers.items()}
