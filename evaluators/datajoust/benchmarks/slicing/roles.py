"""What slicing adds to the contract: planted slices, containers, and the rows that an answer puts first."""

import numpy as np

from datajoust.benchmarks.slicing.planting import planted_files
from datajoust.benchmarks.slicing.reading import first_rows
from datajoust.benchmarks.slicing.spec import ANSWER_FORMAT, MOST_RANKINGS, SUFFIX, TOP, SlicingSpec, SlicingTask
from datajoust.scoring.roles import ContainerForm, Derivation, Overlap, Picked, Picker, TaskInput
from datajoust.scoring.track import Track

STARTER = """
def answer(task, rng):
    ids = [row["id"] for row in read_rows("test")]
    return [["id", "ranking"], *([one, number] for number in range(task["budget"]) for one in rng.sample(ids, 10))]
"""


def task_input(track: Track[SlicingSpec], task: SlicingTask) -> TaskInput:
    """The budget is the number of rankings."""
    files = {"predictions.npy": task.predictions}
    return TaskInput(MOST_RANKINGS, task.classes, task.name + SUFFIX, {"test": task.test}, files)


ROLES = (
    ContainerForm(task_input, lambda spec: ANSWER_FORMAT, STARTER),
    Derivation(planted_files),
    Overlap("Rows at the top of a ranking", lambda rankings: np.unique(first_rows(rankings)).tolist()),
    Picker("test", f"The first {TOP} rows of each ranking", lambda spec, rankings: Picked(first_rows(rankings))),
)
