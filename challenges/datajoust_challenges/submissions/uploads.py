"""An upload on its way in, and how long it is kept. What cost no quota must not be able to fill the store.

Whatever may be discarded is in a folder of its challenge's own. Only that challenge's submissions refer to it, so the
challenge's lock settles whether a file is still wanted.
"""

import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import IO, Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from datajoust import Rejected
from datajoust.core.errors import printable
from datajoust.data import submission as scoring
from datajoust.data.archives import Limits
from datajoust.scoring.track import Track
from datajoust_challenges.base import blobs
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Board, Challenge
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.quotas import COSTS_A_SLOT
from datajoust_challenges.teams.models import Team

SMALL = 2**20
KEPT_FOR = timedelta(days=1)
KEPT_PER_TEAM = 5
GONE = "Its file is not kept, since it was rejected or cancelled at no cost."
_DISCARDABLE = "submitted/"


@dataclass(frozen=True)
class Incoming:
    """It stays in its file, since an image can be gigabytes."""

    name: str
    file: IO[bytes]
    sha256: str
    size: int

    @property
    def container(self) -> dict[str, str]:
        """For `Submission.container`."""
        return {}

    def validate(self, track: Track[Any]) -> None:
        self.file.seek(0)
        track.validate(scoring.Submission(self.name, self.file.read(), track.description.limits))

    def store(self, folder: str) -> None:
        blobs.store_measured(self.file, self.sha256, folder)


@dataclass(frozen=True)
class About:
    """What a team says about its submission."""

    method: str = ""
    description: str = ""
    code_url: str = ""
    notify: bool = False
    request_key: str = ""  # the sender's own name for this request, which it repeats when it retries


@dataclass(frozen=True)
class SizeLimit:
    bytes: int
    text: str

    @property
    def refusal(self) -> str:
        return f"A submission is at most {self.text}."


class _SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class UploadField(forms.Field):
    """One file, or several that are then packed into one zip. Its value is a name and a file."""

    default_error_messages = {"required": "Choose a file to upload."}

    def __init__(self, what: str, largest: SizeLimit, zip_limits: Limits, *, required: bool = True) -> None:
        widget = _SeveralFilesInput({"data-max-bytes": largest.bytes, "data-too-large": largest.refusal})
        help_text = f"{what}. Up to {largest.text}."
        super().__init__(label="Your submission", widget=widget, help_text=help_text, required=required)
        self._largest, self._zip_limits = largest, zip_limits

    def to_python(self, value: Any) -> tuple[str, Any] | None:
        uploads: list[UploadedFile[bytes]] = value or []
        if (size := sum(upload.size or 0 for upload in uploads)) > self._largest.bytes:
            raise forms.ValidationError(self._largest.refusal)
        if len(uploads) > 1:
            return self.packed(uploads, size)
        return (uploads[0].name or "file", uploads[0]) if uploads else None

    def packed(self, uploads: list[Any], size: int) -> tuple[str, IO[bytes]]:
        too_large = forms.ValidationError(f"Several files may total {self._zip_limits.size}.")
        if size > self._zip_limits.max_bytes:
            raise too_large
        files = {printable(upload.name or "file"): upload.read() for upload in uploads}
        if len(files) < len(uploads):
            raise forms.ValidationError("Two of the files have the same name.")
        try:
            packed = scoring.Submission.of_files(files, limits=self._zip_limits)
        except Rejected:
            raise too_large from None
        return packed.name, io.BytesIO(packed.content)


def folder_for(challenge: Challenge, upload: Incoming, *, is_rejected: bool) -> str:
    if is_rejected and upload.size > SMALL:
        return ""
    return f"{_DISCARDABLE}{challenge.pk}" if is_rejected or upload.container or upload.size > SMALL else blobs.KEPT


@contextmanager
def stored_ahead(challenge: Challenge, upload: Incoming, folder: str) -> Iterator[None]:
    """Stores it before the lock is taken, which gigabytes would hold too long, and removes it if it is not taken."""
    if folder:
        upload.store(folder)
    try:
        yield
    finally:
        # Looked at first without the lock, which would make every upload to the challenge wait.
        if folder.startswith(_DISCARDABLE) and _unwanted(folder, upload.sha256, upload.container):
            with locked(challenge):
                _remove_unwanted(folder, upload.sha256, upload.container)


def discard_uncharged() -> None:
    oldest, seen = timezone.now() - KEPT_FOR, Counter[int]()
    newest_first = _uncharged().order_by("-finished_at", "-pk")
    for number, team, ended_at in newest_first.values_list("submission", "submission__team", "finished_at"):
        seen[team] += 1
        if seen[team] > KEPT_PER_TEAM or ended_at is None or ended_at < oldest:
            _discard(Submission.objects.get(pk=number))


def discard_files(challenge: Challenge, **_: object) -> None:
    """As it is deleted: those that it shares with no other challenge."""
    own = Submission.objects.filter(team__challenge=challenge, stored_in__startswith=_DISCARDABLE)
    for folder, sha256, container in own.values_list("stored_in", "sha256", "container"):
        transaction.on_commit(partial(_remove_unwanted, folder, sha256, container), robust=True)


def _uncharged() -> QuerySet[Evaluation]:
    # One that has a score on another version can be rescored, or come back with that version.
    in_use = Evaluation.objects.filter(submission=OuterRef("submission"), state__in=[*UNFINISHED, State.SCORED])
    ended = Evaluation.objects.filter(is_current=True, state__in=[State.REJECTED, State.CANCELLED])
    return ended.filter(~Exists(in_use), submission__stored_in__startswith=_DISCARDABLE).exclude(COSTS_A_SLOT)


def _discard(submission: Submission) -> None:
    with locked(submission.challenge):
        if _uncharged().filter(submission=submission).exists():  # It may have been retried since.
            Submission.objects.filter(pk=submission.pk).update(stored_in="")
            _remove_unwanted(submission.stored_in, submission.sha256, submission.container)


def _unwanted(folder: str, sha256: str, container: dict[str, str]) -> list[str]:
    files, stored_there = filter(None, [sha256, container.get("mlcube")]), Submission.objects.filter(stored_in=folder)
    return [one for one in files if not stored_there.filter(Q(sha256=one) | Q(container__mlcube=one)).exists()]


def _remove_unwanted(folder: str, sha256: str, container: dict[str, str]) -> None:
    for one in _unwanted(folder, sha256, container):
        blobs.remove(one, folder)


def new_submission(board: Board, team: Team, upload: Incoming, **fields: object) -> Submission:
    """The row for an upload whose bytes are already stored."""
    content = {"file_name": upload.name, "sha256": upload.sha256, "size": upload.size, "container": upload.container}
    return Submission.objects.create(board=board, team=team, **content, **fields)
