"""What selection adds to the contract: containers, pictures, and a consensus of the rows selected most often."""

from collections.abc import Sequence
from statistics import median_high

import numpy as np

from datajoust.arrays import differ, label_codes, turns_within
from datajoust.benchmarks.selection.spec import SelectionSpec, SelectionTask, Subset
from datajoust.benchmarks.selection.texts import answer_format
from datajoust.scoring.roles import ContainerForm, Merged, Merger, Overlap, Picked, Picker, TaskInput
from datajoust.scoring.track import Track

STARTER = """
def answer(task, rng):
    pool = read_rows("pool")
    if task.get("cap_unit") == "bytes":
        offsets = memoryview((INPUT / "pool-offsets.npy").read_bytes()[-8 * (len(pool) + 1) :]).cast("q")
        chosen, room = [["id"]], task["budget"]
        for row in rng.sample(range(len(pool)), len(pool)):
            if (size := offsets[row + 1] - offsets[row]) <= room:
                chosen.append([pool[row]["id"]])
                room -= size
        return chosen
    rng.shuffle(pool)
    if task["labels"] == "supplied":
        labels, chosen = task["classes"] or [0, 1], pool[: task["budget"]]
        return [["id", "label"], *([row["id"], labels[n % len(labels)]] for n, row in enumerate(chosen))]
    by_label = {}
    for row in pool:
        by_label.setdefault(row.get("label"), []).append(row)
    in_turns = sorted((turn, row["id"]) for rows in by_label.values() for turn, row in enumerate(rows))
    return [["id"], *([one] for _, one in in_turns[: task["budget"]])]
"""


def task_input(track: Track[SelectionSpec], task: SelectionTask) -> TaskInput:
    spec, rows = track.spec, {"pool": task.pool, "dev": task.dev}
    settings = {"labels": spec.labels} | ({"cap_unit": "bytes"} if spec.cap_unit == "bytes" else {})
    return TaskInput(spec.cap, task.classes, task.name + spec.suffix, rows, settings=settings)


HOLDS = (
    "It holds the pool rows that these teams selected most often, as much as the median team selected. "
    "Between rows with equal votes, a better team's choice comes first. "
    "Where teams supply the labels, a row has the label that most of them gave it, or the median of their numbers. "
    "That may be wrong."
)
COLUMNS = {
    "row": "The row's number in the pool, from 0.",
    "id": "The row's id in the pool.",
    "label": "The pool's label or, where teams supply the labels, the one that they agree on.",
    "votes": "How many of the teams selected the row.",
    "label_votes": "How many of those had it under this label.",
}


def merge_subsets(track: Track[SelectionSpec], task: SelectionTask, subsets: Sequence[Subset]) -> Merged:
    objective = track.spec.objective_of(task)
    cast, given = np.concatenate([one.rows for one in subsets]), np.concatenate([one.labels for one in subsets])
    teams = np.repeat(np.arange(len(subsets)), [len(one.rows) for one in subsets])
    rows, first, places, votes = np.unique(cast, return_index=True, return_inverse=True, return_counts=True)
    labels = objective.pooled(cast, given)
    label_votes = np.bincount(places[~differ(given, labels[places])], minlength=len(rows))
    strata = objective.strata(labels)
    # Classes take turns within a tie, so that a cut through it does not follow the order of the pool.
    turns = turns_within((votes * len(subsets) + teams[first]) * (strata.max() + 1) + strata)
    order = np.lexsort((turns, teams[first], -votes))
    costs = track.spec.costs(track.rows(task.pool))
    size = median_high(int(costs[one.rows].sum()) for one in subsets)
    chosen = order[: max(1, costs[rows[order]].cumsum().searchsorted(size, "right"))].copy()
    others = order[differ(labels[order], labels[chosen[0]])]
    if len(others) and objective.why_monotonous(labels[chosen]):
        chosen[-1] = others[0]
    columns = {
        "row": rows[chosen],
        "id": track.rows(task.pool).ids(rows[chosen]),
        "label": objective.texts(labels[chosen]),
        "votes": votes[chosen],
        "label_votes": label_votes[chosen],
    }
    if not objective.has_labels:
        del columns["label"], columns["label_votes"]
    return Merged(Subset(rows[chosen], labels[chosen]), columns)


def picked(spec: SelectionSpec, subset: Subset) -> Picked:
    """In an order in which the first few rows show every class."""
    if not spec.objective_type.has_one_class_a_row:
        return Picked(subset.rows)
    order = np.lexsort((subset.labels, turns_within(subset.labels)))
    return Picked(subset.rows[order], subset.labels[order] if spec.labels == "supplied" else None)


def _choices(subset: Subset) -> list[int]:
    return list((subset.rows.astype("int64") << 16 | label_codes(subset.labels) & 0xFFFF).tolist())


FORM = ContainerForm(task_input, answer_format, STARTER)
MERGER = Merger(merge_subsets, HOLDS, COLUMNS)
OVERLAP = Overlap("Rows selected", _choices)
PICKER = Picker("pool", "Rows selected", picked)
