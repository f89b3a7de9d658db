"""The settings of a creation track whose teams send documents."""

from typing import Annotated, Literal

from pydantic import Field

from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask
from datajoust.data.archives import LARGEST, ORDINARY, Limits
from datajoust.folder.fields import AnyCase
from datajoust.objectives import Objective

MAX_CAP = LARGEST.max_bytes // 2  # which leaves room for JSON's quoting


class DocumentsSpec(SelectionSpec):
    visible_settings = SelectionSpec.visible_settings | {"mode"}
    stand_ins = {"objective": "language", "cap": 2}

    mode: Annotated[Literal["documents"], AnyCase]  # Teams send text without labels. It needs `objective: language`.
    objective: Annotated[Literal["language"], AnyCase]  # What the fixed model predicts.
    labels: Annotated[Literal["given"], AnyCase] = "given"  # Documents have none.
    conventions: None = None
    cap: int = Field(ge=2, le=MAX_CAP)  # The most bytes of UTF-8 in a submission's documents.
    cap_unit: Annotated[Literal["bytes"], AnyCase] = "bytes"  # What `cap` counts.
    tasks: Annotated[list[SelectionTask], Field(max_length=1)]  # Exactly one task.

    @classmethod
    def takes(cls, objective: type[Objective]) -> bool:
        return objective.name == "language"

    @property
    def limits(self) -> Limits:
        return Limits(max(ORDINARY.max_bytes, 2 * self.cap), LARGEST.max_files)
