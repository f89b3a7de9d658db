"""Own workers beside a Celery worker, on loopback. It prints a Markdown table."""

import argparse
import multiprocessing
import signal
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil

from benchmarks.entries import random_entries
from benchmarks.sites import Site, running_site
from datajoust.client.worker_records import ClaimRequest
from datajoust.data.file_cache import FileCache
from datajoust.data.submission import Submission
from datajoust_platform.demo.challenges import write_demo
from datajoust_worker.capabilities import this_machine
from datajoust_worker.own import site as own

DEMO = "digit-detectors"
IDLE_WORKERS, IDLE_SECONDS, UPLOADS = 100, 50, 15


def _upload_to_score(site: Site, entries: list[Submission]) -> list[float]:
    """The worker is idle before each upload, which comes at any moment between two of the site's looks for news."""
    rng, seconds = np.random.default_rng(0), []
    for entry in entries:
        time.sleep(rng.uniform(0.2, 0.3))
        start, number = time.perf_counter(), site.submit(0, entry)
        while not site.count("evaluation", f"submission_id = {number} AND state = 'scored'"):
            if time.perf_counter() > start + 60:
                raise TimeoutError("No score appeared.")
            time.sleep(0.01)
        seconds.append(time.perf_counter() - start)
    return seconds[2:]  # The first ones warm each process.


def latency(site: Site, entries: list[Submission], token: str) -> Iterator[tuple[str, str]]:
    site.add_worker(1)
    site.await_scores()
    celery = _upload_to_score(site, entries[: len(entries) // 2])
    site.stop_workers()
    site.add_own_worker(token)
    ours = _upload_to_score(site, entries[len(entries) // 2 :])
    site.stop_workers()
    for kind, seconds in (("a Celery worker", celery), ("an own worker", ours)):
        yield f"Upload to score through {kind}: median, and slowest", f"{median(seconds):.2f} s, {max(seconds):.2f} s"
    yield "The difference of the medians", f"{median(ours) - median(celery):.2f} s"


def _stay_idle(url: str, token: str, folder: Path, requests: Any) -> None:
    """Each thread is the job source of one worker, which counts its requests."""
    has = this_machine(with_engine=False)

    def claim_for_ever(number: int) -> None:
        def count(_: object) -> None:
            requests[number] += 1

        def next_request() -> ClaimRequest:
            name = f"idle-{number}"
            return ClaimRequest(instance=name, lease=uuid.uuid4(), queues=["scoring"], capabilities=has, wait=True)

        (connection := own.connect(url, token)).http.event_hooks["request"].append(count)
        own.Site(connection, next_request, FileCache(folder, 1), 0).claim()

    for number in range(IDLE_WORKERS):
        threading.Thread(target=claim_for_ever, args=[number]).start()
        time.sleep(0.02)


def _page_seconds(site: Site) -> float:
    seconds = []
    for _ in range(20):
        start = time.perf_counter()
        site.read_board(0)
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def _shares(site: Site, seconds: float) -> str:
    before = site.processor_seconds()
    time.sleep(seconds)
    after = site.processor_seconds()
    return ", ".join(f"{(after[part] - before[part]) / seconds:.1%}" for part in ("web", "database"))


def idle(site: Site, token: str, folder: Path) -> Iterator[tuple[str, str]]:
    forking = multiprocessing.get_context("fork")
    requests: Any = forking.RawArray("i", IDLE_WORKERS)
    alone = _page_seconds(site)
    yield "The share of a core without workers: all of `serve`, and the database", _shares(site, 10)
    (crowd := forking.Process(target=_stay_idle, args=[site.url, token, folder, requests])).start()
    try:
        while site.count("worker", "is_own", "jobs") < IDLE_WORKERS:
            if not crowd.is_alive():
                raise RuntimeError("The idle workers have stopped.")
            time.sleep(0.2)
        time.sleep(1)
        asked, shares = sum(requests), _shares(site, IDLE_SECONDS)
        each = IDLE_SECONDS * IDLE_WORKERS / (sum(requests) - asked)
        opened = (one for one in psutil.Process(crowd.pid).net_connections() if one.status == psutil.CONN_ESTABLISHED)
        held = sum(site.url.endswith(f":{one.raddr[1]}") for one in opened if one.raddr)
        yield f"{IDLE_WORKERS} idle workers: seconds between two requests of each", f"{each:.1f}"
        yield "The share of a core with them", shares
        beside = _page_seconds(site)
        yield f"A leaderboard alone, and beside {held} held requests", f"{1000 * alone:.0f} ms, {1000 * beside:.0f} ms"
    finally:
        crowd.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deployment", choices=["embedded", "production"], default="embedded")
    parser.add_argument("--only", choices=["latency", "idle"])
    chosen = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the site is stopped too
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_demo(DEMO, Path(scratch))
        with running_site(chosen.deployment, folder, teams=1, with_worker=False) as site:
            token = site.new_worker_token()
            print(f"| Measures | {chosen.deployment.capitalize()} |\n|---|---|")
            rows = [] if chosen.only == "idle" else list(latency(site, random_entries(folder, 2 * UPLOADS + 4), token))
            rows += [] if chosen.only == "latency" else idle(site, token, Path(scratch))
            print(*(f"| {what} | {figure} |" for what, figure in rows), sep="\n")


if __name__ == "__main__":
    main()
