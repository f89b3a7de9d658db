"""The settings of a debugging track."""

import numpy as np
from pydantic import Field

from datajoust.arrays import Floats
from datajoust.benchmarks.whole_tasks import QualitySpec, WholeTask
from datajoust.folder.fields import DataFile
from datajoust.folder.spec import RowFiles, SubgroupSpec
from datajoust.prepare.noise import Noise

SUFFIX = ".txt"
ANSWER_FORMAT = (
    "A file lists **every training row exactly once**, in the order to inspect them: one row number a line, "
    "counting from 0."
)


class DebuggingTask(WholeTask):
    visible_settings = {"split", "classes", "train", "truth", "validation", "test"}  # not the noise

    train: RowFiles  # The training rows, with the labels that participants see. Some are wrong.
    truth: DataFile  # A hidden table of each training row's `id` and true `label`.
    validation: RowFiles | None = None  # Rows with true labels, which participants get. Some baselines need them.
    test: RowFiles  # The hidden rows on which the model is measured.
    noise: Noise | None = None  # How `datajoust derive` makes the training labels from the truth.

    @property
    def secrets(self) -> list[str]:
        return [self.truth, *self.test.names]

    @property
    def true_rows(self) -> RowFiles:
        return RowFiles(rows=self.truth, vectors=self.train.vectors)


class DebuggingSpec(QualitySpec, SubgroupSpec):
    visible_settings = {"model", "seeds", "metric", "target"}

    # The goal. With 0.95, it is to be within 5% of the metric's value with every label true, or better.
    target: float = Field(default=0.95, gt=0, le=1)
    tasks: list[DebuggingTask]

    def goal(self, final: Floats) -> Floats:
        """From the metric's value with every label true, which may be negative."""
        is_share = (final >= 0) == self.quality.higher_is_better
        return np.asarray(np.where(is_share, self.target, 2 - self.target) * final)
