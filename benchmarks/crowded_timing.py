"""Timed results under a crowd of uploads, against quiet ones: python -m benchmarks.crowded_timing

It needs a Docker engine on this machine. The site has its default settings, and the crowd is sent from this process.
A virtual machine's own speed can change within seconds, so compare the ratio with the range of the quiet results.
"""

import argparse
import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

import datajoust
from benchmarks.entries import random_entries
from benchmarks.sites import Site, running_site
from datajoust.data.submission import Submission
from datajoust.sandbox.engine import Engine
from datajoust_platform.demo.challenges import write_demo
from tests.support.images import import_python_image
from tests.support.racing import first, timed_digits, variant

SENDERS, TEAMS = 8, 100
# The examples, with work that takes the processor about a second, and a millisecond for each request.
METHODS = {
    "measured": variant("training", first("sum(n * n for n in range(12_000_000))")),
    "inference": variant(
        "inference", ("        sys.stdout.write(", "        sum(n * n for n in range(10_000)); sys.stdout.write(")
    ),
}


@contextmanager
def crowd(site: Site, entries: list[Submission], numbers: Iterator[int]) -> Iterator[None]:
    """Each sender uploads again as soon as it has its answer."""
    over = threading.Event()

    def send() -> None:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # A real crowd is on other machines.
        while not over.is_set():
            number = next(numbers)
            site.submit(number, entries[number // TEAMS])

    with ThreadPoolExecutor(SENDERS) as pool:
        senders = [pool.submit(send) for _ in range(SENDERS)]
        time.sleep(1)
        try:
            yield
        finally:
            over.set()
    for sender in senders:
        sender.result()


def _await_quiet(site: Site) -> None:
    """Scoring what a crowd has left would take ten times as long as the crowd did."""
    waiting = "state = 'queued' AND queue = 'scoring'"
    site.execute(f"UPDATE submissions_evaluation SET state = 'cancelled', due_at = NULL WHERE {waiting}")
    if all(psutil.cpu_percent(1) * (psutil.cpu_count() or 1) > 25 for _ in range(120)):
        raise TimeoutError("The machine does not become quiet.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modes", nargs="*", default=list(METHODS), help="measured or inference. Default: both.")
    parser.add_argument("--pairs", type=int, default=9, help="of a quiet result and a crowded one")
    parser.add_argument("--apart", action="store_true", help="`serve --no-worker` and `worker`, in place of `serve`")
    options = parser.parse_args()
    with Engine() as engine:
        import_python_image(engine)
    with TemporaryDirectory() as scratch:
        crowded = write_demo("digit-detectors", Path(scratch))
        entries, numbers, salts = random_entries(crowded, 200), count(), count()
        races = [timed_digits(Path(scratch, mode), mode, splits=["dev", "public"], runs=3) for mode in options.modes]
        host = {"DOCKER_HOST": os.environ.get("DOCKER_HOST", "")}
        with (
            running_site("embedded", crowded, teams=TEAMS, with_worker=not options.apart, variables=host) as site,
            datajoust.Client(site.url, site.teams[0].token) as client,
        ):
            if options.apart:
                site.add_worker(processes=2, queues="scoring,containers")

            def timed(mode: str) -> float:
                script = Submission("main.py", f"{METHODS[mode]}# {next(salts)}\n".encode())
                ended = client.wait(client.submit(mode, script).id, timeout=900)
                return float("nan") if ended.score is None else ended.score

            for race in races:
                site.publish(race)
                quiet, busy, rates = [], [], []
                for _ in range(options.pairs):
                    _await_quiet(site)
                    quiet.append(timed(race.name))
                    before, started = site.count("submission", "true"), time.monotonic()
                    with crowd(site, entries, numbers):
                        busy.append(timed(race.name))
                    rates.append((site.count("submission", "true") - before) / (time.monotonic() - started))
                    print(f"{race.name}: quiet {quiet[-1]:.3f}, under {rates[-1]:.0f} uploads a second {busy[-1]:.3f}")
                repeats = site.count("taskrun", "log LIKE '%is repeated%'", app="containers")
                print(
                    f"{race.name}: the ratio of the medians is {median(busy) / median(quiet):.2f}, and of the fastest "
                    f"results {min(busy) / min(quiet):.2f}. The slowest quiet one takes {max(quiet) / min(quiet):.2f} "
                    f"times as long as the fastest. Tasks with a repeated run so far: {repeats}."
                )


if __name__ == "__main__":
    main()
