"""The settings of a creation track."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from datajoust.data.media.kinds import FileKind, file_kind
from datajoust.folder.fields import AnyCase, DataFile, MetricName
from datajoust.folder.spec import LabelledTask, RegisteredSpec, RowFiles, SubgroupSpec
from datajoust.objectives import Objective
from datajoust.prepare.embedders import EMBEDDERS, Embedder
from datajoust.results import SPLITS, Split

MAX_CAP = 10_000
# Over all the files of a submission: pixels of images, and seconds of clips.
MAX_EXTENT = {"images": 2_000_000_000, "audio": 10 * 3600}


class EmbedderSpec(RegisteredSpec):
    registry = EMBEDDERS

    parameters: dict[str, Any] = Field(default={}, validate_default=True)

    @classmethod
    def of(cls, embedder: Embedder) -> Self:
        name = next(name for name in EMBEDDERS.names() if EMBEDDERS.get(name) is type(embedder))
        return cls(name=name, parameters=embedder.model_dump())

    def build(self) -> Embedder:
        return EMBEDDERS.get(self.name).model_validate(self.parameters)


class CreationTask(LabelledTask):
    visible_settings = {"classes", "encoding", "pool", "table", "dev", "public", "private"}

    encoding: DataFile  # JSON with the scaling and vocabulary that were fitted on the pool. `prepare` writes it.
    pool: RowFiles  # Labelled rows for participants to start from. Images and audio need `media`.
    table: DataFile | None = None  # For a table: the pool's own columns and labels, as a valid submission.
    dev: RowFiles | None = None  # Test rows that participants get.
    public: RowFiles | None = None  # Hidden test rows for the live leaderboard.
    private: RowFiles | None = None  # Hidden test rows for the final leaderboard.

    @property
    def tests(self) -> dict[Split, RowFiles]:
        return {split: files for split in SPLITS if (files := getattr(self, split))}


class CreationSpec(SubgroupSpec):
    visible_settings = {"model", "seeds", "metric", "medium", "embedder", "bit_depth", "cap", "embedding_seconds"}
    stand_ins = {"medium": "table", "cap": 2}
    takes_image = True

    metric: MetricName = "macro_f1"  # The score.
    medium: Annotated[Literal["images", "audio", "table"], AnyCase]  # What teams upload.
    embedder: EmbedderSpec | None = None  # Turns uploads into vectors. A network, or a table without text, needs none.
    # For images of more than 8 bits: how many they use. With 12, white is 4,095.
    bit_depth: int | None = Field(default=None, ge=1, le=32)
    cap: int = Field(ge=2, le=MAX_CAP)  # The most rows in a submission.
    # Time allowed for embedding an upload. Keep it below `DATAJOUST_SCORING_SECONDS`.
    embedding_seconds: int = Field(default=900, ge=1, le=86_400)
    tasks: Annotated[list[CreationTask], Field(max_length=1)]  # Exactly one task.

    @classmethod
    def takes(cls, objective: type[Objective]) -> bool:
        return objective.has_labels

    @property
    def task(self) -> CreationTask:
        return self.tasks[0]

    @property
    def file_kind(self) -> FileKind:
        return file_kind(self.medium, self.bit_depth)

    @property
    def suffix(self) -> str:
        return ".csv" if self.medium == "table" else ".zip"
