"""Asking every part of the site that is on this machine to keep off the cores of a timed run. It needs no Django."""

import time
from collections.abc import Callable
from functools import cache
from math import inf
from pathlib import Path

ASKING_SECONDS = 0.5  # between two looks of a supervisor's
_RENEWAL_SECONDS = 2


@cache
def machine_id() -> str:
    """Containers on one machine differ in their host names, but share this."""
    boot = Path("/proc/sys/kernel/random/boot_id")
    return boot.read_text().strip() if boot.exists() else ""


class Reservation:
    """Call it before a run, and often during it. `tell` passes the cores on to the site."""

    def __init__(self, tell: Callable[[list[int]], None]) -> None:
        self._tell, self._renewed_at, self._cores = tell, -inf, list[int]()

    def __call__(self, cores: list[int]) -> None:
        if (since := time.monotonic() - self._renewed_at) < _RENEWAL_SECONDS:
            return
        is_new = cores != self._cores or since > 3 * _RENEWAL_SECONDS
        self._renewed_at, self._cores = time.monotonic(), cores
        self._tell(cores)
        time.sleep(1.5 * ASKING_SECONDS if is_new else 0)
