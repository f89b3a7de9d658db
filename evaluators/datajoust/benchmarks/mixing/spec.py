"""The settings of a mixing track."""

from typing import Annotated, Literal

from pydantic import Field

from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask
from datajoust.folder.fields import AnyCase, Classes, Title

SUFFIX = ".csv"


class MixingTask(SelectionTask):
    visible_settings = SelectionTask.visible_settings | {"sources"}

    sources: Classes  # The names of two or more sources. Each row of the pool is of one of them.


class MixingSpec(SelectionSpec):
    visible_settings = SelectionSpec.visible_settings | {"source_column"}

    labels: Annotated[Literal["given"], AnyCase] = "given"  # The pool has labels, if the objective has any.
    conventions: None = None
    cap: int = Field(ge=2)  # The size of the training set that is drawn for each task, in `cap_unit`.
    source_column: Title = "source"  # The column of the pool's table that names each row's source.
    tasks: list[MixingTask]  # type: ignore[assignment]
