"""The settings of a reported track, and what an entry to one says."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from datajoust.benchmarks.time_to_accuracy.figures import AnySpelling, Points
from datajoust.data.text import Malformed
from datajoust.folder.fields import DataFile, Spec
from datajoust.folder.spec import TaskSpec, TrackSpec


class References(Spec):
    """Entries that the organizer puts on the leaderboard. They share a file, so that many are quick to publish."""

    file: DataFile  # JSON that maps each name to the keys of an entry's JSON file, with its training rows as `log`.
    # The entries to show.
    names: list[Annotated[str, Field(pattern=r"^[^\s\x00-\x1f][^\x00-\x1f]*$", max_length=150)]] = Field(
        max_length=1000
    )


class ReportedTask(TaskSpec):
    visible_settings = {"references"}

    references: References | None = None  # Entries that the organizer puts on the leaderboard.


class ReportedSpec(TrackSpec):
    visible_settings = {"mode", "quality", "target", "out_of", "lower_is_better", "runs"}
    stand_ins = {"quality": "quality", "target": 0}

    # Whether teams report training or inference.
    mode: Annotated[Literal["reported", "reported-inference"], AnySpelling]
    # The quality's column or key, such as `top1Accuracy`.
    quality: str = Field(pattern=r"^[A-Za-z][\w .-]*$", max_length=64)
    target: float  # The quality to reach.
    out_of: float | None = Field(default=None, gt=0)  # 100 if the quality is a percentage, 1 if a fraction.
    lower_is_better: bool = False  # Set it for a loss or an error rate.
    runs: int | None = Field(default=None, ge=1, le=100)  # The number of MLPerf logs. By default, 3 to 100.
    tasks: list[ReportedTask]  # Exactly one task.

    @property
    def entry_kind(self) -> str:
        return "log"

    @property
    def goal(self) -> str:
        return f"{self.quality} of at {'most' if self.lower_is_better else 'least'} {self.target:g}"

    def is_reached(self, quality: float) -> bool:
        return quality <= self.target if self.lower_is_better else quality >= self.target

    def nearest(self, qualities: list[float]) -> float:
        return (min if self.lower_is_better else max)(qualities)

    def quality_at(self, value: Decimal, line: int) -> float:
        """A percentage would pass any target that is a fraction."""
        if self.out_of and not 0 <= value <= self.out_of:
            message = f"{self.quality} is {value}, and in this track it runs from 0 to {self.out_of:g}"
            raise Malformed("out-of-range", message, line)
        return float(value)


@dataclass(frozen=True)
class System:
    facts: dict[str, str]  # by heading
    hourly_price: float | None
    energy_kwh: float | None


@dataclass(frozen=True)
class TrainingRun:
    name: str
    seconds: float | None  # None where it failed
    points: Points  # seconds and quality, up to the target
    stop_line: int | None = None
    failure: str = ""  # why it has no time


@dataclass(frozen=True)
class TrainingEntry:
    system: System
    runs: list[TrainingRun]
    dropped: int = 0  # runs at each end
    scaling_factor: float = 1


@dataclass(frozen=True)
class InferenceEntry:
    system: System
    latency_ms: float
    quality: float
    item_cost: float | None
