"""The settings of a test-creation track."""

from typing import Annotated

from pydantic import AfterValidator, Field

from datajoust.benchmarks.whole_tasks import WholeTask, WholeTaskSpec
from datajoust.folder.fields import DataFile
from datajoust.folder.spec import ModelSpec, RowFiles
from datajoust.models.context import Needs
from datajoust.objectives import DEFAULT_OBJECTIVE

SUFFIX = ".csv"


def _small_classifier(spec: ModelSpec) -> ModelSpec:
    """A track's files and workers are chosen for its `model` alone."""
    model = spec.build()
    if DEFAULT_OBJECTIVE not in model.objectives:
        raise ValueError(f"{spec.name} is not a model for {DEFAULT_OBJECTIVE}")
    if spec.image or "vectors" not in model.inputs or model.needs != Needs():
        raise ValueError(f"{spec.name} needs an image, raw rows or much time, so it can only be the track's `model`")
    return spec


class TestCreationTask(WholeTask):
    visible_settings = {"split", "classes", "train", "validation", "pool", "truth"}

    train: RowFiles  # The labelled rows that the fixed models learn from. Participants get them.
    validation: RowFiles | None = None  # More labelled rows, which show participants some of the models' errors.
    pool: RowFiles  # The rows to choose from, without labels.
    truth: DataFile  # A hidden table of each pool row's `id` and true `label`.

    @property
    def secrets(self) -> list[str]:
        return [self.truth]


class TestCreationSpec(WholeTaskSpec):
    visible_settings = {"model", "other_models", "seeds", "cap"}
    stand_ins = {"cap": 1}

    conventions: None = None
    # More fixed models. A row earns the share of all the models that get it wrong.
    other_models: list[Annotated[ModelSpec, AfterValidator(_small_classifier)]] = Field(default=[], max_length=9)
    cap: int = Field(ge=1, le=10_000)  # The most rows that a team may send for each task.
    tasks: list[TestCreationTask]

    @property
    def models(self) -> list[ModelSpec]:
        return [self.model, *self.other_models]

    @property
    def answer_format(self) -> str:
        return (
            f"A file lists at most **{self.cap:,} rows** of the task's pool, each once. The `id` column names them, "
            "and `label` holds the class that you give each."
        )
