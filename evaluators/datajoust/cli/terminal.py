"""Output for people. Progress goes to standard error, and only to a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from datajoust.core.errors import printable

if TYPE_CHECKING:
    from datajoust.models.context import TrainingStep
    from datajoust.results import Measure, Result
    from datajoust.results.details import Detail
    from datajoust.scoring.containers.runner import Step

T = TypeVar("T")


def warn(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def working(message: str) -> Iterator[Callable[[TrainingStep], None]]:
    """Gives a function that shows how far any training has come."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    fits: dict[str, int] = {}

    def show(at: TrainingStep) -> None:
        fit = fits.setdefault(at.fit, len(fits) + 1)
        steps = f", step {at.step:,} of {at.steps:,}, loss {at.loss:.3f}" if at.steps > 1 else ""
        status.update(Text(f"{message}: fit {fit}{steps}"))

    with Console(stderr=True).status(Text(message)) as status:
        yield show


def progress(items: Sequence[T], message: str) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, message, console=Console(stderr=True), transient=True)


def step_printer() -> Callable[[Step], None]:
    """Shows each task's name, and then its container's log as it comes."""
    seen = set()

    def show(step: Step) -> None:
        if step.task not in seen:
            warn(f"Running the container on task {step.task}")
            seen.add(step.task)
        text = step.log.unread()
        print(text, end="\n" if step.usage and text and text[-1] != "\n" else "", file=sys.stderr, flush=True)

    return show


def print_result(result: Result, measures: Sequence[Measure], interval: tuple[float, float] | None = None) -> None:
    score = measures[0]
    print(f"{score.title}: {score.format(result.score)} ({score.direction})")
    if interval:
        print(f"95% interval: {' to '.join(filter(None, score.format_ends(*interval)))}.")
    print(f"Scored on the {result.split} split of track {result.track}.")
    if result.device not in ("", "CPU"):
        print(f"Trained on {printable(result.device)}.")
    if result.usage:
        print(f"The container took {result.usage}, on {result.machine}.")
    print_table(*result.task_table(measures), of_figures=True)
    print_subgroups(result)


def print_subgroups(result: Result) -> None:
    from datajoust.results.subgroups import DETAIL

    for name, task in result.tasks.items():
        if task.subgroups:
            print(task.details[DETAIL].title + (f": {printable(name)}" if len(result.tasks) > 1 else ""))
            print_detail(task.details[DETAIL])


def print_detail(detail: Detail) -> None:
    """Only a table can be shown here."""
    if detail.kind == "table":
        rows = [[row[column.name] for column in detail.columns] for row in detail.rows]
        print_table([column.title for column in detail.columns], rows)


def print_table(
    headings: Sequence[str], rows: Sequence[Sequence[object]], if_empty: str = "", *, of_figures: bool = False
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def text(cell: object) -> Text:
        words = f"{cell:.4f}" if isinstance(cell, float) else "" if cell is None else str(cell)
        return Text(printable(words.replace("\N{NO-BREAK SPACE}", " ")))

    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False)
    for number, column in enumerate(table.columns):
        column.overflow = "ellipsis" if of_figures else "fold"
        column.justify = "right" if of_figures and number else "left"
    for row in rows:
        table.add_row(*map(text, row))
    Console().print(table if rows or of_figures else if_empty)


@contextmanager
def transfer_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function of a name, the bytes done and the bytes in all. A bar lasts as long as its transfer."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TransferSpeedColumn())
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bars.add_task("")

    def report(name: str, done: int, total: int) -> None:
        bars.update(task, description=printable(name, 40), completed=done, total=total)
        (bars.start if done < total else bars.live.stop)()

    try:
        yield report
    finally:
        bars.live.stop()
