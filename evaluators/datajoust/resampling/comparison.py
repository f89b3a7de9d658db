"""Two results of one track version, compared on the same resamples, and the tables that show the comparison."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from datajoust.resampling.certainty import ENDS, rounding, settled
from datajoust.results import Measure, Resampled, Result, Split, TaskResult
from datajoust.results.details import Column, Table

CLASS_F1 = Measure(name="f1", title="F1", decimals=3)
_HEADINGS = {"first": "First", "second": "Second", "difference": "Difference", "interval": "95% interval"}
_Figure = Result | TaskResult | Resampled


class Difference(BaseModel):
    first: float
    second: float
    difference: float  # the second less the first
    interval: tuple[float, float] | None  # 95%; None without resamples, and where either missed its target
    better: Literal["first", "second"] | None  # None where luck could explain the difference


class Overlap(BaseModel):
    """How many picks."""

    both: int
    only_first: int
    only_second: int

    @property
    def share(self) -> float:
        return self.both / (self.both + self.only_first + self.only_second)


class TaskComparison(BaseModel):
    score: Difference
    classes: dict[str, Difference]  # of F1
    overlap: Overlap | None


class Comparison(BaseModel):
    metric: str
    split: Split
    score: Difference
    tasks: dict[str, TaskComparison]


def compare(first: Result, second: Result, measure: Measure) -> Comparison:
    """The results are from `Track.resampling()`."""
    if (first.track_version, first.split) != (second.track_version, second.split):
        raise ValueError("Only results on one split of one track version can be compared.")
    shared = (name for name in first.tasks if name in second.tasks)
    tasks = {name: _of_task(first.tasks[name], second.tasks[name], measure) for name in shared}
    score = _difference(first, second, measure)
    return Comparison(metric=first.metric, split=first.split, score=score, tasks=tasks)


def _of_task(first: TaskResult, second: TaskResult, measure: Measure) -> TaskComparison:
    shared = (name for name in first.classes if name in second.classes)
    return TaskComparison(
        score=_difference(first, second, measure),
        classes={name: _difference(first.classes[name], second.classes[name], CLASS_F1) for name in shared},
        overlap=_overlap(first.choices, second.choices),
    )


def _difference(first: _Figure, second: _Figure, measure: Measure) -> Difference:
    difference = second.score - first.score
    figures = {"first": first.score, "second": second.score, "difference": difference}
    if not (first.resamples and second.resamples):
        return Difference(**figures, interval=None, better=None)
    ends = np.quantile(np.subtract(*(settled(one.resamples, one.score, measure) for one in (second, first))), ENDS)
    low, high = min(ends[0], difference), max(ends[1], difference)
    interval = None if measure.is_missed(first.score) or measure.is_missed(second.score) else (low, high)
    if low <= (least := rounding(first.score, measure)) and high >= -least:
        return Difference(**figures, interval=interval, better=None)
    is_second = (low > 0) == measure.higher_is_better
    return Difference(**figures, interval=interval, better="second" if is_second else "first")


def _overlap(first: Sequence[int] | None, second: Sequence[int] | None) -> Overlap | None:
    if first is None or second is None or not (first or second):
        return None
    one, other = set(first), set(second)
    return Overlap(both=len(one & other), only_first=len(one - other), only_second=len(other - one))


def verdict(score: Difference, measure: Measure) -> str:
    texts = _texts(score, measure)
    if measure.is_missed(score.first) and measure.is_missed(score.second):
        return "Neither reaches the target."
    if measure.is_missed(score.first) or measure.is_missed(score.second):
        only = f"only the {'second' if measure.is_missed(score.first) else 'first'} reaches the target"
        return f"The {score.better} is better: {only}." if score.better else f"It may be luck that {only}."
    if score.interval is None:
        return f"The difference is {texts['difference']}. These scores have no resamples, so it has no interval."
    lead = f"The {score.better} is better" if score.better else "The test rows cannot tell them apart"
    return f"{lead}: the difference is {texts['difference']}, with a 95% interval of {texts['interval']}."


def _texts(one: Difference, measure: Measure) -> dict[str, str]:
    def signed(value: float) -> str:
        decimals = measure.decimals_for(max(one.first, one.second))
        return f"{round(value, decimals) or 0:+,.{decimals}f}"

    has_miss = measure.is_missed(one.first) or measure.is_missed(one.second)
    return {
        "first": measure.format(one.first),
        "second": measure.format(one.second),
        "difference": measure.format(None) if has_miss else signed(one.difference),
        "interval": " to\N{NO-BREAK SPACE}".join(map(signed, one.interval or ())),
        "better": one.better or ("unclear" if one.interval or has_miss else ""),
    }


def _table_of(title: str, heading: str, rows: dict[str, Difference], measure: Measure) -> Table:
    figures = [Column(name=name, title=text, is_figure=True) for name, text in _HEADINGS.items()]
    return Table(
        title=title,
        columns=[Column(name="name", title=heading), *figures, Column(name="better", title="Better")],
        rows=[{"name": name, **_texts(one, measure)} for name, one in rows.items()],
    )


def tables(comparison: Comparison, measure: Measure, picks_title: str) -> list[Table]:
    tasks, found = comparison.tasks, []
    if len(tasks) > 1 and not all(map(measure.is_missed, (comparison.score.first, comparison.score.second))):
        scores = {name: task.score for name, task in tasks.items()}
        found.append(_table_of(f"{measure.title} by task", "Task", scores, measure))
    found += [
        _table_of(f"F1 by class{f': {name}' if len(tasks) > 1 else ''}", "Class", task.classes, CLASS_F1)
        for name, task in tasks.items()
        if task.classes
    ]
    if overlaps := {name: task.overlap for name, task in tasks.items() if task.overlap}:
        counts = {"both": "In both", "only_first": "Only the first", "only_second": "Only the second"}
        columns = [Column(name="task", title="Task")]
        columns += [Column(name=name, title=title, decimals=0) for name, title in counts.items()]
        columns.append(Column(name="share", title="Overlap", is_figure=True))
        rows = [{"task": name, **one.model_dump(), "share": f"{one.share:.0%}"} for name, one in overlaps.items()]
        found.append(Table(title=picks_title, columns=columns, rows=rows))
    return found
