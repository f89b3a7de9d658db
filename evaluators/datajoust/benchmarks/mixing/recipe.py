"""From rows that have a source to a mixing challenge. Its splits are those of selection."""

from dataclasses import replace
from typing import Any

import numpy as np

from datajoust.benchmarks.selection.recipe import SHARES, USES, SelectionRecipe
from datajoust.core.errors import Refused, counted, listed
from datajoust.data.rows import write_rows
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.digits import DIGITS_CREDIT, handwritten_digits
from datajoust.prepare.language import DocumentRecipe
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Recipe
from datajoust.prepare.writer import FolderWriter

GOAL = "Find the mixture of sources that teaches a fixed model the most."
FOR_DOCUMENTS = DocumentRecipe(GOAL, {"benchmark": "mixing"}, lists_sources=True)
DATA_PAGE = """\
Each split is a CSV file of ids and labels, and a NumPy file with one vector for each of its rows. The pool's CSV file
also names each row's source. Try ideas on `dev`. The leaderboard uses the hidden `public` split.
"""
_EXAMPLE = """\
The sources were made for this challenge. `small` has few rows, `low` only the digits 0 to 4, and `high` only 5 to 9.
Half of the labels of `large` are wrong.
"""


class MixingRecipe(Recipe):
    goal = GOAL
    overview = "The model is fixed, and so is the size of its training set. How much should come from each source?\n"
    data_page = DATA_PAGE
    noise_note = SelectionRecipe.noise_note
    takes_cap = takes_raw = shuffles = True

    def write_track(self, writer: FolderWriter, dataset: Dataset, options: Options) -> dict[str, Any]:
        if dataset.subgroups is None:
            raise Refused("Mixing needs each row's source. Name that column with --slice.")
        if lacking := int((dataset.subgroups == "").sum()):
            raise Refused(f"Each row needs a source, but that column is empty in {counted(lacking, 'row')}.")
        splits = writer.encoded(dataset.split(SHARES, writer.rng), "pool")
        splits["pool"] = splits["pool"].with_noise(options.noise, writer.rng)
        return _write_splits(writer, splits, writer.subgroup_column, options.cap)

    def write_example(self, writer: FolderWriter) -> None:
        splits, rng = writer.encoded(handwritten_digits(writer.rng).split(SHARES, writer.rng), "pool"), writer.rng
        pool = splits["pool"]
        sources = rng.choice(np.array(["small", "large", "low"], object), len(pool), p=[0.05, 0.65, 0.3])
        sources[(sources == "low") & (pool.labels >= 5)] = "high"
        is_wrong = (sources == "large") & (rng.random(len(pool)) < 0.5)
        labels = np.where(is_wrong, (pool.labels + rng.integers(1, 10, len(pool))) % 10, pool.labels)
        splits["pool"] = replace(pool, labels=labels, subgroups=sources)
        track = {"name": "main"} | _write_splits(writer, splits, "source", 200)
        data = f"{DATA_PAGE}\n{_EXAMPLE}\n{DIGITS_CREDIT}"
        writer.describe(summary=f"{GOAL} The data is digits.", overview=self.overview, data=data, tracks=[track])


def _write_splits(writer: FolderWriter, splits: dict[str, Dataset], column: str, cap: int | None) -> dict[str, Any]:
    pool = splits["pool"]
    assert pool.subgroups is not None
    if not 2 <= len(sources := sorted(set(pool.subgroups))) <= 1000:
        raise Refused(f"Mixing needs from 2 to 1,000 sources, and the pool has {len(sources):,}: {listed(sources, 3)}.")
    task: dict[str, Any] = {"name": pool.name, "classes": list(pool.classes), "sources": sources}
    task |= {name: writer.add_dataset(name, rows, USES[name]) for name, rows in splits.items()}
    write_rows(writer.path(task["pool"]["rows"]), pool.ids, pool.label_names, {column: pool.subgroups.tolist()})
    cap = cap or max(2, len(pool) // 4)
    track = {"title": f"{cap:,} rows", "benchmark": "mixing", "model": "logistic_regression", "metric": "macro_f1"}
    return track | {"cap": cap, "source_column": column, "tasks": [task]}
