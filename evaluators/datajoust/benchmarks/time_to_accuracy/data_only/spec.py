"""The settings of a data-only track."""

from math import ceil
from typing import Annotated, Literal

from pydantic import Field

from datajoust.benchmarks.selection.spec import SelectionSpec
from datajoust.benchmarks.time_to_accuracy.figures import MISS_FACTOR, AnySpelling
from datajoust.folder.fields import AnyCase, MetricName
from datajoust.folder.spec import ModelSpec
from datajoust.models import StepwiseModel
from datajoust.models.context import Needs
from datajoust.objectives import DEFAULT_OBJECTIVE, Objective

MOST_CHECKS = 2000


class DataOnlySpec(SelectionSpec):
    visible_settings = {"mode", "model", "seeds", "metric", "cap", "open_test"}
    visible_settings |= {"target", "max_examples", "batch", "check_every", "hourly_price"}
    stand_ins = {"cap": 2, "target": 1, "max_examples": 1}
    takes_image = False

    mode: Annotated[Literal["data-only"], AnySpelling]  # Teams send rows, in order.
    model: ModelSpec = ModelSpec(name="softmax_sgd")  # A fixed model that learns batch by batch.
    metric: MetricName = "accuracy"  # What `target` is measured in. It cannot be `average_precision`.
    labels: Annotated[Literal["given"], AnyCase] = "given"  # The pool must have labels.
    conventions: None = None
    target: float = Field(gt=0, le=1)  # The quality to reach.
    max_examples: int = Field(ge=1, le=10**8)  # Training stops after this many examples.
    batch: int = Field(default=10, ge=1, le=100_000)  # Rows in each training step.
    check_every: int = Field(default=1, ge=1)  # Steps between tests. There may be at most 2,000 tests.
    hourly_price: float | None = Field(default=None, ge=0)  # US dollars, if the `scoring` queue has no price.

    @classmethod
    def takes(cls, objective: type[Objective]) -> bool:
        return objective.name == DEFAULT_OBJECTIVE

    @property
    def order_counts(self) -> bool:
        return True

    @property
    def steps(self) -> int:
        return ceil(self.max_examples / self.batch)

    @property
    def fit_needs(self) -> Needs:
        """The track sets the steps and their size, and not the recipe."""
        model = self.model.build()
        return model.needs_for(self.steps, self.batch) if isinstance(model, StepwiseModel) else model.needs

    @property
    def missed(self) -> int:
        """The score of a task whose target is not reached."""
        return MISS_FACTOR * self.max_examples
