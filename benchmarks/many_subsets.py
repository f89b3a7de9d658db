"""`evaluate_many` on 300 subsets of a kit, against a plain scikit-learn loop. It fails above 0.6 of that loop's time.

Run: python -m benchmarks.many_subsets (digits | fashion)
"""

import argparse
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits

import datajoust
from benchmarks.measuring import timed
from benchmarks.preparing import GARMENTS, fashion_part
from datajoust.arrays import Ints
from datajoust.kit.writer import write_kit
from datajoust.prepare.recipe import example_of
from datajoust.prepare.writer import FolderWriter, new_folder
from datajoust.scoring.batches import default_processes
from datajoust.scoring.track import Track

SUBSETS, TARGET = 300, 0.6


def _write_fashion(writer: FolderWriter) -> None:
    """Fashion-MNIST (Zalando Research, MIT licence) at 14 by 14 pixels: 300 of 7,000 rows, tested on 1,000."""
    images, labels = fashion_part("t10k")
    vectors = images.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4), dtype=np.float32).reshape(len(images), -1) / 255
    ids, names = [f"r{number}" for number in range(len(images))], np.array(GARMENTS)[labels].tolist()
    parts = {"pool": slice(7000), "dev": slice(7000, 8000), "public": slice(8000, None)}
    sets = {name: writer.add_rows(name, ids[part], names[part], vectors[part]) for name, part in parts.items()}
    task = {"name": "garments", "classes": list(GARMENTS), **sets}
    track = {"name": "main", "benchmark": "selection", "labels": "given", "cap": 300, "tasks": [task]}
    writer.describe(summary="", overview="", data="", tracks=[track])


def _kit_of(case: str, scratch: Path) -> Track[Any]:
    with new_folder(scratch / "challenge", seed=0) as writer:
        (_write_fashion if case == "fashion" else example_of("selection"))(writer)
    with (scratch / "kit.zip").open("wb") as file:
        write_kit(file, "challenge", datajoust.load(scratch / "challenge").tracks)
    with zipfile.ZipFile(scratch / "kit.zip") as archive:
        archive.extractall(scratch / "kit")
    return datajoust.load(scratch / "kit").track()


def _plain_loop(track: Track[Any], subsets: list[Ints]) -> list[float]:
    pool, dev, scores = track.task().pool, track.task().dev, []
    vectors, test = np.asarray(pool.vectors, np.float64), np.asarray(dev.vectors, np.float64)
    labels, truth = (np.unique(np.asarray(rows.labels), return_inverse=True)[1] for rows in (pool, dev))
    for rows in subsets:
        model = LogisticRegression(**track.spec.model.parameters).fit(vectors[rows], labels[rows])
        scores.append(f1_score(truth, model.predict(test), average="macro"))
    return scores


def main() -> None:
    (parser := argparse.ArgumentParser(description=__doc__)).add_argument("case", choices=["digits", "fashion"])
    warnings.filterwarnings("ignore", module="sklearn")
    with tempfile.TemporaryDirectory() as scratch:
        track, rng = _kit_of(parser.parse_args().case, Path(scratch)), np.random.default_rng(0)
        size = len(track.task().pool)
        subsets = [np.sort(rng.choice(size, track.spec.cap, replace=False)) for _ in range(SUBSETS)]
        _plain_loop(track, subsets[:1])
        track.evaluate(subsets[0])
        with threadpool_limits(1):  # Fits this small are slower with more.
            plain, expected = timed(lambda: _plain_loop(track, subsets), 1)
        first, results = timed(lambda: track.evaluate_many(subsets), 1)  # It starts the other processes too.
        again, _ = timed(lambda: track.evaluate_many(subsets), 1)
    differing = sum(abs(result.score - score) > 1e-9 for result, score in zip(results, expected, strict=True))
    print(
        f"{SUBSETS} subsets of {track.spec.cap} rows, {default_processes(track)} cores. The plain loop: {plain:.2f} s"
    )
    print(
        f"The first call: {first:.2f} s, or {first / plain:.2f} of that. The next: {again:.2f} s, {again / plain:.2f}"
    )
    print(f"Scores that differ: {differing}")
    sys.exit(first / plain > TARGET or differing > 0)


if __name__ == "__main__":
    main()
