"""Tracks and entries for the load benchmarks, and the scorer's own speed on them."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import datajoust
from datajoust.data.submission import Submission
from datajoust.prepare.writer import new_folder
from datajoust.scoring.track import Track
from tests.support import blobs

CLASSES = ["a", "b", "c"]


def random_entries(folder: Path, count: int, first: int = 0) -> list[Submission]:
    track = datajoust.load(folder).track()
    return [track.baseline("random", seed=seed + 1) for seed in range(first, first + count)]


def _score(track: Track[Any], entry: Submission) -> float:
    """The processor's seconds for what the site has the scorer do: every split, with its resamples."""
    start = time.process_time()
    track.evaluate_splits(entry, track.online_splits(entry))
    return time.process_time() - start


def scoring_seconds(folder: Path) -> float:
    track = datajoust.load(folder).track().resampling()
    return median([_score(track, entry) for entry in random_entries(folder, 10)][1:])


def _write_track(folder: Path, passes: int) -> Path:
    rng, task = np.random.default_rng(0), dict[str, Any](name="one", classes=CLASSES)
    with new_folder(folder, seed=0) as writer:
        for split, count in {"pool": 2000, "dev": 500, "public": 500, "private": 500}.items():
            vectors, labels = blobs(rng, count, len(CLASSES), width=128, spread=8)
            ids = [f"{split}-{n}" for n in range(count)]
            task[split] = writer.add_rows(f"data/{split}", ids, [CLASSES[n] for n in labels], vectors)
        track = {"name": "main", "benchmark": "selection", "labels": "given", "cap": 200}
        parameters = {"solver": "saga", "C": 1e4, "tol": 1e-12, "max_iter": passes}
        track["seeds"] = list(range(5))  # With fewer, some revisions would fit spare seeds, and others would not.
        model = {"name": "logistic_regression", "parameters": parameters}
        writer.describe(summary="", overview="", data="", tracks=[track | {"model": model, "tasks": [task]}])
    return folder


def track_that_takes(seconds: float, parent: Path) -> Path:
    """A fit with as many passes as take this machine that long."""
    passes = 300
    for attempt in range(3):
        passes = max(1, round(passes * seconds / scoring_seconds(_write_track(parent / f"try-{attempt}", passes))))
    return _write_track(parent / "steady", passes)


def _rate_of_one(folder: Path, seconds: float, together: Any) -> float:
    track, entries = datajoust.load(folder).track().resampling(), random_entries(folder, 20)
    _score(track, entries[0])
    together.wait(120)
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        _score(track, entries[count % len(entries)])
        count += 1
    return count / elapsed


def bare_rate(folder: Path, processes: int, seconds: float) -> float:
    """Entries a second, from processes that do nothing but score."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        together = manager.Barrier(processes)
        return sum(
            run.result() for run in [pool.submit(_rate_of_one, folder, seconds, together) for _ in range(processes)]
        )
