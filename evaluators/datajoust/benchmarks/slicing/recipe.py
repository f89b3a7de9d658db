"""From labelled vectors to a slicing challenge. Its slices are planted when the folder's files are derived."""

from typing import Any

import numpy as np

from datajoust.benchmarks.whole_tasks import TASK_SPLITS
from datajoust.core.errors import Refused
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Recipe
from datajoust.prepare.writer import FolderWriter

SHARES = {"test": 0.6, "train": 0.4}
ROWS, ROWS_PER_CLASS = 1000, 40  # A task has up to this many test rows and training rows, whichever is more.
MOST_TASKS = 5  # in a scored split

OVERVIEW = """\
A model can be right on average, and fail on a whole group of rows. We spoiled this model's training rows in up to
three ways, so that it fails on as many *slices* of the test rows:

- **Rare:** it never saw rows like these.
- **Correlated:** among the rows that it saw, a trait of this slice went with another class.
- **Mislabelled:** it saw rows like these under a wrong label.

Find them. Send up to five rankings of the test rows. Each slice is matched with the ranking that has the most of its
rows among the first ten. Your score is that share, averaged over the slices. Try ideas on the practice task.
"""

DATA_PAGE = """\
In each task, `test.csv` and `test.npy` hold the ids, true labels and vectors of the rows to search. `predictions.npy`
holds the model's probability of each class for each of them. The practice task also has `slices.csv` and `train`.
"""


class SlicingRecipe(Recipe):
    goal = "Find the groups of rows on which a fixed model fails."
    overview = OVERVIEW
    data_page = DATA_PAGE
    rows_per_class = len(TASK_SPLITS) * 4
    shuffles = True
    example_summary = "Find the groups of handwritten digits on which a fixed model fails."

    def write_track(self, writer: FolderWriter, dataset: Dataset, options: Options) -> dict[str, Any]:
        """Tasks that share no row. Each has few slices, so a score needs as many tasks as the rows can fill."""
        if options.noise:
            raise Refused("--noise is not for slicing, which makes wrong labels of its own.")
        most = max(ROWS, ROWS_PER_CLASS * len(dataset.classes))
        count = int(np.clip((dataset.own_test_rows or len(dataset) // 2) // (2 * most), 1, MOST_TASKS))
        splits = {"practice": "dev"}
        splits |= {f"task-{n + 1}": "public" if n < count else "private" for n in range(2 * count)}
        tasks = []
        for name, rows in dataset.tasks(splits, writer.rng).items():
            parts = rows.split(SHARES, writer.rng, "test")
            few = {key: part.take(np.arange(min(len(part), most))) for key, part in parts.items()}
            parts = writer.encoded(few, "test")
            task: dict[str, Any] = {"name": name, "split": splits[name], "classes": list(dataset.classes)}
            task["test"] = writer.add_dataset(f"{name}/test", parts["test"], "shown")
            task["train"] = writer.add_dataset(f"{name}/train", parts["train"])
            tasks.append(task | {"predictions": f"data/{name}/predictions.npy", "slices": f"data/{name}/slices.csv"})
        return {"title": "Slices", "benchmark": "slicing", "model": "logistic_regression", "tasks": tasks}
