"""Time and peak private memory, each time in a process of its own."""

import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import psutil

T = TypeVar("T")


def _watch(process: psutil.Process, is_done: Callable[[], bool]) -> float:
    """In MB. Mapped files are left out: processes share them, and the system takes them back at need."""
    peak = 0
    while not is_done():
        with suppress(psutil.Error):
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.02)
    return peak / 1e6


def apart(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """The result of `work`, and its peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(_process_id).result())
        future = pool.submit(work, *arguments)
        peak = _watch(process, future.done)
        return future.result(), peak


def _process_id() -> int:
    return psutil.Process().pid


def timed(work: Callable[[], T], runs: int) -> tuple[float, T]:
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(runs):
        start, result = time.perf_counter(), work()
        seconds.append(time.perf_counter() - start)
    return median(seconds), result


def command(*arguments: str | Path, runs: int = 5) -> tuple[float, float]:
    """The median seconds and the peak memory of a `datajoust` command."""

    def run() -> float:
        process = psutil.Popen([sys.executable, "-m", "datajoust", *arguments], stdout=subprocess.DEVNULL)
        peak = _watch(process, lambda: process.poll() is not None)
        if process.returncode:
            raise RuntimeError(f"datajoust {arguments[0]} failed")
        return peak

    return timed(run, runs)
