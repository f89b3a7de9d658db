"""The language model's tiny preset on real text: the time of a fit, and each baseline's gain over random.

Run: python -m benchmarks.language FOLDER [--target SOURCE] [--benchmark mixing] [--baselines NAME ...]
"""

import argparse
import tempfile
import time
from pathlib import Path

import datajoust
from benchmarks.networks import timed_fits
from datajoust.prepare.text import prepare_text
from datajoust.resampling.comparison import compare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a folder with a subfolder of text for each source")
    parser.add_argument("--target", action="append", default=[])
    parser.add_argument("--benchmark", default="selection")
    parser.add_argument("--baselines", nargs="*", help="by default, all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        started = time.process_time()
        print(prepare_text(options.source, Path(scratch), target=options.target, benchmark=options.benchmark, seed=1))
        print(f"Preparing took {time.process_time() - started:.1f} s of CPU.", flush=True)
        track, results = datajoust.load(scratch).track().resampling(), {}
        for name in dict.fromkeys(["random", *(options.baselines or track.baselines.methods)]):
            results[name], summary = timed_fits(track, track.baseline(name))
            gain = compare(results[name], results["random"], track.measure).score
            print(f"{name}: {summary}. Below random: {gain.difference:+.4f}, within {gain.interval}", flush=True)


if __name__ == "__main__":
    main()
