"""What an own worker and the site say to each other."""

from functools import cache
from importlib.metadata import version
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from datajoust.core.version import VERSION
from datajoust.scoring.matching import Capabilities
from datajoust.scoring.progress import Training
from datajoust.scoring.work import Progress, WorkOrder

SOFTWARE_HEADER = "Datajoust-Software"
INSTANCE, QUEUE = r"^[A-Za-z0-9._-]{1,80}$", r"^[a-z0-9][a-z0-9_.-]{0,63}$"
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Queue = Annotated[str, Field(pattern=QUEUE)]


@cache
def software() -> str:
    """What must be the same on both sides for scores to agree, as arguments of pip."""
    scikit_learn = ".".join(version("scikit-learn").split(".")[:2])
    return f'"datajoust=={VERSION}" "scikit-learn=={scikit_learn}.*"'


class Welcome(BaseModel):
    name: str  # of the token
    challenge: str | None  # null for a site-wide token
    queues: list[str]  # the only ones that the token may serve; empty for any
    allowed_models: list[str]
    patience_seconds: float  # how long to keep a result for a site that is down


class ClaimRequest(BaseModel):
    instance: str = Field(pattern=INSTANCE, description="Tells this worker from others that have the same token.")
    lease: UUID = Field(description="A new one for each claim. Sent again, it gets the same job.")
    queues: list[Queue] = Field(min_length=1, max_length=20, description="`scoring` stands for long jobs too.")
    capabilities: Capabilities
    wait: bool = Field(False, description="Without a job, hold the request until there may be one. Then answer 204.")
    short_only: bool = Field(False, description="The worker is busy with a long job.")


class Job(BaseModel):
    id: int
    order: WorkOrder
    sizes: dict[Sha256, int]  # of the files that are worth keeping, and fetching in parts
    has_room_beside: bool  # It may be long and is not timed, so the worker takes short jobs meanwhile.
    renewal_seconds: float
    time_limit: int


class Offer(BaseModel):
    job: Job | None = None
    retry_seconds: float = 0  # without a job: when to ask again
    has_job_soon: bool = False  # One waits only for the pause between two jobs on a GPU, so the worker is not idle.


class TimedCores(BaseModel):
    """Those of a timed run, which any part of the site on the same machine should keep off."""

    machine: str = Field(pattern=r"^[0-9a-f-]{0,36}$")
    cores: list[Annotated[int, Field(ge=0, lt=2**16)]] = Field(max_length=1024)


class Renewal(BaseModel):
    progress: Progress | Training | None = None


class Done(BaseModel):
    pass
