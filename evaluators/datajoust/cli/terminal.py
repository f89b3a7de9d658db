"""Output for people. Progress goes to standard error, and only to a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from datajoust.results import Measure, Result

T = TypeVar("T")


def warn(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def working(message: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(message)):
        yield


def progress(items: Sequence[T], message: str) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, message, console=Console(stderr=True), transient=True)


def print_result(result: Result, measures: Sequence[Measure]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    score = measures[0]
    direction = "higher" if score.higher_is_better else "lower"
    print(f"{score.title}: {score.format(result.score)} ({direction} is better)")
    print(f"Scored on the {result.split} split of track {result.track}.")
    shown = [measure for measure in measures if measure.name in result.metrics]
    table = Table("Task", box=box.SIMPLE_HEAD, pad_edge=False)
    for measure in shown:
        table.add_column(measure.title, justify="right")
    for name, task in result.tasks.items():
        table.add_row(Text(name), *(measure.format(task.metrics[measure.name]) for measure in shown))
    Console().print(table)
