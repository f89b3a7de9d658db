"""What debugging adds to the contract: noise, containers, pictures, and a consensus on which labels are wrong."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.debugging.spec import ANSWER_FORMAT, SUFFIX, DebuggingSpec, DebuggingTask
from datajoust.data.rows import encode_rows
from datajoust.scoring.roles import ContainerForm, Derivation, Merged, Merger, Overlap, Picked, Picker, TaskInput
from datajoust.scoring.track import Track

STARTER = """
def answer(task, rng):
    order = list(range(len(read_rows("train"))))
    rng.shuffle(order)
    return [[row] for row in order]
"""


def task_input(track: Track[DebuggingSpec], task: DebuggingTask) -> TaskInput:
    """The budget is the number of training rows, all of which must be ordered."""
    budget = len(track.rows(task.train)) if track.files.has(task.train.rows) else 0
    rows = {"train": task.train, "validation": task.validation}
    return TaskInput(budget, task.classes, task.name + SUFFIX, rows, settings={"target": track.spec.target})


HOLDS = (
    "It holds every training row, with the labels that these teams most agree are wrong first: "
    "in the order of each row's median place in their lists, and then of its mean place. "
    "The labels are those that participants were given. None is corrected, and the true labels are left out."
)
COLUMNS = {
    "place": "The row's place in the consensus. The label at place 1 is the first to inspect.",
    "row": "The row's number among the training rows, from 0.",
    "id": "The row's id.",
    "label": "The label that participants were given, which may be wrong.",
    "median_place": "The median of the places that the teams gave the row.",
    "votes": "How many of the teams had the row in the first tenth of their list.",
}


def merge_orders(track: Track[DebuggingSpec], task: DebuggingTask, orders: Sequence[Ints]) -> Merged:
    train, places = track.rows(task.train), np.array([np.argsort(order) + 1 for order in orders])
    median, objective = np.median(places, axis=0), track.spec.objective_of(task)
    order = np.lexsort((places[0], places.sum(axis=0), median))
    columns = {
        "place": np.arange(1, len(order) + 1),
        "row": order,
        "id": train.ids(order),
        "label": objective.texts(objective.labels(train)[order]),
        "median_place": median[order],
        "votes": (places <= ceil(len(order) / 10)).sum(axis=0)[order],
    }
    return Merged(order, columns)


def _training_files(spec: DebuggingSpec) -> list[str]:
    return [name for task in spec.tasks_of("public", "private") for name in (task.train.rows, task.train.vectors)]


def _noisy_labels(track: Track[DebuggingSpec], rng: np.random.Generator) -> Iterator[tuple[str, bytes]]:
    for task in track.spec.tasks:
        # Made once: two noisy copies of one truth would give each other away.
        if task.noise and not track.files.has(task.train.rows):
            truth, objective = track.rows(task.true_rows), track.spec.objective_of(task)
            names = objective.texts(task.noise.apply(objective, objective.labels(truth), truth.vectors, rng))
            yield task.train.rows, encode_rows(task.train.rows, truth.table["id"].to_pylist(), names)


NOISE = Derivation(_noisy_labels)
ROLES = (
    ContainerForm(task_input, lambda spec: ANSWER_FORMAT, STARTER),
    NOISE,
    Merger(merge_orders, HOLDS, COLUMNS, _training_files),
    Overlap("Rows in the first quarter of the order", lambda order: map(int, order[: -(-len(order) // 4)])),
    Picker("train", "Rows to inspect, in order", lambda spec, order: Picked(order, is_ranking=True)),
)
