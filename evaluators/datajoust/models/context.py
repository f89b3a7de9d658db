"""What a fixed model needs of a machine, and what it is given while it trains."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Protocol


@dataclass(frozen=True)
class Needs:
    """Of one fit, with one seed."""

    device: Literal["cpu", "gpu"] = "cpu"
    memory_mb: int = 0  # 0 where it is too little to plan for
    seconds: float = 0  # about how long it takes; 0 where that is too short to plan for


@dataclass(frozen=True)
class TrainingStep:
    """How far one fit has come. An evaluation has a fit for each task and seed."""

    fit: str  # letters and digits that tell it from any other fit, and name its checkpoint
    step: int  # how many are done
    steps: int
    loss: float  # NaN where there is none to tell
    is_secret: bool = False  # The fit depends on hidden rows, so a site keeps no record of it.


class Checkpoints(Protocol):
    """Keeps the latest checkpoint of each fit, for a later attempt at the same evaluation."""

    def save(self, fit: str, content: bytes) -> None: ...

    def restore(self, fit: str) -> bytes | None: ...


@dataclass(frozen=True)
class Context:
    """The default one does nothing."""

    device: str = ""  # PyTorch's name for it, such as `cuda:1`. Without one, the model chooses by its needs.
    report: Callable[[TrainingStep], None] = lambda _: None  # It is called every few steps, and may raise to cancel.
    checkpoints: Checkpoints | None = None
    checkpoint_seconds: float = 60  # between two checkpoints of a fit. The last is saved when the fit ends.

    def in_secret(self) -> "Context":
        return replace(self, report=lambda step: self.report(replace(step, is_secret=True)))


NO_CONTEXT = Context()
