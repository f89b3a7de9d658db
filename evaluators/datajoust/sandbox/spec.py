"""A track's `container` settings."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from datajoust.core.errors import Refused, quoted

DEFAULT_QUEUE = "containers"
MB = 2**20
LOADING_SECONDS = 3600
WAITING_SECONDS = 6 * 3600  # in all, for timed runs of others to end, or for the engine to empty
MOST_TRIES = 4  # of a timed run that is disturbed
GRACE_SECONDS = 120  # for the work around each run


class HostFault(Refused):
    """The run says nothing about the method. The message is a plain reason, for whoever runs the engine."""

    is_final = False  # Trying again will not help.


class NoScriptImage(HostFault):
    is_final = True


class ModelFault(HostFault):
    """A fixed model that is an image went wrong. Its log can quote hidden rows, so no participant sees this."""

    def __init__(self, sentence: str, log: str = "", *, is_final: bool = True) -> None:
        super().__init__(f"{log.rstrip()}\n{sentence}".lstrip())
        self.is_final = is_final


@dataclass(frozen=True)
class Login:
    """To an image registry."""

    username: str
    password: str = field(repr=False)


def _container_path(text: str) -> str:
    if not re.fullmatch(r"/(input|output)(/\w[\w.-]*)?/?", text):
        raise ValueError(f"{quoted(text)} must be /input/, /output/, or a file in one of them")
    return text


def _queue(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name) or name in ("scoring", "generation"):
        raise ValueError(
            f'{quoted(name)} must be lower-case letters, digits or hyphens, and not "scoring" or "generation"'
        )
    return name


def _image_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][\w./:@-]{0,254}", name, re.ASCII):
        raise ValueError(f"{quoted(name)} must be the name of an image, such as python:3.11-slim")
    return name


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Resources(_Settings):
    """What one run may use."""

    seconds: int = Field(default=600, ge=1, le=7 * 86_400)  # Wall time for each task, or for each timed run.
    memory_mb: int = Field(default=2048, ge=32, le=2**24)  # Memory, including `/tmp`, `/dev/shm` and `/output`.
    cpus: float = Field(default=2, ge=0.1, le=1024)  # Cores. A timed run leaves the machine at least one.
    gpus: int = Field(default=0, ge=0, le=64)  # GPUs, which the operator must allow.
    processes: int = Field(default=256, ge=16, le=2**20)  # Processes and threads.
    tmp_mb: int = Field(default=512, ge=1, le=2**24)  # The size of `/tmp`, and also of `/dev/shm`.
    output_mb: int = Field(default=32, ge=1, le=256)  # The size of `/output`.
    output_files: int = Field(default=100, ge=1, le=1000)  # The number of files in `/output`.
    log_mb: int = Field(default=10, ge=1, le=1024)  # Printed output. The first and last 50,000 characters are kept.
    image_mb: int = Field(default=4096, ge=1, le=2**20)  # The size of the image, unpacked.

    def beyond(self, ceilings: "Resources") -> list[str]:
        return [name for name in Resources.model_fields if getattr(self, name) > getattr(ceilings, name)]

    def under(self, ceilings: "Resources") -> Self:
        return self.model_copy(update={name: getattr(ceilings, name) for name in self.beyond(ceilings)})

    def seconds_for(self, run_count: int) -> int:
        """The longest that an image can take, from being loaded to its last run."""
        return LOADING_SECONDS + WAITING_SECONDS + run_count * (self.seconds + GRACE_SECONDS)

    def amounts(self) -> dict[str, float]:
        return self.model_dump(include=set(Resources.model_fields))


class CubeMapping(_Settings):
    """Which task of an MLCube to run, and our path for each of its parameters."""

    task: str | None = None  # The MLCube task to run. It may be left out if the cube has only one.
    parameters: dict[str, Annotated[str, AfterValidator(_container_path)]] = {}  # The path to give each parameter.


class ContainerSpec(Resources):
    queue: Annotated[str, AfterValidator(_queue)] = DEFAULT_QUEUE  # Chooses the workers that run the containers.
    # The image that runs scripts, if teams may send them.
    script_image: Annotated[str, AfterValidator(_image_name)] | None = None
    mlcube: CubeMapping = CubeMapping()  # How to call an image that is an MLCube.
