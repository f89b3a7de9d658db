"""From labelled vectors to the four splits of a selection task."""

from dataclasses import replace
from typing import Any

from datajoust.models import Rows
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.embedders.disk_vectors import unmapped
from datajoust.prepare.language import DocumentRecipe
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Assessor, Recipe
from datajoust.prepare.writer import FolderWriter, RowUse
from datajoust.results import TaskResult
from datajoust.scoring.benchmark import Method

SHARES = {"pool": 0.5, "dev": 0.1, "public": 0.2, "private": 0.2}
USES: dict[str, RowUse] = {"pool": "shown", "dev": "shown", "public": "scored", "private": "scored"}
CAP_PER_CLASS, NETWORK_CAP_PER_CLASS = 6, 200
FOR_DOCUMENTS = DocumentRecipe(
    "Choose the documents that teach a fixed language model the most.", {"benchmark": "selection"}
)

DATA_PAGE = """\
Each split is a CSV file of ids and labels, and a NumPy file with one vector for each of its rows.

```python
import numpy as np, pandas as pd

rows = pd.read_csv("pool.csv", dtype=str, keep_default_na=False)
vectors = np.load("pool.npy")
```

Choose from `pool`. Try ideas on `dev`, which has labels. The leaderboard uses the hidden `public` split.
"""


class PoolAssessor(Assessor):
    """Where one model is trained and scored by a metric, and the whole pool is the ceiling."""

    @classmethod
    def suits(cls, spec: Any) -> bool:
        """The whole pool has a score only where it has labels, and a constant answer only by a metric of classes."""
        has_labels = spec.objective_type.has_labels and getattr(spec, "labels", "given") == "given"
        return super().suits(spec) and has_labels and not spec.objective_type.metrics.get(spec.metric).needs_scores

    def ceiling(self) -> TaskResult:
        return self.trained(*self.clean_rows([self.track.rows(self.task.pool)]))


class SelectionAssessor(PoolAssessor):
    """It reads the pool without mapping it, so that `prepare` stays small in memory."""

    def of_baseline(self, method: Method) -> TaskResult:
        return super().of_baseline(lambda task, rng: method(replace(task, pool=unmapped(task.pool)), rng))

    def of_answer(self, answer: Any) -> TaskResult:
        pool = self.track.rows(self.task.pool)
        return self.trained(Rows(unmapped(pool.vectors)[answer.rows], pool, answer.rows), answer.labels)


class SelectionRecipe(Recipe):
    goal = "Choose the few rows that teach a fixed model the most."
    overview = "The model is fixed, and may train on only a few rows of a labelled pool. Which would you give it?\n"
    data_page = DATA_PAGE
    noise_note = "Some of the pool's labels were made wrong for this challenge. Those of the other splits were not."
    takes_cap = takes_raw = shuffles = True
    assessor = SelectionAssessor
    example_summary = "Choose the 50 handwritten digits that teach a fixed model the most."
    example_options = Options(cap=50)

    def write_track(self, writer: FolderWriter, dataset: Dataset, options: Options) -> dict[str, Any]:
        splits = writer.encoded(dataset.split(SHARES, writer.rng), "pool")
        splits["pool"] = splits["pool"].with_noise(options.noise, writer.rng)
        task: dict[str, Any] = {"name": dataset.name, "classes": list(dataset.classes)}
        task |= {name: writer.add_dataset(name, rows, USES[name]) for name, rows in splits.items()}
        per_class = NETWORK_CAP_PER_CLASS if options.needs_raw else CAP_PER_CLASS
        cap = options.cap or max(2, min(per_class * dataset.class_count, len(splits["pool"]) // 2))
        track = {"title": f"{cap} rows", "benchmark": "selection"}
        model = {"model": {"name": "logistic_regression", "parameters": {"C": 1.0}}, "metric": "macro_f1", "seeds": [0]}
        return track | model | {"labels": "given", "cap": cap, "tasks": [task]}
