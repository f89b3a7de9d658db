"""A task as a notebook sees it: its sets of rows, and its fixed model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from datajoust.core.errors import Refused, listed
from datajoust.folder.spec import RowFiles, TaskSpec
from datajoust.scoring.picking import Rows

if TYPE_CHECKING:
    from datajoust.scoring.fitted import FittedModel
    from datajoust.scoring.track import Track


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

    def fit(self, rows: Any = None, labels: Sequence[Any] | None = None) -> FittedModel:
        """The fixed model, trained on these rows, which need not keep the track's cap.

        They are rows of any set, or picks of the first set, such as the pool. By default, they are all of that.
        """
        from datajoust.scoring.fitted import FittedModel

        if not isinstance(rows, Rows):
            if not self.sets:
                raise Refused(f"Task {self.name} has no rows at hand to fit.")
            rows = getattr(self, self.sets[0])[slice(None) if rows is None else rows]
        return FittedModel(self, rows, labels)

    def __getattr__(self, name: str) -> Rows:
        if name.startswith("_") or name in ("track", "spec", "visible", "sets"):
            raise AttributeError(name)
        if not isinstance(files := getattr(self.spec, name, None), RowFiles):
            raise AttributeError(f"Task {self.name} has no rows named {name}; it has {listed(self.sets)}.")
        if reason := self.track.files.why_absent(files.names):
            raise Refused(f"The {name} rows of task {self.name} are not here: {reason}.")
        key = ("arrays", files, self.name, name)
        return self.track.remembered(key, lambda: Rows(name, self.track.rows(files), self.objective))

    def __repr__(self) -> str:
        return f"<Task {self.name}, with {listed(self.sets) or 'no rows at hand'}>"
