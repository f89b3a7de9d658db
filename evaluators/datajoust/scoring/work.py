"""An evaluation as a worker does it: `run` takes a work order and gives a report.

Both are plain data, so a worker needs nothing of the site but a way to fetch files by the hash of their content.
"""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, cast

from pydantic import BaseModel, field_serializer

from datajoust.core.errors import Problem, Rejected
from datajoust.data.files import Files
from datajoust.data.submission import Submission
from datajoust.data.text import faults_in
from datajoust.folder.spec import TrackSpec
from datajoust.models.context import Context
from datajoust.results import Result, Split
from datajoust.sandbox.spec import HostFault, Login, Resources
from datajoust.scoring.matching import fit_count
from datajoust.scoring.progress import Follower, Training
from datajoust.scoring.track import Track, parse_definition

if TYPE_CHECKING:  # which needs the Docker SDK
    from datajoust.scoring.containers.runner import Host, Step

# A track's files are mapped, so they must be paths. A submission's are read once, and may be open files.
Fetch = Callable[[str], Path | IO[bytes]]
Keep = Callable[[str, bytes], None]  # takes the name of a fit, and its checkpoint
_PROGRESS_SECONDS = 0.5


class LeaseLost(Exception):
    """The job was cancelled, or given to another worker."""


@dataclass
class StoredFiles(Files):
    """A track version's files, each fetched when the scorer first asks for it."""

    hashes: Mapping[str, str]
    fetch: Fetch

    def has(self, name: str) -> bool:
        return name in self.hashes

    def path(self, name: str) -> Path:
        return cast(Path, self.fetch(self.hashes[name]))

    def sha256(self, name: str) -> str:
        return self.hashes[name]


@dataclass(frozen=True)
class StoredTrack:
    """A track version. It never changes, so its hash stands for all of it."""

    version: str
    definition: dict[str, Any] = field(compare=False)
    files: dict[str, str] = field(compare=False)  # the hash of each

    def cold(self, fetch: Fetch) -> Track[Any]:
        """A scorer that has read nothing yet."""
        track = Track(_parsed(json.dumps(self.definition)), StoredFiles(self.files, fetch))
        track.version = self.version
        return track

    def warm(self, fetch: Fetch) -> Track[Any]:
        """The scorer that this process keeps, with the data that it has read."""
        track = _kept(self)
        cast(StoredFiles, track.files.source).fetch = fetch  # An earlier one may have ended with its lease.
        return track


@lru_cache(maxsize=64)
def _parsed(definition: str) -> TrackSpec:
    return parse_definition(json.loads(definition))


@lru_cache(maxsize=16)
def _kept(track: StoredTrack) -> Track[Any]:
    return track.cold(Path)  # `warm` says how to fetch.


class Container(BaseModel, frozen=True):
    """A submission that is run, and the site's terms for it."""

    kind: Literal["archive", "script", "reference"]
    mlcube: str | None = None  # the hash of that file
    registries: list[str] = []
    login: Login | None = None  # to the registry of a reference


class WorkOrder(BaseModel, frozen=True):
    track: StoredTrack
    file_name: str
    sha256: str
    container: Container | None = None
    is_baseline: bool = False  # which sends its answers even to a closed track
    hourly_price: float | None = None
    ceilings: Resources | None = None  # for any container
    # Where the answers are secret: the hash that results carry instead. They then have no details.
    shown_as: str | None = None
    gpus: list[str] = []  # the ids of those that are this job's alone
    checkpoint_seconds: float = 60
    # From earlier attempts: the hash of each fit's checkpoint, and how far they had come.
    checkpoints: dict[str, str] = {}
    training: Training | None = None


class Report(BaseModel, frozen=True):
    ending: Literal["scored", "rejected", "failed"]
    results: dict[Split, Result] = {}
    problems: list[Problem] = []  # why it was rejected, which is safe to show to the team
    omitted: int = 0
    reason: str = ""  # why it failed, which is not
    is_final: bool = False  # Trying again will not help.

    @classmethod
    def of_fault(cls, fault: HostFault) -> "Report":
        return cls(ending="failed", reason=str(fault), is_final=fault.is_final)

    @field_serializer("results")
    def _with_resamples(self, results: dict[Split, Result]) -> Any:
        return _in_full(results)


def _in_full(value: Any) -> Any:
    """With the fields that a result keeps out of its own JSON."""
    return {key: _in_full(one) for key, one in dict(value).items()} if isinstance(value, BaseModel | dict) else value


class Progress(BaseModel, frozen=True):
    """A container's run on one task, as far as it has come."""

    task: str
    is_practice: bool
    log: str
    problems: str
    usage: str  # in words, once it has ended


Watch = Callable[[Progress | Training], None]


@dataclass(frozen=True)
class _Checkpoints:
    order: WorkOrder
    fetch: Fetch
    keep: Keep

    def save(self, fit: str, content: bytes) -> None:
        self.keep(fit, content)

    def restore(self, fit: str) -> bytes | None:
        sha256 = self.order.checkpoints.get(fit)
        return _content(self.fetch(sha256)) if sha256 else None


def run(
    order: WorkOrder, fetch: Fetch, watch: Watch = lambda _: None, host: "Host | None" = None, keep: Keep | None = None
) -> Report:
    """`watch` and `keep` may raise `LeaseLost` to stop it. An error that has no plain reason is raised too."""
    track = order.track.warm(fetch).resampling().priced(order.hourly_price)
    context = Context(
        report=Follower(fit_count(track), watch, order.training),
        checkpoints=_Checkpoints(order, fetch, keep) if keep else None,
        checkpoint_seconds=order.checkpoint_seconds,
    )
    if order.container or track.spec.model_image:
        host = _on_terms(order, host)
    track = track.with_context(context, host)
    try:
        if order.container and track.spec.is_closed:
            results = _run_container(track, order, order.container, fetch, watch)
        else:
            results = _score_files(track, order, fetch)
    except Rejected as rejection:
        return Report(ending="rejected", problems=list(rejection.problems), omitted=rejection.omitted)
    except HostFault as fault:
        return Report.of_fault(fault)
    return Report(ending="scored", results=results)


def _on_terms(order: WorkOrder, host: "Host | None") -> "Host":
    from datajoust.scoring.containers.runner import Host

    terms: dict[str, Any] = {"ceilings": order.ceilings, "hourly_price": order.hourly_price, "gpus": order.gpus}
    return replace(host or Host(), for_participant=True, **terms)


def _opened(found: Path | IO[bytes]) -> IO[bytes]:
    return found.open("rb") if isinstance(found, Path) else found


def _content(found: Path | IO[bytes]) -> bytes:
    with _opened(found) as file:
        return file.read()


def _score_files(track: Track[Any], order: WorkOrder, fetch: Fetch) -> dict[Split, Result]:
    if order.container or (track.spec.is_closed and not order.is_baseline):
        raise Rejected(Problem("division", f"the track has since moved to the {track.spec.division} division"))
    submission = Submission(order.file_name, _content(fetch(order.sha256)), track.description.limits)
    results = track.evaluate_splits(submission, track.online_splits(submission))
    return {split: _figures_only(one, order.shown_as) for split, one in results.items()} if order.shown_as else results


def _figures_only(result: Result, sha256: str) -> Result:
    """Details, such as the rows bought from each seller, would spell out the answers."""
    tasks = {name: task.model_copy(update={"details": {}, "subgroups": {}}) for name, task in result.tasks.items()}
    return result.model_copy(update={"tasks": tasks, "details": {}, "submission_sha256": sha256})


def _run_container(
    track: Track[Any],
    order: WorkOrder,
    container: Container,
    fetch: Fetch,
    watch: Callable[[Progress], None],
) -> dict[Split, Result]:
    from datajoust.sandbox.images.entries import Entry
    from datajoust.sandbox.images.registries import Reference
    from datajoust.scoring.containers.runner import evaluate_entry

    task, told_at = "", 0.0

    def tell(step: "Step") -> None:
        nonlocal task, told_at
        if step.task != task or step.usage or time.monotonic() > told_at + _PROGRESS_SECONDS:
            task, told_at, log, usage = step.task, time.monotonic(), step.log.text(), str(step.usage or "")
            watch(Progress(task=task, is_practice=step.is_practice, log=log, problems=step.problems, usage=usage))

    assert track.host
    mlcube = _content(fetch(container.mlcube)) if container.mlcube else None
    with _opened(fetch(order.sha256)) as file:
        entry = Entry(container.kind, order.file_name, file, mlcube, container.login)
        if entry.kind == "reference":
            with faults_in(entry.name, Rejected):
                Reference.parse(entry.image_name).require_among(container.registries)
        return evaluate_entry(track, entry, list(track.files.by_split), replace(track.host, watch=tell))
