"""The settings of a selection track."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from datajoust.arrays import Ints, Labels
from datajoust.data.rows import MOST_ROWS, RowSet
from datajoust.folder.fields import AnyCase, MetricName
from datajoust.folder.spec import DATAPERF, LabelledTask, RowFiles, SubgroupSpec
from datajoust.objectives import Objective
from datajoust.results import SPLITS, Split

MOST_BYTES = 2**36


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
    visible_settings = {"model", "seeds", "metric", "labels", "cap", "cap_unit", "open_test"}
    stand_ins = {"labels": "given", "cap": 2}
    takes_image = True

    metric: MetricName = "macro_f1"  # The score.
    labels: Annotated[Literal["given", "supplied"], AnyCase]  # Whether the pool has labels, or teams supply them.
    cap_unit: Annotated[Literal["rows", "bytes"], AnyCase] = "rows"  # What `cap` counts. Bytes are for `language`.
    cap: int = Field(ge=2)  # The most that a team may choose for each task. It is never more than 500,000 rows.
    open_test: bool = False  # Gives the public split to participants.
    tasks: list[SelectionTask]

    @classmethod
    def takes(cls, objective: type[Objective]) -> bool:
        return True

    @classmethod
    def defaults_for(cls, objective: type[Objective]) -> dict[str, Any]:
        return super().defaults_for(objective) | ({} if objective.has_labels else {"labels": "given"})

    @field_validator("cap_unit")
    @classmethod
    def _suits_objective(cls, unit: str, info: ValidationInfo) -> str:
        if unit == "bytes" and info.data.get("objective", "language") != "language":
            raise ValueError("a cap in bytes is for `objective: language`")
        return unit

    @field_validator("cap")
    @classmethod
    def _within_limit(cls, cap: int, info: ValidationInfo) -> int:
        if cap > (most := MOST_ROWS if info.data.get("cap_unit") == "rows" else MOST_BYTES):
            raise ValueError(f"this must be at most {most:,}")
        return cap

    @property
    def cap_text(self) -> str:
        return f"{self.cap:,} {self.cap_unit}"

    @property
    def most_rows(self) -> int:
        return min(self.cap, MOST_ROWS)

    def costs(self, pool: RowSet) -> Ints:
        """How much of the cap each row takes."""
        return pool.documents.sizes.clip(min=1) if self.cap_unit == "bytes" else np.ones(len(pool), dtype=np.int64)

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
