"""What a method sees of a task whose rows are documents without labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask, Subset
from datajoust.data.raw import Documents
from datajoust.data.rows import MOST_ROWS
from datajoust.scoring.track import Track

_MOST_PASSED_OVER = 100


@dataclass(frozen=True)
class VisibleDocuments:
    cap: int
    costs: Ints  # how much of the cap each document of the pool takes
    pool: Documents  # memory-mapped
    dev: Documents  # empty where the task has no dev split

    @classmethod
    def of(cls, track: Track[SelectionSpec], task: SelectionTask) -> Self:
        pool = track.rows(task.pool)
        dev = track.rows(task.dev).documents if task.dev else pool.documents[:0]
        return cls(track.spec.cap, track.spec.costs(pool), pool.documents, dev)

    def sample(self, count: int, rng: np.random.Generator) -> Documents:
        """At most this many documents of the pool."""
        return self.pool[np.sort(rng.permutation(len(self.pool))[:count])]

    def first_that_fit(self, rows: Iterable[int]) -> Subset:
        """It reads `rows` no further than it must, so a filter need not look at the whole pool."""
        chosen: list[int] = []
        room, passed_over = self.cap, 0
        for row in rows:
            if self.costs[row] <= room and len(chosen) < MOST_ROWS:
                chosen.append(row)
                room -= self.costs[row]
            elif chosen and (passed_over := passed_over + 1) > _MOST_PASSED_OVER:
                break
        return Subset(np.array(chosen, dtype=np.intp), np.empty((len(chosen), 0)))
