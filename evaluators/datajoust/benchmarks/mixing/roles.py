"""What mixing adds to the contract: containers, and a consensus that is the mean of the mixtures."""

from collections.abc import Sequence

import numpy as np

from datajoust.arrays import Floats
from datajoust.benchmarks.mixing.scoring import sources_of
from datajoust.benchmarks.mixing.spec import SUFFIX, MixingSpec, MixingTask
from datajoust.scoring.roles import ContainerForm, Merged, Merger, TaskInput
from datajoust.scoring.track import Track

STARTER = """
def answer(task, rng):
    sources = [row["source"] for row in read_rows("pool")]
    return [["source", "weight"], *([name, sources.count(name) ** 0.5] for name in task["sources"])]
"""
HOLDS = "It holds the mean of these teams' mixtures."
COLUMNS = {"source": "The source's name.", "weight": "The mean share that the teams gave it."}


def answer_format(spec: MixingSpec) -> str:
    return (
        "A file has the columns `source` and `weight`, and **a line for every source**. "
        f"A weight is 0 or more, and only their ratios count. We draw {spec.cap_text} in those shares. "
        "A source that runs out is repeated."
    )


def task_input(track: Track[MixingSpec], task: MixingTask) -> TaskInput:
    def source_names(inputs: Track[MixingSpec]) -> list[str]:
        """Spelled as in `sources`, whatever the pool's table has."""
        return [task.sources[number] for number in sources_of(inputs, task)]

    spec, rows = track.spec, {"pool": task.pool, "dev": task.dev}
    settings, columns = {"sources": task.sources, "cap_unit": spec.cap_unit}, {"pool": {"source": source_names}}
    return TaskInput(spec.cap, task.classes, task.name + SUFFIX, rows, settings=settings, columns=columns)


def merge_mixtures(track: Track[MixingSpec], task: MixingTask, mixtures: Sequence[Floats]) -> Merged:
    return Merged(mean := np.mean(mixtures, axis=0), {"source": task.sources, "weight": mean})


ROLES = (ContainerForm(task_input, answer_format, STARTER), Merger(merge_mixtures, HOLDS, COLUMNS))
