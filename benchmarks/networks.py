"""The networks' tiny presets on real data: their scores and times, and their loop beside a plain one.

Run: python -m benchmarks.networks (fashion | threads | loop | pool) [--preset NAME]
     python -m benchmarks.networks digits --recordings FOLDER
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import datajoust
from benchmarks.measuring import apart
from benchmarks.preparing import GARMENTS, fashion_part
from datajoust.data.raw import open_array
from datajoust.models import Rows
from datajoust.models.context import Context, TrainingStep
from datajoust.models.networks.supervised import Convnet
from datajoust.prepare.audio import prepare_audio
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.embedders.columns import FILES, Column, Features
from datajoust.prepare.noise import Noise
from datajoust.prepare.writer import new_folder
from datajoust.resampling.comparison import compare
from datajoust.results import Result
from datajoust.scoring.track import Track

CAP, LOOP_STEPS, TURNS = 2000, 50, 3


def write_fashion(folder: Path, parameters: dict[str, Any], copies: int = 1, seeds: int = 3) -> Path:
    """The pool is all 60,000 training images, that many times, with 20% wrong labels. The test images are `public`."""
    with new_folder(folder, seed=1) as writer:
        task: dict[str, Any] = {"name": "images", "classes": GARMENTS}
        for split, part, times in (("pool", "train", copies), ("public", "t10k", 1)):
            images, labels = fashion_part(part)
            vectors = images.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4), dtype=np.float32).reshape(-1, 196) / 255
            features = Features([Column(FILES, "embedded", vectors, False)], raw=images[..., None].__getitem__)
            rows = Dataset.with_new_ids(GARMENTS, np.tile(labels, times).astype(int), features, writer.rng)
            rows = replace(rows, rows=rows.rows % len(images))
            noise = Noise(rate=0.2) if split == "pool" else None
            task[split] = writer.add_dataset(split, rows.with_noise(noise, writer.rng))
        model = {"model": {"name": "convnet", "parameters": parameters | {"side": 28}}, "seeds": list(range(seeds))}
        track = {"name": "main", "benchmark": "selection", "labels": "given", "cap": CAP, "tasks": [task]}
        writer.describe(summary="Fashion-MNIST", overview="", data="", tracks=[track | model])
    return folder


def timed_fits(track: Track[Any], entry: Any) -> tuple[Result, str]:
    """Its result, and how long each fit took from its first step to its last."""
    moments: dict[str, list[tuple[float, float]]] = {}

    def note(step: TrainingStep) -> None:
        moments.setdefault(step.fit, []).append((time.perf_counter(), time.process_time()))

    result = track.with_context(Context(report=note)).evaluate(entry)
    wall, processor = np.median([np.subtract(fit[-1], fit[0]) for fit in moments.values()], axis=0)
    return result, f"{result.score:.4f}; a fit takes {wall:.1f} s ({processor:.1f} s of CPU) on {result.device}"


def fashion(scratch: Path, options: argparse.Namespace) -> None:
    track = datajoust.load(write_fashion(scratch, {"preset": options.preset})).track().resampling()
    results = {}
    for name in ("random", *options.baselines):
        results[name], summary = timed_fits(track, track.baseline(name))
        gain = compare(results["random"], results[name], track.measure).score
        print(f"{name}: {summary}. Over random: {gain.difference:+.4f}, within {gain.interval}", flush=True)


def digits(scratch: Path, options: argparse.Namespace) -> None:
    recipe = {"model": "keyword_net", "preset": options.preset, "cap": 500_000}
    prepare_audio(options.recordings, scratch, names="{label}_*", seed=1, **recipe)
    track = datajoust.load(scratch).track().resampling()
    result, summary = timed_fits(track, pool := track.task().pool.ids)
    print(f"All {len(pool):,} rows of the pool: {summary}; its interval is {track.interval(result)}")


def threads(scratch: Path, options: argparse.Namespace) -> None:
    for count in (1, 2):
        folder = write_fashion(scratch / str(count), {"preset": options.preset, "threads": count}, seeds=1)
        track = datajoust.load(folder).track()
        print(timed_fits(track, track.baseline("random"))[1], flush=True)


def _one_fit(folder: Path, ids: list[str]) -> str:
    track, started = datajoust.load(folder).track(), time.perf_counter()
    return f"{timed_fits(track, ids)[1]}; {time.perf_counter() - started:.1f} s in all"


def pool(scratch: Path, options: argparse.Namespace) -> None:
    for copies in (1, 10):
        folder = write_fashion(scratch / str(copies), {"preset": options.preset}, copies, seeds=1)
        ids = np.random.default_rng(0).choice(datajoust.load(folder).track().task().pool.ids, CAP, replace=False)
        summary, memory = apart(_one_fit, folder, ids.tolist())
        print(f"{copies * 60_000:,} rows: {summary}; {memory:.0f} MB of private memory", flush=True)


def loop(scratch: Path, options: argparse.Namespace) -> None:
    for shift in (0, 0.06):
        print(f"With a shift of {shift}:")
        recipe = {"preset": options.preset, "side": 28, "steps": LOOP_STEPS, "shift": shift}
        _compare_loops(Convnet.model_validate(recipe), scratch)


def _compare_loops(model: Convnet, scratch: Path) -> None:
    from benchmarks import plain_loop

    images, labels = (part[:CAP] for part in fashion_part("train"))
    np.save(scratch / "raw.npy", images[..., None])
    chosen = Rows(np.zeros((CAP, 1)), decoded=open_array(scratch / "raw.npy"))
    files, labels = plain_loop.write_files(scratch, images), labels.astype(int)
    loops: dict[str, Callable[[], Any]] = {
        "Datajoust": lambda: model.train(chosen, labels, [0]),
        "A DataLoader over PNG files": lambda: plain_loop.train(model, files, labels),
        "A DataLoader over arrays in memory": lambda: plain_loop.train(model, list(images), labels),
    }
    # On one thread, the processor's time is the same figure without the noise of other work.
    clock = time.process_time if model.device == "cpu" else time.perf_counter
    seconds: dict[str, list[float]] = {name: [] for name in loops}
    for _ in range(TURNS):
        for name, train in loops.items():
            started = clock()
            train()
            seconds[name].append(clock() - started)
    for name, times in seconds.items():
        speed, ratio = LOOP_STEPS * model.batch / min(times), min(times) / min(seconds["Datajoust"])
        print(f"{name}: {speed:,.0f} images a second, which takes {ratio:.2f} times as long")


def main() -> None:
    cases = {case.__name__: case for case in (fashion, digits, threads, pool, loop)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--preset", default="tiny")
    parser.add_argument("--baselines", nargs="*", default=["early-loss", "medoids"], help="to compare with random")
    parser.add_argument("--recordings", type=Path, help="of the Free Spoken Digit Dataset")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cases[options.case](Path(scratch), options)


if __name__ == "__main__":
    main()
