"""From labelled vectors to a debugging challenge."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.debugging.scoring import score_task, wrong_rows
from datajoust.benchmarks.whole_tasks import TASK_SPLITS, task_parts
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.noise import DEFAULT_RATE, Noise
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Assessor, Recipe
from datajoust.prepare.writer import FolderWriter
from datajoust.results import TaskResult
from datajoust.scoring.track import Track

# Each wrong label costs one fit, so a larger training set would only slow the scores down.
MAX_TRAINING_ROWS = 300

OVERVIEW = """\
Some of the training labels are wrong, and checking a label costs time. Put the rows in the order in which you would
check them. We repair them in that order and retrain the fixed model after each.

Your score is the fraction of rows that we go through before the model is nearly as good as with every label
true. **Lower is better.**

The practice task comes with its truth and its test set, so you can try ideas without submitting. The other tasks
keep both hidden.
"""

DATA_PAGE = """\
Each task has a CSV file of ids and labels, and a NumPy file with one vector for each row, for these sets:

- `train`: the rows to order. Some labels are wrong. The first row under the header is row 0.
- `validation`: a few rows whose labels are right.
- `truth` and `test`: for the practice task only.
"""


class DebuggingAssessor(Assessor):
    constant_title = "The rows in the order given"
    ceiling_title = "The best of these, passing over right labels"

    def __init__(self, track: Track[Any], labels: Mapping[str, str]) -> None:
        super().__init__(track, labels)
        self._is_wrong = wrong_rows(track, self.task)
        self._tried: list[tuple[int, Ints]] = []  # how many repairs an order needed, and that order

    def of_answer(self, answer: Ints) -> TaskResult:
        result = score_task(self.track, self.task, answer)
        inspected = answer[: round(result.score * len(answer))]
        self._tried.append((self._is_wrong[inspected].sum(), answer))
        return result

    def constant(self) -> TaskResult:
        return self.of_answer(np.arange(len(self._is_wrong)))

    def ceiling(self) -> TaskResult:
        """Of the orders tried so far. Which wrong label comes first matters too, so any order would not do."""
        _, best = min(self._tried, key=lambda pair: pair[0])
        return self.of_answer(best[np.argsort(~self._is_wrong[best], kind="stable")])


class DebuggingRecipe(Recipe):
    goal = "Some labels are wrong. Say which to check first."
    overview = OVERVIEW
    data_page = DATA_PAGE
    rows_per_class = len(TASK_SPLITS) * 4
    shuffles = True
    assessor = DebuggingAssessor
    example_summary = "Some labels of handwritten digits are wrong. Say which to check first."

    def write_track(self, writer: FolderWriter, dataset: Dataset, options: Options) -> dict[str, Any]:
        track = {"title": "Repair order", "benchmark": "debugging", "model": "logistic_regression", "target": 0.95}
        return track | {"tasks": write_noisy_tasks(writer, dataset, options, MAX_TRAINING_ROWS)}


def write_noisy_tasks(writer: FolderWriter, dataset: Dataset, options: Options, training_rows: int) -> list[Any]:
    """Three tasks that share no row."""
    tasks, noise = [], options.noise or Noise(rate=DEFAULT_RATE)
    for name, rows in dataset.tasks(TASK_SPLITS, writer.rng).items():
        parts = task_parts(writer, rows, training_rows, validation=0.3)
        train = parts["train"]
        task: dict[str, Any] = {"name": name, "split": TASK_SPLITS[name], "classes": list(dataset.classes)}
        vectors = writer.add_vectors(f"data/{name}/train.npy", train.vectors)
        task["train"] = {"rows": f"data/{name}/train.csv", "vectors": vectors}
        task["train"] |= writer.add_media(f"{name}/train", train)
        task["truth"] = writer.add_table(f"data/{name}/truth.csv", train.ids, train.label_names)
        task["noise"] = noise.model_dump(exclude_none=True)
        writer.place(train.ids, f"{name}/train")
        task["validation"] = writer.add_dataset(f"{name}/validation", parts["validation"], "shown")
        is_practice = task["split"] == "dev"
        task["test"] = writer.add_dataset(f"{name}/test", parts["test"], None if is_practice else "scored")
        tasks.append(task)
    return tasks
