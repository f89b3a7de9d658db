"""Data only: the trainer is fixed, and a team chooses its rows and their order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from datajoust.benchmarks.selection import SubsetBenchmark, tasks_in, texts
from datajoust.benchmarks.selection.roles import FORM, OVERLAP, PICKER
from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask, write_selection
from datajoust.benchmarks.time_to_accuracy.data_only import example
from datajoust.benchmarks.time_to_accuracy.data_only.baselines.herding import herding
from datajoust.benchmarks.time_to_accuracy.data_only.baselines.random import random
from datajoust.benchmarks.time_to_accuracy.data_only.scoring import NOT_INCREMENTAL, score_task
from datajoust.benchmarks.time_to_accuracy.data_only.spec import MOST_CHECKS, DataOnlySpec
from datajoust.benchmarks.time_to_accuracy.figures import TITLE, Amount, Dollars, check_metric
from datajoust.core.errors import counted
from datajoust.folder.validation import Finding
from datajoust.metrics import METRICS
from datajoust.models import StepwiseModel
from datajoust.prepare.recipe import Example
from datajoust.results import Measure, Split, TaskResult
from datajoust.scoring.benchmark import Baselines, Description, Scores
from datajoust.scoring.roles import Picked
from datajoust.scoring.track import Track

_STARTER = """\
def answer(task):
    pool = task.pool  # .ids, .labels, .vectors, .to_frame()
    by_class = [rng.permutation(pool.ids[pool.labels == name]) for name in task.classes]
    in_turns = sorted((turn, one) for ids in by_class for turn, one in enumerate(ids))
    return [one for _, one in in_turns[: track.spec.cap]]"""


def _order_rule(spec: DataOnlySpec) -> str:
    return (
        f"**Their order counts:** the trainer takes them {spec.batch:,} at a time, and at the end of your list starts "
        f"it again. The score is the number of examples that it has consumed when it first reaches {spec.target:g}. "
        f"If {spec.max_examples:,} are not enough, the score is {spec.missed:,}."
    )


def _misses(spec: DataOnlySpec, tasks: dict[str, TaskResult]) -> list[str]:
    miss = f"did not reach the target within {counted(spec.max_examples, 'example')}, which counts as {spec.missed:,}."
    return [f"Task {name} {miss}" for name, task in tasks.items() if task.score == spec.missed]


class DataOnly(SubsetBenchmark[DataOnlySpec]):
    title = TITLE
    track_spec = DataOnlySpec
    roles = (
        Example(example.write_digits),
        OVERLAP,
        replace(PICKER, picked=lambda spec, subset: Picked(subset.rows, is_ranking=True)),
        replace(FORM, answer_format=lambda spec: f"{texts.answer_format(spec)} {_order_rule(spec)}"),
    )

    def describe(self, spec: DataOnlySpec) -> Description:
        # An interval is stretched, and must still end at "Not reached".
        limits: dict[str, Any] = {"missed": spec.missed, "bounds": (0, spec.missed)}
        return Description(
            measures=[
                Amount(name="examples", title="Examples to target", decimals=int(len(spec.tasks) > 1), **limits),
                Measure(name="quality", title=f"{METRICS.get(spec.metric).title} reached"),
                Amount(name="seconds", title="Training time", unit="s", decimals=2, is_timed=True),
                Dollars(name="cost_usd", title="Cost", is_timed=True),
            ],
            instructions=f"{texts.instructions(spec)} {_order_rule(spec)}",
            facts={
                "Target": f"{METRICS.get(spec.metric).title} of at least {spec.target:g}",
                **texts.facts(spec),
                "Training": f"Batches of {spec.batch:,}, for at most {counted(spec.max_examples, 'example')}",
                "Tested": f"After every {spec.batch * spec.check_every:,} examples",
            },
            requirements=METRICS.provider(spec.metric),
            gives_resamples=True,
        )

    def check(self, track: Track[Any]) -> Iterator[Finding]:
        yield from super().check(track)
        spec = track.spec
        if not isinstance(spec.model.build(), StepwiseModel):
            yield Finding(("model",), "model", NOT_INCREMENTAL)
        yield from check_metric(spec.metric)
        if spec.max_examples > MOST_CHECKS * spec.batch * spec.check_every:
            message = f"the model would be tested more than {MOST_CHECKS:,} times; raise `check_every` or `batch`"
            yield Finding(("max_examples",), "invalid-value", message)

    def score(
        self, track: Track[DataOnlySpec], answers: dict[str, Subset], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        tasks = track.spec.tasks_of(*splits)
        scored = {task.name: score_task(track, task, answers[task.name], splits) for task in tasks}
        by_split = {split: tasks_in(split, scored) for split in splits}
        return {split: Scores(results, notes=_misses(track.spec, results)) for split, results in by_split.items()}

    def baselines(self, spec: DataOnlySpec) -> Baselines:
        return Baselines({"random": random, "herding": herding}, VisibleTask.of, write_selection, _STARTER)
