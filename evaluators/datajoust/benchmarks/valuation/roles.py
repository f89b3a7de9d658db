"""What valuation adds to the contract: noise, containers and pictures."""

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.debugging.roles import NOISE
from datajoust.benchmarks.debugging.spec import DebuggingTask
from datajoust.benchmarks.valuation.spec import ANSWER_FORMAT, SUFFIX, ValuationSpec
from datajoust.scoring.roles import ContainerForm, Overlap, Picked, Picker, TaskInput
from datajoust.scoring.track import Track

STARTER = """
def answer(task, rng):
    return [["id", "value"], *([row["id"], rng.random()] for row in read_rows("train"))]
"""


def task_input(track: Track[ValuationSpec], task: DebuggingTask) -> TaskInput:
    """The budget is the number of training rows, all of which need a value."""
    budget = len(track.rows(task.train)) if track.files.has(task.train.rows) else 0
    rows, settings = {"train": task.train, "validation": task.validation}, {"steps": track.spec.steps}
    return TaskInput(budget, task.classes, task.name + SUFFIX, rows, settings=settings)


def _ranked(values: Floats) -> Ints:
    return np.argsort(values, kind="stable")


ROLES = (
    ContainerForm(task_input, lambda spec: ANSWER_FORMAT, STARTER),
    NOISE,
    Overlap("The quarter of the rows valued lowest", lambda values: map(int, _ranked(values)[: -(-len(values) // 4)])),
    Picker("train", "Rows from the lowest value up", lambda spec, values: Picked(_ranked(values), is_ranking=True)),
)
