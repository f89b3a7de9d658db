"""From labelled vectors to a test-creation challenge."""

from typing import Any

import numpy as np

from datajoust.benchmarks.whole_tasks import TASK_SPLITS, task_parts
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Recipe
from datajoust.prepare.writer import FolderWriter

# For each task. Every worker trains the fixed models once, and participants must be able to look through the pool.
MAX_TRAINING_ROWS, MAX_POOL_ROWS = 1000, 10_000
MAX_CAP, POOL_ROWS_FOR_EACH_SENT = 100, 20

OVERVIEW = """\
Build the test that the fixed models fail. Look through a pool of rows without labels, choose those that you think the
models get wrong, and label them yourself.

A row that you label right earns the share of the models that get it wrong. Your score is the sum. A second ranking,
**shared credit**, divides what each row earns among the teams that found it, so it rewards failures that others missed.

The practice task comes with its pool's true labels, so you can try ideas without submitting. The other tasks keep
them hidden.
"""

DATA_PAGE = """\
Each task has a CSV file of ids, and a NumPy file with one vector for each row, for these sets:

- `train`: the labelled rows that the fixed models learn from.
- `validation`: more labelled rows, on which you can see the models' errors.
- `pool`: the rows to choose from, without labels. The practice task has its labels in `truth`.
"""


class TestCreationRecipe(Recipe):
    goal = "Find and label the rows that fixed models get wrong."
    overview = OVERVIEW
    data_page = DATA_PAGE
    noise_note = "Some of the training labels were made wrong for this challenge. Those of the other sets were not."
    rows_per_class = len(TASK_SPLITS) * 6
    takes_cap = takes_raw = shuffles = needs_media = True
    example_summary = "Find and label the handwritten digits that three fixed models misread."

    def write_track(self, writer: FolderWriter, dataset: Dataset, options: Options) -> dict[str, Any]:
        """Three tasks that share no row."""
        tasks, cap = [], MAX_CAP
        for name, rows in dataset.tasks(TASK_SPLITS, writer.rng).items():
            parts = task_parts(writer, rows, min(MAX_TRAINING_ROWS, len(rows) // 6), validation=1)
            pool = parts["test"].take(np.arange(min(len(parts["test"]), MAX_POOL_ROWS)))
            task: dict[str, Any] = {"name": name, "split": TASK_SPLITS[name], "classes": list(dataset.classes)}
            train = parts["train"].with_noise(options.noise, writer.rng)
            task["train"] = writer.add_dataset(f"{name}/train", train, "shown")
            task["validation"] = writer.add_dataset(f"{name}/validation", parts["validation"], "shown")
            task["pool"] = writer.add_dataset(f"{name}/pool", pool, "shown")
            writer.add_table(task["pool"]["rows"], pool.ids)  # again, without its labels
            task["truth"] = writer.add_table(f"data/{name}/truth.csv", pool.ids, pool.label_names)
            tasks.append(task)
            cap = min(cap, max(1, len(pool) // POOL_ROWS_FOR_EACH_SENT))
        models = {"model": "logistic_regression", "other_models": ["knn", "svc"]}
        return {"title": "Hard rows", "benchmark": "test-creation", **models, "cap": options.cap or cap, "tasks": tasks}
