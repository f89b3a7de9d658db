"""The settings of measured and inference tracks."""

from typing import Annotated, Literal

from pydantic import Field

from datajoust.benchmarks.time_to_accuracy.figures import FEWEST_TO_DROP, MISS_FACTOR, AnySpelling
from datajoust.benchmarks.whole_tasks import WholeTask, WholeTaskSpec
from datajoust.folder.fields import MetricName
from datajoust.folder.spec import RowFiles
from datajoust.sandbox.spec import MOST_TRIES


class TimedTask(WholeTask):
    visible_settings = {"split", "classes", "train", "test", "target"}

    train: RowFiles  # The labelled rows that a method trains on.
    test: RowFiles  # The rows that it must classify.
    target: float | None = Field(default=None, gt=0, le=1)  # Replaces the track's target for this task.

    @property
    def secrets(self) -> list[str]:
        return self.test.names


class TimedSpec(WholeTaskSpec):
    visible_settings = {"mode", "metric", "target", "runs", "permute_features", "tolerance"}
    stand_ins = {"target": 1}

    metric: MetricName = "accuracy"  # What `target` is measured in.
    conventions: None = None
    target: float = Field(gt=0, le=1)  # The quality to reach.
    runs: int = Field(default=5, ge=FEWEST_TO_DROP, le=50)  # Timed runs on each task.
    permute_features: bool = True  # Turn it off if a method must know which feature is which, as in an image.
    tolerance: float = Field(default=0.25, ge=0, le=10)  # The share by which an audit's time may differ.
    tasks: list[TimedTask]  # The track's datasets. One must be for practice.

    def target_of(self, task: TimedTask) -> float:
        return task.target or self.target

    @property
    def container_seconds(self) -> int:
        return self.container.seconds_for(len(self.tasks) * self.runs * MOST_TRIES)

    @property
    def void(self) -> float:
        """The score of a void result, which no valid one can have."""
        return MISS_FACTOR * self.container.seconds


class MeasuredSpec(TimedSpec):
    visible_settings = TimedSpec.visible_settings | {"predictions"}

    mode: Annotated[Literal["measured"], AnySpelling]  # Teams send a container that trains.
    # The most files scored in a run. Keep it below `container.output_files`.
    predictions: int = Field(default=50, ge=1, le=900)


class InferenceSpec(TimedSpec):
    visible_settings = TimedSpec.visible_settings | {"singles", "batch"}

    mode: Annotated[Literal["inference"], AnySpelling]  # Teams send a container that answers requests.
    runs: int = Field(default=3, ge=1, le=50)
    singles: int = Field(default=1000, ge=10, le=100_000)  # The most test rows that are sent one at a time.
    batch: int = Field(default=1000, ge=2, le=100_000)  # The most rows in each request for the rest.

    @property
    def void(self) -> float:
        return 1000 * super().void
