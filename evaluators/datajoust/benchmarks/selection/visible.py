"""What a method sees of one selection task, and the file that its answer becomes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from datajoust.arrays import Floats, Ints, Labels
from datajoust.benchmarks.id_tables import frame_columns, pairs_by_id
from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask, Subset
from datajoust.core.errors import Refused
from datajoust.data.labels import NONTARGET
from datajoust.data.tables.delimited import write_table
from datajoust.models import MODELS, FixedModel, Rows
from datajoust.models.context import Context
from datajoust.objectives import Objective
from datajoust.scoring.track import Track


@dataclass(frozen=True)
class VisibleTask:
    cap: int
    class_count: int
    model: FixedModel  # It takes vectors: where the fixed model does not, the objective's default stands in.
    pool: Floats  # memory-mapped
    labels: Labels  # of the pool, in the objective's form; empty where the participant supplies them
    dev_vectors: Floats  # empty where the task has no dev split
    dev_labels: Labels
    fixed_model: FixedModel
    rows: Rows  # the pool, as the fixed model takes it
    context: Context  # to train it with
    objective: Objective

    @classmethod
    def of(cls, track: Track[SelectionSpec], task: SelectionTask) -> Self:
        spec, pool, objective = track.spec, track.rows(task.pool), track.spec.objective_of(task)
        none = objective.parse([])
        labels = objective.labels(pool) if spec.labels == "given" else none
        dev = track.rows(task.dev) if task.dev else None
        dev_vectors, dev_labels = (dev.vectors, objective.labels(dev)) if dev else (pool.vectors[:0], none)
        fixed = spec.model.build()
        model = fixed if fixed.takes("vectors") and not spec.model_image else MODELS.get(objective.default_model)()
        return cls(
            cap=spec.cap,
            class_count=len(task.classes),
            model=model,
            pool=pool.vectors,
            labels=labels,
            dev_vectors=dev_vectors,
            dev_labels=dev_labels,
            fixed_model=fixed,
            rows=Rows.of(pool),
            context=track.context,
            objective=objective,
        )

    @cached_property
    def strata(self) -> Ints:
        """A number for each labelled pool row: its class, its rarest class, or its range of the label."""
        return self.objective.strata(self.labels)

    def candidates(self, rng: np.random.Generator) -> Ints:
        """Labelled pool rows: all of a small pool, and a sample of each stratum of a large one, to bound the work."""
        count = max(self.class_count, int(self.strata.max()) + 1)
        most = max(self.cap, 10_000 // count)
        by_stratum = (rng.permutation(np.flatnonzero(self.strata == one))[:most] for one in range(count))
        return np.sort(np.concatenate(list(by_stratum)))

    def shares(self, strata: Ints, evenness: float = 1) -> Ints:
        """The cap shared out over these rows' strata: equally at 1, in proportion to their sizes at 0."""
        available = np.bincount(strata, minlength=self.class_count)
        weights = np.where(available > 0, available ** (1.0 - evenness), 0)
        counts = np.zeros_like(available)
        for _ in range(min(self.cap, len(strata))):
            claims = np.where(counts == 0, np.inf, weights / (counts + 0.5))
            counts[np.argmax(np.where(counts < available, claims, -1))] += 1
        return counts


def write_selection(track: Track[SelectionSpec], task: SelectionTask, answer: Any) -> tuple[str, bytes]:
    """`answer` is a `Subset`, any picks of the pool, labels by id, or a data frame with `id` and perhaps `label`."""
    spec, pool, objective = track.spec, track.rows(task.pool), track.spec.objective_of(task)
    labels: list[Any] | None = None
    if isinstance(answer, Subset):
        ids, labels = pool.ids(answer.rows), objective.texts(answer.labels) if objective.has_labels else None
    elif hasattr(answer, "columns"):
        ids, labels = frame_columns(answer, task.name, "label")
    elif isinstance(answer, Mapping) or (hasattr(answer, "items") and spec.labels == "supplied"):
        pairs = pairs_by_id(answer, task.name, "label", track.task(task.name).pool)
        ids, labels = [one for one, _ in pairs], [label for _, label in pairs]
    else:
        ids = track.task(task.name).pool.ids_of(answer)
    ids = list(map(str, ids))
    if labels is None and spec.labels == "supplied" and objective.has_labels:
        advice = "Give them as `dict(zip(rows.ids, labels))`."
        raise Refused(f"You supply the labels in task {task.name}, and this answer has none. {advice}")
    if labels is None and spec.is_dataperf_speech:
        rows, given = pool.find(ids), pool.labels(task.classes)
        labels = [task.classes[given[rows[one]]] if one in rows else NONTARGET for one in ids]
    if labels is None:
        return task.name + spec.suffix, write_table(spec.columns[:1], [[one] for one in ids])
    pairs = list(zip(ids, map(objective.text_of, labels), strict=True))
    content = _dataperf_json(pairs) if spec.is_dataperf_speech else write_table(spec.columns, pairs)
    return task.name + spec.suffix, content


def _dataperf_json(pairs: list[tuple[str, str]]) -> bytes:
    by_class: dict[str, list[str]] = {}
    for one, label in pairs:
        by_class.setdefault(label, []).append(one)
    nontargets = by_class.pop(NONTARGET, [])
    return json.dumps({"targets": by_class, "nontargets": nontargets}, indent=2).encode() + b"\n"
