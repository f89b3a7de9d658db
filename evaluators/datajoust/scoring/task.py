"""A task's data as arrays and data frames, for notebooks."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Labels
from datajoust.core.errors import Refused, listed
from datajoust.data.raw import Raw
from datajoust.data.rows import RowSet
from datajoust.folder.spec import RowFiles, TaskSpec
from datajoust.objectives import Objective

if TYPE_CHECKING:
    from datajoust.scoring.track import Track


class Rows:
    """One set of rows. `ids`, `labels` and `vectors` are in the same order."""

    def __init__(self, rows: RowSet, objective: Objective) -> None:
        self._rows, self._objective = rows, objective

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        labelled = "labelled" if self._objective.is_labelled(self._rows) else "unlabelled"
        return f"<{len(self):,} {labelled} rows of {self.vectors.shape[1]:,} dimensions>"

    @cached_property
    def ids(self) -> NDArray[Any]:
        return np.asarray(self._rows.table["id"].to_numpy())

    @cached_property
    def labels(self) -> Labels | None:
        """Class names, numbers or, for multi-label data, rows x classes of booleans. None where teams supply them."""
        objective = self._objective
        return objective.values(objective.labels(self._rows)) if objective.is_labelled(self._rows) else None

    @property
    def vectors(self) -> Floats:
        """Memory-mapped and read-only."""
        return self._rows.vectors

    @property
    def raw(self) -> Raw | None:
        """The pixels, samples or documents that a network learns from, mapped and read-only."""
        return self._rows.raw

    def to_frame(self, *, vectors: bool = False) -> Any:
        """A pandas data frame of `id`, any `label` and, if asked for, a column for each dimension."""
        try:
            import pandas
        except ImportError:
            raise Refused("A data frame needs pandas. Install it with: pip install pandas") from None
        frame = pandas.DataFrame({"id": self.ids})
        if (labels := self.labels) is not None:
            frame["label"] = labels if labels.ndim == 1 else self._objective.texts(labels)
        return frame.join(pandas.DataFrame(self.vectors).add_prefix("x")) if vectors else frame


class Task:
    """Each set of rows is an attribute, named as in `challenge.yaml`: `task.pool`, `task.dev`, `task.train`."""

    def __init__(self, track: Track[Any], spec: TaskSpec) -> None:
        self.track, self.spec, self.name = track, spec, spec.name
        self.objective = track.spec.objective_of(spec)
        # Those of which each row has exactly one. The classes of multi-label data are `objective.classes`.
        self.classes = self.objective.classes if self.objective.has_one_class_a_row else []

    @property
    def visible(self) -> Any:
        """What the track's baselines are given."""
        return self.track.baselines.visible_task(self.track.with_files(self.track.files.inputs), self.spec)

    @property
    def sets(self) -> list[str]:
        """The sets of rows that are at hand."""
        return [
            name
            for name, files in self.spec
            if isinstance(files, RowFiles) and all(map(self.track.files.has, files.names))
        ]

    def __getattr__(self, name: str) -> Rows:
        if name.startswith("_") or name in ("track", "spec", "visible", "sets"):
            raise AttributeError(name)
        if not isinstance(files := getattr(self.spec, name, None), RowFiles):
            raise AttributeError(f"Task {self.name} has no rows named {name}; it has {listed(self.sets)}.")
        if reason := self.track.files.why_absent(files.names):
            raise Refused(f"The {name} rows of task {self.name} are not here: {reason}.")
        return self.track.remembered(("arrays", files, self.name), lambda: Rows(self.track.rows(files), self.objective))

    def __repr__(self) -> str:
        return f"<Task {self.name}, with {listed(self.sets) or 'no rows at hand'}>"
