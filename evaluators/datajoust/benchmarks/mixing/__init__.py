"""Mixing: give each source of the pool a weight, by which a training set of a fixed size is drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from datajoust.arrays import Floats
from datajoust.benchmarks.mixing import baselines
from datajoust.benchmarks.mixing.reading import read_mixture
from datajoust.benchmarks.mixing.recipe import FOR_DOCUMENTS, MixingRecipe
from datajoust.benchmarks.mixing.roles import ROLES, answer_format
from datajoust.benchmarks.mixing.scoring import score_mixture, sources_of
from datajoust.benchmarks.mixing.spec import SUFFIX, MixingSpec
from datajoust.benchmarks.mixing.visible import VisibleSources, write_mixture
from datajoust.benchmarks.selection import PoolBenchmark, describe_pool, tasks_in, texts
from datajoust.core.errors import InvalidChallenge, listed
from datajoust.data.submission import Submission
from datajoust.folder.row_checks import findings_of
from datajoust.folder.validation import Finding
from datajoust.results import Split
from datajoust.scoring.benchmark import Baselines, Description, Reading, Scores, read_tasks
from datajoust.scoring.track import Track

_STARTER = """\
def answer(task):
    given = task.visible  # .names, .sizes, and each pool row's source in .sources
    return dict(zip(given.names, np.sqrt(given.sizes)))  # between equal weights and the pool's own"""


class Mixing(PoolBenchmark[MixingSpec, Floats]):
    title = "Mixing"
    track_spec = MixingSpec
    roles = (MixingRecipe(), FOR_DOCUMENTS, *ROLES)

    def describe(self, spec: MixingSpec) -> Description:
        found = describe_pool(spec, f"{texts.files_to_send(spec)}. {answer_format(spec)}")
        titles = ["Sources"] if len(spec.tasks) == 1 else [f"Sources of {task.name}" for task in spec.tasks]
        sources = {title: listed(task.sources, 1000) for title, task in zip(titles, spec.tasks, strict=True)}
        return replace(found, facts={**found.facts, **sources})

    def check(self, track: Track[Any]) -> Iterator[Finding]:
        yield from (findings := list(super().check(track)))
        for position, task in enumerate([] if findings else track.spec.tasks):
            try:
                sources_of(track, task)
            except InvalidChallenge as error:
                yield from findings_of(error, "tasks", position, "sources")

    def read(self, track: Track[MixingSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Floats]:
        return read_tasks(track.spec, submission, splits, SUFFIX, lambda task, *file: read_mixture(task.sources, *file))

    def score(
        self, track: Track[MixingSpec], answers: dict[str, Floats], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        tasks = track.spec.tasks_of(*splits)
        scored = {task.name: score_mixture(track, task, answers[task.name], splits) for task in tasks}
        return {split: Scores(tasks_in(split, scored)) for split in splits}

    def baselines(self, spec: MixingSpec) -> Baselines:
        return Baselines(baselines.suited_to(spec), VisibleSources.of, write_mixture, _STARTER)


benchmark = Mixing()
