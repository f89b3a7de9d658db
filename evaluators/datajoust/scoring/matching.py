"""What a job needs, what a worker has, and whether the two match. Both are plain data."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import ceil
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from datajoust.core.errors import counted, listed
from datajoust.core.version import VERSION
from datajoust.folder.spec import ModelTrackSpec
from datajoust.models import MODELS
from datajoust.models.context import Needs
from datajoust.sandbox.spec import Resources
from datajoust.scoring.benchmark import BENCHMARKS
from datajoust.scoring.track import Track

# A worker's own word, which pages show.
_Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]
_Amount = Annotated[int, Field(ge=0, lt=2**31)]


class Gpu(BaseModel, frozen=True):
    id: _Name  # its UUID, by which two workers on one machine know that it is the same
    name: _Name = ""


class Capabilities(BaseModel, frozen=True):
    """What a worker has."""

    version: _Name = VERSION  # of the scorer
    processor: _Name = ""
    cores: _Amount = 0
    memory_mb: _Amount = 0
    gpus: tuple[Gpu, ...] = Field((), max_length=256)  # One that is listed twice may be given to two jobs at once.
    engine: _Name = ""  # Empty without a container engine.
    architecture: Literal["", "amd64", "arm64"] = ""  # of the images that the engine runs
    engine_memory_mb: _Amount = 0  # The engine may be on another machine.
    packages: tuple[_Name, ...] = Field((), max_length=5000)  # all that are installed, and so those of any extra
    plugins: tuple[_Name, ...] = Field((), max_length=200)  # those of them that extend Datajoust


class JobNeeds(BaseModel, frozen=True):
    """What a job needs. By default that is nothing, and any worker will do."""

    memory_mb: int = 0
    gpus: int = 0
    engine: bool = False  # It runs containers. The memory is then theirs.
    packages: tuple[str, ...] = ()  # plug-ins, and what extras install
    seconds: int = 0  # about how long it takes; 0 where that is too short to plan for
    machine_class: str = ""  # the only one that may run it, where times must be comparable

    def as_text(self) -> str:
        """Equal needs give equal text, and none give none."""
        return self.model_dump_json(exclude_defaults=True).removeprefix("{}")


@lru_cache(maxsize=256)
def parse_needs(text: str) -> JobNeeds:
    return JobNeeds.model_validate_json(text or "{}")


def machine_class(has: Capabilities, needs: JobNeeds) -> str:
    """The hardware that such a job's time depends on. Its track fixes how many cores it gets."""
    cards = sorted({gpu.name for gpu in has.gpus if gpu.name}) if needs.gpus else []
    return " with ".join([has.processor or "an unknown processor", *cards])


def lacks(needs: JobNeeds, has: Capabilities) -> list[str]:
    """What keeps this worker from taking the job. Each item completes "It needs ..."."""
    missing = sorted(set(needs.packages).difference(has.packages))
    memory_mb = has.engine_memory_mb if needs.engine else has.memory_mb
    has_no_engine = needs.engine and not has.engine
    shortfalls = [
        (has.version != VERSION, f"Datajoust {VERSION}"),
        (has_no_engine, "a Docker engine"),
        (needs.gpus > len({gpu.id for gpu in has.gpus}), counted(needs.gpus, "GPU")),
        (needs.memory_mb > memory_mb and not has_no_engine, f"{needs.memory_mb:,} MB of memory"),
        (needs.machine_class not in ("", machine_class(has, needs)), f"the hardware {needs.machine_class}"),
        (missing, f"the {'package' if len(missing) == 1 else 'packages'} {listed(missing)}"),
    ]
    return [text for applies, text in shortfalls if applies]


def package_names(names: Iterable[str]) -> tuple[str, ...]:
    """In order, and spelled as pip compares them."""
    return tuple(sorted({re.sub(r"[-_.]+", "-", name).lower() for name in names}))


def requirements_of(track: Track[Any]) -> set[str]:
    """The distributions that scoring it takes, beyond the scorer's own."""
    names = {*BENCHMARKS.provider(track.spec.benchmark), *track.description.requirements}
    if isinstance(spec := track.spec, ModelTrackSpec):
        names |= {*MODELS.provider(spec.model.name), *MODELS.get(spec.model.name).requirements}
    return names


def fit_count(track: Track[Any]) -> int:
    """Of all tasks and seeds, spare seeds included."""
    if not isinstance(spec := track.spec, ModelTrackSpec):
        return 0
    seeds = len(spec.seeds) + len(track.spare_seeds) if spec.model.build().uses_seed else 1
    return len(spec.tasks) * seeds * track.description.fits_per_seed


def needs_of(track: Track[Any], *, runs_entry: bool = False) -> JobNeeds:
    """To score one submission. With `runs_entry` that is a container, which is run first."""
    spec = track.spec
    fit = spec.fit_needs if isinstance(spec, ModelTrackSpec) else Needs()
    containers: list[Resources] = [spec.container] * runs_entry
    containers += [track.model] if isinstance(track.model, Resources) else []
    return JobNeeds(
        memory_mb=max([fit.memory_mb, *(one.memory_mb for one in containers)]),
        gpus=max([int(fit.device == "gpu"), *(one.gpus for one in containers)]),
        engine=bool(containers),
        packages=package_names(requirements_of(track)),
        seconds=track.description.extra_seconds + ceil(fit.seconds and fit.seconds * fit_count(track.resampling())),
    )
