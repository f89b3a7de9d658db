"""Warm scores of valuation and test-creation, with intervals: at the demo's size, and on Fashion-MNIST's pixels.

Run: python -m benchmarks.valuation (demo | large | growth)
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import datajoust
from benchmarks.measuring import timed
from benchmarks.preparing import GARMENTS, fashion_part
from datajoust.benchmarks.valuation.recipe import FIXED_MODEL
from datajoust.data.submission import Submission
from datajoust.prepare.writer import new_folder
from datajoust.scoring.track import Track
from datajoust_platform.demo.challenges import write_demo

SETTINGS: dict[str, dict[str, Any]] = {
    "valuation": {"model": FIXED_MODEL},
    "test-creation": {"other_models": ["knn", "svc"], "cap": 100},
}


def write_fashion(folder: Path, benchmark: str, training_rows: int, test_rows: int) -> Path:
    """One public task. Its test rows, or its pool, follow its training rows."""
    images, labels = fashion_part("train")
    vectors, names = images.reshape(len(images), -1).astype(np.float32) / 255, np.array(GARMENTS)[labels].tolist()
    ids = [f"r{number}" for number in range(len(names))]
    first, rest = slice(training_rows), slice(training_rows, training_rows + test_rows)
    with new_folder(folder, seed=1) as writer:
        train = writer.add_rows("first", ids[first], names[first], vectors[first])
        test = writer.add_rows("rest", ids[rest], names[rest], vectors[rest])
        if benchmark == "valuation":
            sets = {
                "train": train | {"rows": "noisy.csv"},
                "truth": train["rows"],
                "noise": {"rate": 0.3},
                "test": test,
            }
        else:
            sets = {"train": train, "pool": test | {"rows": writer.add_table("pool.csv", ids[rest])}}
            sets["truth"] = test["rows"]
        task = {"name": "images", "split": "public", "classes": GARMENTS, **sets}
        track = {"name": "main", "benchmark": benchmark, **SETTINGS[benchmark], "tasks": [task]}
        writer.describe(summary="Fashion-MNIST", overview="", data="", tracks=[track])
    return folder


def warm(folder: Path, runs: int) -> tuple[float, float]:
    """Seconds on the clock and on the processor, for all the splits that the site must score."""
    track: Track[Any] = datajoust.load(folder).track().resampling()
    entry: Submission = track.baseline("random")
    splits = [split for split in track.splits if split != "dev"]
    track.evaluate_splits(entry, splits)
    start = time.process_time()
    seconds, _ = timed(lambda: track.evaluate_splits(entry, splits), runs)
    return seconds, (time.process_time() - start) / runs


def demo(scratch: Path) -> Iterator[str]:
    for name in ("digit-values", "hard-digits"):
        yield "{}: {:.3f} s, {:.3f} s of processor time".format(name, *warm(write_demo(name, scratch), 5))


def large(scratch: Path) -> Iterator[str]:
    folder = write_fashion(scratch / "large", "valuation", 10_000, 5000)
    yield "Valuation of 10,000 rows of 784 pixels: {:.2f} s, {:.2f} s of processor time".format(*warm(folder, 1))


def growth(scratch: Path) -> Iterator[str]:
    for name in SETTINGS:
        few, many = (warm(write_fashion(scratch / f"{name}-{n}", name, 1000, n), 2)[1] for n in (5000, 50_000))
        yield f"{name}: {few:.3f} s of processor time with 5,000 test rows, and {many / few:.1f} times that with 50,000"


if __name__ == "__main__":
    cases = {case.__name__: case for case in (demo, large, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    with tempfile.TemporaryDirectory() as scratch:
        print(*cases[parser.parse_args().case](Path(scratch)), sep="\n")
