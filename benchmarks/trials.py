"""Running a benchmark of a whole site on this checkout and on another revision, and printing a table of both."""

import argparse
import signal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles
from typing import Any

from benchmarks.revisions import THIS_CHECKOUT, Checkout, add_revision_option, checked_out
from benchmarks.sites import Site, running_site

Rows = Iterator[list[str]]


@dataclass(frozen=True)
class Trial:
    kind: str
    checkout: Checkout
    scratch: Path  # All trials of a run share it, and so can share their track.
    size: float
    runs: int

    def site(self, folder: Path, **options: Any) -> AbstractContextManager[Site]:
        return running_site(self.kind, folder, checkout=self.checkout, **options)

    def scaled(self, count: int) -> int:
        return max(2, round(count * self.size))


def p95(values: Sequence[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else max(values, default=0)


def run(description: str | None, *benchmarks: Callable[[Trial], Rows]) -> None:
    """Each benchmark's docstring starts with the titles of its columns."""
    named = {one.__name__: one for one in benchmarks}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("benchmark", choices=named)
    parser.add_argument("--deployment", choices=["embedded", "production"], help="only this one")
    parser.add_argument("--size", type=float, default=1, help="a share of the usual length and numbers, for a check")
    parser.add_argument("--runs", type=int, default=1, help="of the crowd, on this checkout")
    parser.add_argument("--alone", action="store_true", help="without the other revision")
    add_revision_option(parser)
    chosen = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the site is stopped too
    header = f"Deployment | Revision | {(named[chosen.benchmark].__doc__ or '').splitlines()[0]}"
    print(f"| {header} |\n{'|---' * (header.count('|') + 1)}|", flush=True)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        others = [] if chosen.alone else [stack.enter_context(checked_out(chosen.beside))]
        for kind in [chosen.deployment] if chosen.deployment else ["embedded", "production"]:
            for checkout in (THIS_CHECKOUT, *others):
                trial = Trial(kind, checkout, scratch, chosen.size, chosen.runs if checkout is THIS_CHECKOUT else 1)
                for row in named[chosen.benchmark](trial):
                    print("|", " | ".join([kind, checkout.name, *row]), "|", flush=True)
