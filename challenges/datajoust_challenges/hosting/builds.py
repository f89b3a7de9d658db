"""What kits and exports share: asking for one, storing it, serving it and discarding it."""

import hashlib
import tempfile
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import IO, Any, ClassVar, TypeVar

from django.db import models, transaction
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from datajoust.client import records
from datajoust_challenges.base import blobs
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs import dispatch
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import UNFINISHED, Job, State

BuildT = TypeVar("BuildT", bound="Build")


class Build(Job):
    """A file that can be made again, and so is deleted when nobody has asked for it in a while."""

    kept_for: ClassVar[timedelta] = timedelta(days=14)

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="%(class)ss")
    key = models.CharField(max_length=64, unique=True)  # a hash of all that decides its content
    sha256 = models.CharField(max_length=64, blank=True)
    size = models.PositiveBigIntegerField(null=True, blank=True)
    asked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


def requested(kind: type[BuildT], challenge: Challenge, content: object, /, **fields: Any) -> BuildT:
    """The first to ask has it built. `content` is all that decides its bytes."""
    now, key = timezone.now(), hashlib.sha256(repr((kind.__name__, challenge.pk, content)).encode()).hexdigest()
    build = dispatch.enqueue_once(kind, fields | {"challenge": challenge}, key=key)
    if build.asked_at < now - timedelta(hours=1):
        kind.objects.filter(pk=build.pk).update(asked_at=now)
    return build


def _folder(build: Build) -> str:
    # Its own, so that discarding it cannot take away a submission or a data file with the same content.
    return f"builds/{build.key}"


def store(lease: Lease, build: Build, write: Callable[[IO[bytes]], None]) -> None:
    with tempfile.TemporaryFile() as file:
        write(file)
        lease.finish(State.DONE, **blobs.store_stream(file, _folder(build)))


def described(build: Build) -> records.BuildInfo:
    return records.BuildInfo.model_validate({"state": build.state, "sha256": build.sha256 or None, "size": build.size})


def download(request: HttpRequest, build: Build, name: str) -> HttpResponseBase:
    if not build.sha256:
        raise NotAccepted(f"The {build} is not built yet.")
    return blobs.download(request, build.sha256, name, _folder(build))


def waiting_page(request: HttpRequest, build: Build, context: dict[str, Any]) -> HttpResponseBase | None:
    """None where a browser gets the file now."""
    if build.sha256 and not request.headers.get("HX-Request"):
        return None
    return render(request, "hosting/waiting.html", context | {"build": build})


def discard_unused() -> None:
    for kind in Build.__subclasses__():
        unused = kind.objects.filter(asked_at__lt=timezone.now() - kind.kept_for).exclude(state__in=UNFINISHED)
        for build in unused[:20]:
            if unused.filter(pk=build.pk).delete()[0] and build.sha256:
                blobs.remove(build.sha256, _folder(build))


def discard_all(challenge: Challenge) -> None:
    for kind in Build.__subclasses__():
        for build in kind.objects.filter(challenge=challenge):
            if build.sha256:
                transaction.on_commit(partial(blobs.remove, build.sha256, _folder(build)), robust=True)
            build.delete()
