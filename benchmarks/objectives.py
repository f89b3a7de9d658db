"""Baselines of regression and multi-label tracks on real data: python -m benchmarks.objectives [REUTERS]

REUTERS is the folder of NLTK's copy of that corpus, with its `cats.txt`. scikit-learn has the diabetes table.
"""

import csv
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from sklearn.datasets import load_diabetes

import datajoust
from datajoust.prepare.noise import Noise
from datajoust.prepare.table import prepare_table

BENCHMARKS = ("selection", "creation", "debugging", "acquisition")


def diabetes() -> Iterable[Sequence[Any]]:
    data = load_diabetes(scaled=False)
    yield [*data.feature_names, "label"]
    yield from ([*row, label] for row, label in zip(data.data.tolist(), data.target.tolist(), strict=True))


def reuters(folder: Path) -> Iterable[Sequence[Any]]:
    yield ["story", "label", "split"]
    for name, *topics in map(str.split, (folder / "cats.txt").read_text().splitlines()):
        yield [" ".join((folder / name).read_text("latin-1").split()), "|".join(topics), name.partition("/")[0]]


def report(
    title: str, rows: Iterable[Sequence[Any]], benchmarks: Sequence[str], seeds: Sequence[int], **options: Any
) -> None:
    """Each seed makes other splits and other wrong labels."""
    with tempfile.TemporaryDirectory() as scratch:
        with (source := Path(scratch, "table.csv")).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        for benchmark in benchmarks:
            scores: dict[str, list[float]] = {}
            for seed in seeds:
                folder = Path(scratch, f"{benchmark}-{seed}")
                prepare_table(source, folder, benchmark=benchmark, seed=seed, assess=False, **options)
                track = datajoust.load(folder).track()
                for name in track.baselines.methods:
                    scores.setdefault(name, []).append(track.evaluate(track.baseline(name)).score)
            found = ", ".join(f"{name} {fmean(values):.3f}" for name, values in scores.items())
            print(f"{title}, {benchmark} ({track.measure.title}): {found}", flush=True)


if __name__ == "__main__":
    report("Diabetes", diabetes(), BENCHMARKS, range(10), noise=Noise(rate=0.3))
    for corpus in sys.argv[1:]:
        report("Reuters", reuters(Path(corpus)), ["selection"], [1], objective="multilabel")
