"""Subgroups, as a wrapper around any score of test rows: each one's own, and the worst or the mean of them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import hypot
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from datajoust.arrays import Ints
from datajoust.core.errors import InvalidChallenge, quoted
from datajoust.data.rows import TEST_SETS, RowSet
from datajoust.data.subgroups import FEWEST_ROWS, pooled, subgroup_rows
from datajoust.data.tables.delimited import find_heading
from datajoust.folder.spec import SubgroupSpec, TrackSpec
from datajoust.folder.validation import Finding
from datajoust.resampling.certainty import interval
from datajoust.resampling.draws import COUNT, Draws
from datajoust.resampling.subgroups import bias_of_lowest, draws_within
from datajoust.results import Measure, TaskResult, mean_resamples
from datajoust.results.subgroups import DETAIL, Subgroup, subgroup_table
from datajoust.scoring.benchmark import Description

if TYPE_CHECKING:
    from datajoust.scoring.track import Track

Part = tuple[Ints | slice, Draws | None]  # some of the test rows and, where the track is resampling, their draws
_TITLES = {"worst-subgroup": "of the worst subgroup", "subgroup-mean": "averaged over subgroups"}


def described(spec: TrackSpec, description: Description) -> Description:
    """Where subgroups make the score, that goes before the benchmark's own measures."""
    if not isinstance(spec, SubgroupSpec) or not spec.subgroups:
        return description
    description = replace(description, facts={**description.facts, "Subgroups": f"By {spec.subgroups}"})
    if spec.rank_by == "all-rows":
        return description
    own = description.measures[0]
    name, title = f"{spec.rank_by.replace('-', '_')}_{own.name}", f"{own.title} {_TITLES[spec.rank_by]}"
    return replace(description, measures=[replace(own, name=name, title=title), *description.measures])


class Subgroups:
    """Of one set of test rows. There are none unless the track names a column."""

    def __init__(self, track: "Track[Any]", task: Any, test: RowSet) -> None:
        self._track, self._draws = track, track.draws(test)
        self.rows = track.remembered(("subgroups", task.name, test.names), lambda: _read(track.spec, task, test))
        self.whole: Part = (slice(None), self._draws)
        self.parts: list[Part] = track.remembered(
            ("subgroup parts", task.name, test.names, bool(draws := self._draws)),
            lambda: [(rows, draws and draws_within(draws, test.groups, rows)) for rows in self.rows.values()],
        )

    def added_to(self, result: TaskResult, parts: Sequence[TaskResult], *, sealed: bool = False) -> TaskResult:
        """From the result on all the test rows, and the same on each of `parts`."""
        if not parts:
            return result
        measure, rank_by, shown = self._track.measure, self._track.spec.rank_by, {}
        for (name, rows), part in zip(self.rows.items(), parts, strict=True):
            ends = interval(part.resamples, part.score, measure) if part.resamples else None
            shown[name] = Subgroup(score=part.score, rows=len(rows), interval=ends)
        table = subgroup_table(shown, measure.format).model_copy(update={"sealed": sealed})
        changes: dict[str, Any] = {"subgroups": shown, "details": result.details | {DETAIL: table}}
        if rank_by != "all-rows":
            changes |= worst_of(parts, measure, self._draws) if rank_by == "worst-subgroup" else mean_of(parts)
            changes["metrics"] = {measure.name: changes["score"], **result.metrics}
        return result.model_copy(update=changes)


def _read(spec: TrackSpec, task: Any, test: RowSet) -> dict[str, Ints]:
    if not isinstance(spec, SubgroupSpec) or not spec.subgroups:
        return {}
    objective = spec.objective_of(task)
    found = subgroup_rows(test.column(spec.subgroups), FEWEST_ROWS if objective.has_labels else 1)
    metric = objective.metrics.get(spec.metric) if hasattr(spec, "metric") else None
    if not (metric and (metric.binary_only or metric.needs_two_labels)):
        return found
    # Whole subgroups are joined, so no difference from another track's figures is of fewer rows.
    labels = objective.labels(test)
    return pooled(found, lambda rows: bool((labels[rows] != labels[rows[0]]).any()))


def mean_of(parts: Sequence[TaskResult]) -> dict[str, Any]:
    """Each subgroup counts alike, as each task of a track does."""
    unseen = max((part.unseen for part in parts), key=lambda values: hypot(*values))
    score = fmean(part.score for part in parts)
    return {"score": score, "resamples": mean_resamples(parts), "unseen": [one / len(parts) for one in unseen]}


def worst_of(parts: Sequence[TaskResult], measure: Measure, draws: Draws | None) -> dict[str, Any]:
    sign = 1 if measure.higher_is_better else -1
    scores = sign * np.array([part.score for part in parts])
    worst = {"score": parts[scores.argmin()].score}
    if not draws:
        return worst
    resamples = sign * np.array([part.resamples for part in parts])
    # The bias is anything up to that most, so half the resamples make up for it. They are another half for another
    # answer, whose bias may well differ.
    sides = draws.noise(np.rint(scores * 1e6).astype(int)).permutation(COUNT) % 2
    bias = sign * sides * bias_of_lowest(scores, resamples)
    return worst | {"resamples": (sign * resamples.min(axis=0) + bias).tolist(), "bias": bias.tolist(), "unseen": []}


def check_subgroups(track: "Track[Any]") -> Iterator[Finding]:
    if not isinstance(spec := track.spec, SubgroupSpec) or not spec.subgroups:
        return
    for position, task in enumerate(spec.tasks):
        for location, rows in track.row_sets(task).items():
            with suppress(InvalidChallenge):  # A table that cannot be read has been reported.
                if location[0] in TEST_SETS and find_heading(rows.columns.column_names, [spec.subgroups]) is None:
                    message = f"{rows.names.rows} has no column {quoted(spec.subgroups)}, which `subgroups` names"
                    yield Finding(("tasks", position, *location, "rows"), "header", message)
