"""A worker's word is input like any other. Nothing here tells whether a score is right, only whether it could be one.

What passes can be stored, ranked, compared and drawn.
"""

from collections.abc import Iterator
from math import fsum, isclose
from typing import Any

from pydantic import ValidationError

from datajoust.core.errors import MAX_PROBLEMS_SHOWN, Refused, listed, printable
from datajoust.data.text import storable
from datajoust.resampling.draws import COUNT
from datajoust.results import Measure, Result, TaskResult
from datajoust.results.details import Detail, Plot, Table
from datajoust.results.html.report import draw
from datajoust.sandbox.outputs import KEPT_AT_EACH_END
from datajoust.scoring.progress import CURVES, Training
from datajoust.scoring.track import Track
from datajoust.scoring.work import Progress, Report

MAX_BYTES = 64 * 2**20
MAX_VALUES = 6_000_000  # which bounds the memory that parsing takes
# Of one result without its resamples and picks: its values and characters, and the characters of its drawings.
# The confusion matrix of 1,000 classes alone has a million values.
MAX_SHOWN, MAX_DRAWN = 2_000_000, 20_000_000
_LONGEST_TEXT, _LONGEST_TITLE, _LONGEST_LOG = 5000, 300, 2 * KEPT_AT_EACH_END + 1000
_SMALLEST, _LARGEST = 1e-100, 1e18  # of a figure other than zero
_MOST_DECIMALS = 20


class InvalidReport(Refused):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The report is refused: {fault}.")


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise InvalidReport(fault)


def checked_report(content: bytes, track: Track[Any], sha256: str) -> Report:
    """From its JSON. It must be of that track version, and of the submission with that hash."""
    report = _parsed(content)
    _require(bool(report.results) == (report.ending == "scored"), "it must have results just if it is scored")
    _require(bool(report.problems) == (report.ending == "rejected"), "it must have problems just if it is rejected")
    _require(len(report.problems) <= MAX_PROBLEMS_SHOWN and 0 <= report.omitted < 2**31, "it has too many problems")
    _check_shown([vars(problem) for problem in report.problems])
    if report.results:
        known = set(track.files.by_split)
        ranked = known - {"dev"}
        _require(ranked <= report.results.keys() <= known, f"it must have the splits {listed(sorted(ranked))}")
    for split, result in report.results.items():
        _require((result.split, result.submission_sha256) == (split, sha256), "it is of another submission")
        check_result(result, track)
    return report


def _parsed(content: bytes) -> Report:
    values = content.count(b",") + 10 * (content.count(b"[") + content.count(b"{"))
    _require(values <= MAX_VALUES, f"it holds more than {MAX_VALUES:,} values")
    try:
        return Report.model_validate_json(content)
    except ValidationError as error:
        if error.error_count() > 1000:  # Listing them would take long.
            raise InvalidReport("it has the wrong form") from None
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InvalidReport(printable(f"{place}: {first['msg']}" if place else first["msg"], 400)) from None


def check_result(result: Result, track: Track[Any]) -> None:
    named = (result.track, result.track_version, result.metric)
    _require(named == (track.name, track.version, track.measure.name), "it is of another track version")
    tasks = {task.name for task in track.spec.tasks_of(result.split)}
    _require(result.tasks.keys() == tasks, f"its {result.split} split must have the tasks {listed(sorted(tasks))}")
    _check_figures(result, track)
    check_display(result, track.measure)


def check_display(result: Result, measure: Measure) -> None:
    """That a page can show it, and soon."""
    _check_shown(result.model_dump(mode="json"))
    drawn = 0
    for details in (result.details, *(task.all_details(measure) for task in result.tasks.values())):
        for key, detail in details.items():
            drawn += len(_drawing_of(key, detail))
            _require(drawn <= MAX_DRAWN, "it is too large to show")


def _check_figures(result: Result, track: Track[Any]) -> None:
    low, high = track.measure.bounds
    slack = 1e-6 * (1 + abs(result.score))  # for rounding
    _require(low - slack <= result.score <= high + slack, f"its score is not from {low:g} to {high:g}")
    _require(result.metric in result.metrics, "its metrics lack the score")
    _require(result.resamples or not (track.spec.ladder and result.split == "public"), "the Ladder needs resamples")
    _check_resamples(result.resamples)
    parts: list[Result | TaskResult] = [result, *result.tasks.values()]
    for part in parts:
        _require(result.metrics.keys() <= part.metrics.keys(), "a task lacks one of its metrics")
        spent = [part.metrics.get("seconds"), part.metrics.get("cost_usd"), *dict(part.usage or {}).values()]
        _require(all(amount is None or amount >= 0 for amount in spent), "a time or a cost is negative")
    for task in result.tasks.values():
        _check_resamples(task.resamples)
        _check_shown({name: one.score for name, one in task.classes.items()})
        _require(all(len(name) <= _LONGEST_TITLE for name in task.classes), "a class has too long a name")
        for one in task.classes.values():
            _require(len(one.resamples) == len(task.resamples), "a class has other resamples than its task")
            _check_resamples(one.resamples)
        picks = task.choices or [0]
        _require(min(picks) >= 0 and max(picks) < 2**63, "a pick is out of range")
        _check_shown(task.found)
        _require(all(credit >= 0 for credit in task.found.values()), "a credit is negative")
    if track.description.board.shared_credit:
        credited = fsum(result.found.values())
        _require(isclose(credited, result.score, abs_tol=slack), "its credits do not add up to its score")
    else:
        _require(not result.found, "its track shares no credit")


def _check_resamples(values: list[float]) -> None:
    _require(len(values) in (0, COUNT), f"a score must have {COUNT:,} resamples, or none")
    _require(not values or max(max(values), -min(values)) <= _LARGEST, "a resample is out of range")


def _leaves(value: Any) -> Iterator[Any]:
    """Of JSON, with its keys."""
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _leaves(part)
    yield value


def _check_shown(document: Any) -> None:
    room = MAX_SHOWN
    for value in _leaves(document):
        if isinstance(value, str):
            _require(len(value) <= _LONGEST_TEXT and "\0" not in value, "a text is too long, or holds a NUL")
        elif isinstance(value, int | float):
            _require(value == 0 or _SMALLEST <= abs(value) <= _LARGEST, "a figure is out of range")
        room -= len(value) + 1 if isinstance(value, str) else 1
        _require(room >= 0, "it is too large to show")


def _drawing_of(key: str, detail: Detail) -> str:
    """Whatever could make drawing it slow is ruled out first."""
    fault = f"the detail {printable(key)} cannot be drawn"
    plot = detail.as_plot() if detail.kind == "curve" else detail
    parts = plot.columns if isinstance(plot, Table) else [plot.x, plot.y] if isinstance(plot, Plot) else []
    _require(all(0 <= (part.decimals or 0) <= _MOST_DECIMALS for part in parts), fault)
    if isinstance(plot, Table):
        _require(len({column.name for column in plot.columns}) == len(plot.columns), fault)
    if isinstance(plot, Plot):
        titles = [plot.x.title, plot.y.title, *(series.title for series in plot.series)]
        _require(max(map(len, titles)) <= _LONGEST_TITLE, fault)
        _require(sum(len(series.points) for series in plot.series) <= 100_000, fault)
    try:
        return draw(detail)
    except (ArithmeticError, LookupError, OSError, StopIteration, TypeError, ValueError):
        raise InvalidReport(fault) from None


def check_progress(progress: Progress | Training, track: Track[Any]) -> None:
    if isinstance(progress, Training):
        is_within = progress.step <= progress.steps and all(fit.step <= fit.steps for fit in progress.fits)
        _require(is_within, "it is past its last step")
        _require(progress.steps or not progress.fits, "it has fits, but no steps")
        _require(sum(bool(fit.losses) for fit in progress.fits) <= CURVES, f"it has more than {CURVES} curves")
        _check_shown(progress.model_dump(mode="json"))
        return
    spec = track.spec
    _require(progress.task in {task.name for task in spec.tasks}, "this job runs no such task")
    # A team reads the logs of practice runs, and is charged from its first other run.
    practice = {task.name for task in spec.practice_tasks or spec.tasks[:1]}
    _require(progress.is_practice == (progress.task in practice), "it mistakes which tasks are for practice")
    for text in (progress.log, progress.problems, progress.usage):
        _require(len(text) <= _LONGEST_LOG and text == storable(text), "a log is too long, or holds a NUL")
