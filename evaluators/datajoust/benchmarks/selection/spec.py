"""The settings of a selection track."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from datajoust.arrays import Ints, Labels
from datajoust.folder.spec import DATAPERF, AnyCase, LabelledTask, MetricName, RowFiles, SubgroupSpec
from datajoust.objectives import Objective
from datajoust.results import SPLITS, Split


class SelectionTask(LabelledTask):
    visible_settings = {"classes", "pool", "dev", "public", "private", "practice"}

    pool: RowFiles  # The rows to choose from. Tasks may share a pool.
    dev: RowFiles | None = None  # Test rows that participants get.
    public: RowFiles | None = None  # Hidden test rows for the live leaderboard.
    private: RowFiles | None = None  # Hidden test rows for the final leaderboard.
    practice: bool = False  # In a closed track: participants get all of this task, and it makes the `dev` score.

    @property
    def is_practice(self) -> bool:
        return self.practice

    @property
    def tests(self) -> dict[Split, RowFiles]:
        return {split: files for split in SPLITS if (files := getattr(self, split))}


class SelectionSpec(SubgroupSpec):
    visible_settings = {"model", "seeds", "metric", "labels", "cap", "open_test"}
    stand_ins = {"labels": "given", "cap": 2}
    takes_image = True

    metric: MetricName = "macro_f1"  # The score.
    labels: Annotated[Literal["given", "supplied"], AnyCase]  # Whether the pool has labels, or teams supply them.
    cap: int = Field(ge=2, le=500_000)  # The most rows that a team may choose for each task.
    open_test: bool = False  # Gives the public split to participants.
    tasks: list[SelectionTask]

    @classmethod
    def takes(cls, objective: type[Objective]) -> bool:
        return True

    def task(self, name: str) -> SelectionTask:
        return next(task for task in self.tasks if task.name == name)

    def scored_rows(self, task: SelectionTask) -> dict[Split, RowFiles]:
        """By split. Where there are practice tasks, they alone make the dev split, on rows that no container sees."""
        if task.practice:
            return {"dev": rows} if (rows := task.public or task.dev) else {}
        return {split: rows for split, rows in task.tests.items() if split != "dev" or not self.practice_tasks}

    @property
    def order_counts(self) -> bool:
        """Whether rows are trained on in the order in which they are listed."""
        return False

    @property
    def is_dataperf_speech(self) -> bool:
        return self.conventions == DATAPERF and self.labels == "given"

    @property
    def columns(self) -> tuple[str, str]:
        """The headings of the id and label columns in a submission."""
        dataperf_vision = self.conventions == DATAPERF and self.labels == "supplied"
        return ("ImageID", "Confidence") if dataperf_vision else ("id", "label")

    @property
    def suffix(self) -> str:
        return ".json" if self.is_dataperf_speech else ".csv"


@dataclass(frozen=True)
class Subset:
    """Row numbers in a task's pool, and the label of each, such as its class number."""

    rows: Ints
    labels: Labels
