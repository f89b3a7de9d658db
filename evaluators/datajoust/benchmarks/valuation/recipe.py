"""From labelled vectors to a valuation challenge."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.debugging.recipe import write_noisy_tasks
from datajoust.benchmarks.debugging.scoring import wrong_rows
from datajoust.benchmarks.valuation.scoring import score_task
from datajoust.benchmarks.whole_tasks import TASK_SPLITS
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Assessor, Recipe
from datajoust.prepare.writer import FolderWriter
from datajoust.results import TaskResult
from datajoust.scoring.track import Track

TRAINING_ROWS = 1000  # for each task, unless the organizer gives a cap
# Every score takes ten fits. Further iterations mostly learn the wrong labels by heart.
FIXED_MODEL = {"name": "logistic_regression", "parameters": {"max_iter": 30}}

OVERVIEW = """\
What is each training row worth? Some teach the fixed model a lot, some repeat others, and some have a wrong label.
Give each row a value. We remove the rows from the lowest value up, 5% at a time, and retrain the model after each step.

Your score is the mean of its test scores over those steps.

The practice task comes with its truth and its test set, so you can try ideas without submitting. The other tasks
keep both hidden.
"""

DATA_PAGE = """\
Each task has a CSV file of ids and labels, and a NumPy file with one vector for each row, for these sets:

- `train`: the rows to value. Some labels were made wrong for this challenge.
- `validation`: a few rows whose labels are right.
- `truth` and `test`: for the practice task only.
"""


class ValuationAssessor(Assessor):
    constant_title = "The same value for every row"
    ceiling_title = "The best of these, with the bad rows lowest"

    def __init__(self, track: Track[Any], labels: Mapping[str, str]) -> None:
        super().__init__(track, labels)
        self._tried: list[tuple[float, Floats]] = []  # a score, signed so that higher is better, and its values

    def of_answer(self, answer: Floats) -> TaskResult:
        result = score_task(self.track, self.task, answer)
        self._tried.append((result.score if self.track.measure.higher_is_better else -result.score, answer))
        return result

    def constant(self) -> TaskResult:
        return self.of_answer(np.zeros(len(self.track.rows(self.task.train))))

    def ceiling(self) -> TaskResult:
        _, best = max(self._tried, key=lambda pair: pair[0])
        return self.of_answer(best - (np.ptp(best) + 1) * wrong_rows(self.track, self.task))


class ValuationRecipe(Recipe):
    goal = "Say what each training row is worth to a fixed model."
    overview = OVERVIEW
    data_page = DATA_PAGE
    rows_per_class = len(TASK_SPLITS) * 4
    takes_cap = shuffles = True
    assessor = ValuationAssessor
    example_summary = "Say what each handwritten digit is worth to a fixed model. Some have the wrong label."

    def write_track(self, writer: FolderWriter, dataset: Dataset, options: Options) -> dict[str, Any]:
        track = {"title": "Row values", "benchmark": "valuation", "model": FIXED_MODEL, "steps": 10}
        return track | {"tasks": write_noisy_tasks(writer, dataset, options, options.cap or TRAINING_ROWS)}
