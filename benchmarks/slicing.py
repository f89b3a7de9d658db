"""The time of a warm slicing score, and how that and the cost of subgroups grow with the test rows."""

import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import datajoust
from benchmarks.cases import with_more_test_rows
from datajoust.data.submission import Submission
from datajoust.prepare.writer import FolderWriter
from datajoust.scoring.track import Track
from datajoust_platform.demo.challenges import write_demo
from tests.support import add_subgroups, blobs, selection_folder, written

RUNS = 9


def _seconds(track: Track[Any], entry: Submission) -> float:
    """Of the processor, with intervals, as on the site."""
    times = []
    for _ in range(RUNS + 1):
        start = time.process_time()
        track.resampling().evaluate(entry)
        times.append(time.process_time() - start)
    return float(np.median(times[1:]))


def _write_slicing(writer: FolderWriter, rows: int) -> None:
    vectors, labels = blobs(writer.rng, rows, 10, width=64)
    ids = [f"r{row}" for row in range(rows)]
    task: dict[str, Any] = {"name": "task", "split": "public", "classes": list("0123456789"), "slices": "slices.csv"}
    task["test"] = writer.add_rows("test", ids, list(map(str, labels)), vectors)
    task["predictions"] = writer.add_vectors("predictions.npy", writer.rng.dirichlet(np.ones(10), rows))
    writer.path("slices.csv").write_text("id,slice\n" + "".join(f"{one},{n % 3}\n" for n, one in enumerate(ids[::15])))
    writer.describe(
        summary="", overview="", data="", tracks=[{"name": "main", "benchmark": "slicing", "tasks": [task]}]
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        demo = datajoust.load(write_demo("digit-blind-spots", scratch)).track()
        print(f"Slicing, the demo: {_seconds(demo, demo.baseline('error-clusters')):.3f} s")
        for rows in (2000, 20_000):
            track = datajoust.load(written(partial(_write_slicing, rows=rows), scratch / str(rows))).track()
            for length in (10, rows):
                entry = track.submission([np.roll(np.arange(rows), start)[:length] for start in range(5)])
                print(f"Slicing, {rows:,} test rows, five rankings of {length:,}: {_seconds(track, entry):.4f} s")
        for times in (25, 250):
            folder = with_more_test_rows(
                selection_folder(scratch / f"{times}-small"), scratch / f"{times}-large", times
            )
            plain = datajoust.load(folder).track()
            without = _seconds(plain, entry := plain.baseline("random"))
            ranked = datajoust.load(add_subgroups(folder, lambda row: row % 6, rank_by="worst-subgroup")).track()
            seconds = _seconds(ranked, entry)
            print(f"Selection, {80 * times:,} test rows: {without:.3f} s, and with six subgroups {seconds:.3f} s")


if __name__ == "__main__":
    main()
