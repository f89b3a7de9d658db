"""Entries that are images, or scripts to run in one."""

import io
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from typing import IO, Any

from django import forms
from django.conf import settings
from django.utils.functional import cached_property

from datajoust import Rejected
from datajoust.core.errors import listed, printable
from datajoust.sandbox.images.entries import Entry, largest_archive, pinned
from datajoust.sandbox.images.mlcube import FILE_NAME, MAX_BYTES
from datajoust.sandbox.images.registries import registry_name
from datajoust.scoring.track import Track
from datajoust.scoring.work import Container
from datajoust_challenges.base import blobs
from datajoust_challenges.base.forms import title_field
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.containers.logins import logins_of
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs.models import UNFINISHED, Worker
from datajoust_challenges.submissions.models import Evaluation, Stage, Submission
from datajoust_challenges.submissions.quotas import SLOW_AT_ONCE, OverQuota, Quota
from datajoust_challenges.submissions.sources import EntrySource
from datajoust_challenges.submissions.uploads import Incoming, SizeLimit, UploadField
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.viewer import Viewer

MAX_WAITING = 10  # over all of a team's tracks, whatever the round allows in each


@dataclass(frozen=True)
class IncomingImage(Incoming):
    entry: Entry

    @property
    def container(self) -> dict[str, str]:
        cube = {} if self.entry.mlcube is None else {"mlcube": sha256(self.entry.mlcube).hexdigest()}
        return {"kind": self.entry.kind, **cube}

    def validate(self, track: Track[Any]) -> None:
        self.file.seek(0)
        self.entry.validate(track.spec.container)

    def store(self, folder: str) -> None:
        if self.entry.mlcube is not None:
            blobs.store_stream(io.BytesIO(self.entry.mlcube), folder)
        super().store(folder)


class _ImageField(UploadField):
    def packed(self, uploads: list[Any], size: int) -> tuple[str, IO[bytes]]:
        names = [(upload.name or "").casefold() for upload in uploads]
        if not any(name.endswith(".py") for name in names):
            has_cube = any(name.endswith((".yaml", ".yml")) for name in names)
            where = f", and {FILE_NAME} in its own field below" if has_cube else ""
            raise forms.ValidationError(f"Choose one saved image here{where}.")
        return super().packed(uploads, size)


class _CubeField(forms.FileField):
    def to_python(self, data: Any) -> Any:
        return (file := super().to_python(data)) and file.read(MAX_BYTES + 1)


class ImageQuota(Quota):
    at_once = SLOW_AT_ONCE

    def require_room(self, team: Team | None, at: datetime) -> bool:
        uses_grant = super().require_room(team, at)
        waiting = Evaluation.objects.filter(submission__team=team, is_current=True, state__in=UNFINISHED)
        if team and waiting.exclude(stage="").count() >= MAX_WAITING:
            message = f"Your team has {MAX_WAITING} containers waiting or running; wait for one, or cancel it."
            raise OverQuota(message, at + timedelta(minutes=1))
        return uses_grant


class ImageSource(EntrySource):
    quota = ImageQuota
    parts = "containers/entry"

    @cached_property
    def platforms(self) -> str:
        """Of the workers that would run an image now, as `docker build --platform` takes them."""
        workers = Worker.serving(self.track.spec.container.queue, self.version.track.challenge_id)
        return ",".join(sorted({f"linux/{one.has.architecture}" for one in workers if one.has.architecture}))

    @property
    def takes_references(self) -> bool:
        return bool(settings.REGISTRIES)

    def example(self) -> tuple[str, str]:
        platform = f"--platform {self.platforms} " if self.platforms else ""
        return f"docker build {platform}--tag my-method container/{self.track.name}\n", "--image my-method"

    @property
    def largest(self) -> SizeLimit:
        spec = self.track.spec.container
        return SizeLimit(largest_archive(spec), f"{spec.image_mb:,} MB")

    def form_fields(self) -> dict[str, forms.Field]:
        what = "A saved image, plain or gzipped" + (", or a script" if self.track.spec.container.script_image else "")
        upload = _ImageField(what, self.largest, self.track.description.limits, required=not settings.REGISTRIES)
        fields: dict[str, forms.Field] = {"upload": upload}
        if settings.REGISTRIES:
            where = f"An image in {listed(settings.REGISTRIES)}. It is pinned to the digest that it has now."
            fields["reference"] = title_field("Or an image in a registry", 255, required=False, help_text=where)
        return fields | {"mlcube": _CubeField(label=FILE_NAME, required=False, help_text="Only for an MLCube.")}

    def take(
        self, name: str, file: IO[bytes] | None, mlcube: bytes | None = None, sender: Viewer | None = None
    ) -> Incoming:
        if file is not None:
            entry = Entry.of_file(name, file, mlcube)
            return IncomingImage(printable(name, 255)[-255:], file, entry=entry, **blobs.measured(file))
        logins = logins_of(sender.person.pk, sender.challenge.pk) if sender else {}
        try:  # What is stored is the reference with its digest, so moving the tag afterwards changes nothing.
            name = str(pinned(name, settings.REGISTRIES, logins))
        except Rejected as rejection:
            raise NotAccepted(f"The image was not taken: {rejection.problems[0].message}.") from None
        file = io.BytesIO(name.encode())
        return IncomingImage(name[:255], file, entry=Entry("reference", name, file, mlcube), **blobs.measured(file))

    def container(self, submission: Submission) -> Container:
        login = None
        if submission.container["kind"] == "reference":
            registry = registry_name(submission.file_name.partition("/")[0])
            login = logins_of(submission.submitted_by_id, submission.challenge.pk).get(registry)
        return Container(**submission.container, registries=settings.REGISTRIES, login=login)

    def job(self, *, is_container: bool) -> dict[str, Any]:
        stage = Stage.PRACTICE if is_container else ""  # A baseline's is a file.
        return super().job(is_container=is_container) | {"stage": stage}

    def runs(self, evaluation: Evaluation, *, with_hidden: bool) -> list[Any]:
        return list(evaluation.runs.all() if with_hidden else evaluation.runs.filter(is_practice=True))

    def sample(self, board: Board) -> None:
        """The track would not take a baseline's file."""
