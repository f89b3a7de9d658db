"""What a method sees of one mixing task, and the file that its answer becomes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.mixing.scoring import sources_of
from datajoust.benchmarks.mixing.spec import SUFFIX, MixingSpec, MixingTask
from datajoust.core.errors import Refused, counted
from datajoust.data.tables.delimited import write_table
from datajoust.scoring.benchmark import in_order
from datajoust.scoring.track import Track


@dataclass(frozen=True)
class VisibleSources:
    names: list[str]
    cap: int
    sizes: Floats  # of each source, in the cap's unit
    sources: Ints  # of each pool row, as positions in `names`
    pool: Floats  # vectors, memory-mapped
    dev_vectors: Floats  # empty where the task has no dev split

    @classmethod
    def of(cls, track: Track[MixingSpec], task: MixingTask) -> Self:
        pool, sources = track.rows(task.pool), sources_of(track, task)
        sizes = np.bincount(sources, track.spec.costs(pool)).astype(np.float64)
        dev = track.rows(task.dev).vectors if task.dev else pool.vectors[:0]
        return cls(task.sources, track.spec.cap, sizes, sources, pool.vectors, dev)


def write_mixture(track: Track[MixingSpec], task: MixingTask, answer: Any) -> tuple[str, bytes]:
    """`answer` is a weight for each source: in order, or by name in a mapping, a Series or a data frame."""
    if {"source", "weight"} <= set(getattr(answer, "columns", ())):
        answer = answer.set_index("source")["weight"]
    if hasattr(answer, "items") and getattr(answer, "ndim", 1) == 1:
        pairs = list(answer.items())
    elif len(weights := in_order(answer, task.name, "a weight for each source")) == len(task.sources):
        pairs = list(zip(task.sources, weights, strict=True))
    else:
        raise Refused(f"Task {task.name} has {len(task.sources):,} sources, and got {counted(len(weights), 'weight')}.")
    return task.name + SUFFIX, write_table(["source", "weight"], pairs)
