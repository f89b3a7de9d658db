"""From a mixture to the rows that it draws. The fixed model is then trained on those, as in selection."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.mixing.spec import MixingSpec, MixingTask
from datajoust.benchmarks.selection.scoring import score_task
from datajoust.benchmarks.selection.spec import Subset
from datajoust.core.compute import named_seed
from datajoust.core.errors import InvalidChallenge, Problem, listed
from datajoust.data.labels import ClassNumbers
from datajoust.results import Split, TaskResult
from datajoust.results.details import Column, Table
from datajoust.scoring.track import Track

_COLUMNS = [
    Column(name="source", title="Source"),
    Column(name="weight", title="Weight", decimals=3),
    Column(name="rows", title="Rows drawn", decimals=0),
    Column(name="share", title="Share of the cap", decimals=3),
    Column(name="passes", title="Passes over it", decimals=2),
]


def sources_of(track: Track[MixingSpec], task: MixingTask) -> Ints:
    """Each pool row's source, as its position among the task's."""

    def read() -> Ints:
        cells, known = track.rows(task.pool).column(track.spec.source_column), ClassNumbers(task.sources)
        numbers = {cell: known.find(cell) for cell in set(cells)}
        if unknown := sorted(cell or "(empty)" for cell, number in numbers.items() if number is None):
            raise InvalidChallenge(
                Problem("sources", f"these are not among `sources`: {listed(unknown)}", task.pool.rows)
            )
        if absent := [name for number, name in enumerate(task.sources) if number not in numbers.values()]:
            raise InvalidChallenge(Problem("sources", f"there is no row of {listed(absent)}", task.pool.rows))
        return np.array([numbers[cell] for cell in cells])

    return track.remembered(("sources", task.pool, *task.sources), read)


def draw_rows(shares: Floats, sources: Ints, costs: Ints, cap: int, seed: int) -> Ints:
    """Each source has one fixed queue, which starts again when it runs out. They take turns by their shares.

    So a small change of weight changes a few rows, and no team can fish for a lucky sample.
    """
    order = np.random.RandomState(seed).permutation(len(sources))  # NumPy keeps RandomState fixed.
    queues, turns = [], []
    for source in np.flatnonzero(shares):
        queue = order[sources[order] == source]
        queue = np.tile(queue, 2 + int(shares[source] * cap / costs[queue].sum()))
        queues.append(queue)
        with np.errstate(over="ignore"):
            turns.append((np.cumsum(costs[queue]) - costs[queue] / 2) / shares[source])
    rows = np.concatenate(queues)[np.argsort(np.concatenate(turns), kind="stable")]
    return np.sort(rows[: max(1, np.cumsum(costs[rows]).searchsorted(cap, "right"))])


def score_mixture(
    track: Track[Any], task: MixingTask, shares: Floats, splits: Sequence[Split]
) -> dict[Split, TaskResult]:
    spec, pool, sources = track.spec, track.rows(task.pool), sources_of(track, task)
    rows = draw_rows(shares, sources, costs := spec.costs(pool), spec.cap, named_seed("mixing", task.name))
    counts, drawn = (np.bincount(sources[rows], weights, len(shares)) for weights in (None, costs[rows]))
    shown = shares.round(12).tolist()  # A softmax can give a weight that is too small for a worker to report.
    figures = (task.sources, shown, counts.tolist(), drawn / spec.cap, drawn / np.bincount(sources, costs))
    cells = [dict(zip((one.name for one in _COLUMNS), row, strict=True)) for row in zip(*figures, strict=True)]
    table = {"mixture": Table(title="What was drawn", columns=_COLUMNS, rows=cells)}
    results = score_task(track, task, Subset(rows, spec.objective_of(task).labels(pool)[rows]), splits)
    return {split: one.model_copy(update={"details": table | one.details}) for split, one in results.items()}
