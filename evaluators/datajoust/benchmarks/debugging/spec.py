"""The settings of a debugging track."""

from pydantic import Field

from datajoust.benchmarks.whole_tasks import WholeTask, WholeTaskSpec
from datajoust.folder.spec import DataFile, RowFiles
from datajoust.prepare.noise import Noise


class DebuggingTask(WholeTask):
    train: RowFiles  # with the labels as participants see them
    truth: DataFile
    validation: RowFiles | None = None
    test: RowFiles
    noise: Noise | None = None  # how `datajoust derive` makes the training labels from the truth

    @property
    def secrets(self) -> list[str]:
        return [self.truth, *self.test.names]

    @property
    def true_rows(self) -> RowFiles:
        return RowFiles(rows=self.truth, vectors=self.train.vectors)


class DebuggingSpec(WholeTaskSpec):
    target: float = Field(default=0.95, gt=0, le=1)  # of the accuracy with every label true
    tasks: list[DebuggingTask]
