"""What people wait for, beside another revision in the same run: python -m benchmarks.waiting CASE...

The two revisions take turns. Each figure is a median, on the clock and then in processor time.
"""

import argparse
import json
import os
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

import datajoust
from benchmarks import cases
from benchmarks.plain_forms import PLAIN_FORMS
from benchmarks.preparing import BY_SPEAKER, link_sample, write_fashion
from benchmarks.revisions import THIS_CHECKOUT, Checkout, add_revision_option, checked_out
from benchmarks.sites import running_site, seconds_of_family
from tests.support import id_list, selection_folder
from tests.support.deployments import DATAJOUST, Deployment

Times = tuple[float, float]  # seconds on the clock, and of the processor

# These run in either revision.
_WARM = """
import json, statistics, sys, time, datajoust
track, laps = datajoust.load(sys.argv[1]).tracks[-1], []
for _ in range(6):
    start = time.perf_counter(), time.process_time()
    score = track.evaluate(sys.argv[2]).score
    laps.append((time.perf_counter() - start[0], time.process_time() - start[1]))
print(json.dumps([[statistics.median(one) for one in zip(*laps[1:])], score]))
"""
_EMBED = """
import json, sys, time, numpy, pathlib
from datajoust.prepare import audio, images
medium, source, folder = sys.argv[1], *map(pathlib.Path, sys.argv[2:4])

def timing(batches, message):
    if not message.startswith("Embedding"):
        return (yield from batches)
    yield batches[0]  # which loads the model
    start = time.perf_counter(), time.process_time()
    yield from batches[1:]
    print(json.dumps([time.perf_counter() - start[0], time.process_time() - start[1]]))
    numpy.save(folder.with_suffix(".npy"), numpy.fromfile(next(folder.glob(".*/" + "?" * 16)), numpy.float32))
    sys.exit()

prepare = audio.prepare_audio if medium == "audio" else images.prepare_images
prepare(source, folder, progress=timing, **json.loads(sys.argv[4]))
"""
_FIRST_BATCH = 32


@dataclass(frozen=True)
class Bench:
    checkouts: Sequence[Checkout]  # the other revision, and this one
    scratch: Path
    options: argparse.Namespace

    def compare(self, title: str, measure: Callable[[Checkout], Times], runs: int) -> None:
        turns = [[measure(checkout) for checkout in self.checkouts] for _ in range(runs)]
        before, now = np.median(turns, axis=0)
        parts = (f"{old:.2f} s to {new:.2f} s ({new / old:.2f})" for old, new in zip(before, now, strict=True))
        print(f"{title}: {'; processor '.join(parts)}", flush=True)

    def challenges(self) -> Iterator[tuple[str, Path, Path]]:
        """Each protocol, its folder and an entry."""
        for protocol in PLAIN_FORMS:
            if not (folder := (self.options.keep or self.scratch) / protocol).exists():
                cases.write_case(protocol, folder, self.options.dataperf)
            yield protocol, folder, cases.entry_for(protocol, folder, self.options.dataperf)


def _run(checkout: Checkout, *arguments: str | Path, **variables: str) -> tuple[Times, str]:
    def clocks() -> list[float]:
        return [time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])]

    start = clocks()
    output = subprocess.check_output(arguments, env=os.environ | checkout.variables | variables, text=True)
    wall, processor = np.subtract(clocks(), start)
    return (wall, processor), output


def _require_equal(protocol: str, scores: set[float]) -> None:
    if len(scores) > 1:
        sys.exit(f"The scores of {protocol} differ: {sorted(scores)}")


def evaluate(bench: Bench) -> None:
    def whole(command: list[str | Path], scores: set[float], checkout: Checkout) -> Times:
        times, output = _run(checkout, *command)
        scores.add(json.loads(output)["score"])
        return times

    for protocol, folder, entry in bench.challenges():
        track, scores = datajoust.load(folder).tracks[-1].name, set[float]()
        command = [*DATAJOUST, "evaluate", folder, entry, "--track", track, "--json"]
        # The median of three leaves out a first run, which may hash the data and compile.
        bench.compare(f"evaluate, {protocol}", partial(whole, command, scores), bench.options.runs)
        _require_equal(protocol, scores)


def warm(bench: Bench) -> None:
    def again(arguments: list[str | Path], scores: set[float], checkout: Checkout) -> Times:
        (wall, processor), score = json.loads(_run(checkout, sys.executable, "-c", _WARM, *arguments)[1])
        scores.add(score)
        return wall, processor

    for protocol, folder, entry in bench.challenges():
        scores = set[float]()
        bench.compare(f"Warm, {protocol}", partial(again, [folder, entry], scores), 1)
        _require_equal(protocol, scores)


def commands(bench: Bench) -> None:
    """With a site on loopback, whose time to answer is included."""
    folder, entry = selection_folder(bench.scratch / "small"), bench.scratch / "entry.csv"
    entry.write_bytes(id_list(range(9)))
    with running_site("embedded", folder, teams=1, with_worker=False) as site:
        login = {"DATAJOUST_URL": site.url, "DATAJOUST_TOKEN": site.teams[0].token}

        def whole(arguments: list[str], checkout: Checkout) -> Times:
            return _run(checkout, *DATAJOUST, *arguments, **login)[0]

        for arguments in (["--help"], ["leaderboard", "small"], ["submit", "small", str(entry)]):
            bench.compare(arguments[0], partial(whole, arguments), 3 * bench.options.runs)


def embedding(bench: Bench) -> None:
    """The batches of `prepare` that follow the first."""

    def batches(medium: str, source: Path, options: dict[str, str], checkout: Checkout) -> Times:
        folder = bench.scratch / f"{medium}-{bench.checkouts.index(checkout)}"
        _, output = _run(checkout, sys.executable, "-c", _EMBED, medium, source, folder, json.dumps(options))
        wall, processor = json.loads(output)
        return wall, processor

    sources = {"images": (write_fashion(bench.scratch / "fashion", 96), {"embedder": "image-model"})}
    if recordings := bench.options.recordings:
        clips = link_sample(recordings, bench.scratch / "clips", 3)
        sources["audio"] = (clips, {"embedder": "speech-model", "names": BY_SPEAKER})
    for medium, (source, options) in sources.items():
        rows = len(list(source.rglob("*.*")))
        bench.compare(f"Embedding {rows - _FIRST_BATCH} rows, {medium}", partial(batches, medium, source, options), 1)
        old, new = (np.load(bench.scratch / f"{medium}-{number}.npy").reshape(rows, -1) for number in (0, 1))
        cosines = (old * new).sum(axis=1) / np.linalg.norm(old, axis=1) / np.linalg.norm(new, axis=1)
        print(f"  The least cosine of a row's two vectors: {cosines.min():.6f}")


def demo(bench: Bench) -> None:
    def first_page(checkout: Checkout) -> Times:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with TemporaryDirectory() as home, httpx.Client(timeout=300, trust_env=False) as http:
            deployment = Deployment(Path(home), checkout.variables)
            del deployment.environment["DATAJOUST_NICENESS"]
            start, site = time.perf_counter(), deployment.launch("demo", "--port", str(port))
            try:
                while site.process.poll() is None:
                    with suppress(httpx.ConnectError):
                        http.get(f"http://127.0.0.1:{port}/").raise_for_status()
                        return time.perf_counter() - start, seconds_of_family(site.process.pid)
                    time.sleep(0.05)
                raise RuntimeError(site.output)
            finally:
                site.kill()

    bench.compare("demo, to its first page", first_page, 1)


def main() -> None:
    by_name = {case.__name__: case for case in (evaluate, warm, commands, embedding, demo)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=by_name, metavar="CASE", help=", ".join(by_name))
    add_revision_option(parser)
    cases.add_dataperf_option(parser)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="make the challenges here, or use those it holds")
    parser.add_argument("--recordings", type=Path, help="the Free Spoken Digit Dataset's folder of that name")
    parser.add_argument("--runs", type=int, default=3, help="of each command, in each revision")
    options = parser.parse_args()
    with checked_out(options.beside) as other, TemporaryDirectory() as scratch:
        for name in options.cases:
            by_name[name](Bench((other, THIS_CHECKOUT), Path(scratch), options))


if __name__ == "__main__":
    main()
