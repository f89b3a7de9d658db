"""The settings of a slicing track."""

from datajoust.benchmarks.whole_tasks import WholeTask, WholeTaskSpec
from datajoust.folder.fields import DataFile
from datajoust.folder.spec import RowFiles

SUFFIX = ".csv"
MOST_RANKINGS = 5
TOP = 10  # the rows of a ranking that count
ANSWER_FORMAT = (
    f"A file has the columns `id` and `ranking`, and holds up to {MOST_RANKINGS} rankings, under any names. Each lists "
    f"**at least {TOP} different test rows**, with those likeliest to be in its slice first."
)


class SlicingTask(WholeTask):
    visible_settings = {"split", "classes", "test", "predictions", "slices", "train"}

    test: RowFiles  # The rows to search, with their true labels. Participants get them.
    predictions: DataFile  # An array from `numpy.save`: the model's probability of each class, for each test row.
    slices: DataFile  # A hidden table with the `id` of each row that is in a slice, and the name of that `slice`.
    train: RowFiles | None = None  # Hidden rows from which `datajoust derive` makes the slices and the predictions.

    @property
    def secrets(self) -> list[str]:
        return [self.slices, *(self.train.names if self.train else [])]

    @property
    def predicted_rows(self) -> RowFiles:
        return RowFiles(rows=self.test.rows, vectors=self.predictions)

    @property
    def slice_rows(self) -> RowFiles:
        return RowFiles(rows=self.slices, vectors=self.test.vectors)


class SlicingSpec(WholeTaskSpec):
    visible_settings = {"model", "seeds"}

    conventions: None = None
    tasks: list[SlicingTask]
