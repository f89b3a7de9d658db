"""Scoring many submissions at once. This process takes part, so a short batch never waits for others to start."""

from __future__ import annotations

import pickle
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from datajoust.core.compute import core_count
from datajoust.results import Result

if TYPE_CHECKING:
    from datajoust.scoring.track import Prepared, Track

_START_AFTER_SECONDS = 0.1  # A batch that is done by then starts no process.
_CHUNK_SECONDS = 0.25  # of work in one message to a helper
_IDLE_SECONDS = 120  # Helpers stay this long, since a search calls again soon.
_REDRAW_SECONDS = 0.25


def default_processes(track: Track[Any]) -> int:
    """A network and an image use the whole machine by themselves, and a timed score must have it alone."""
    if track.measure.is_timed or track.spec.model_image or (track.model and track.model.needs.seconds):
        return 1
    return core_count()


class Batch:
    """Helpers start while the submissions are read. Whatever one of them fails at is scored here."""

    def __init__(self, track: Track[Any], processes: int) -> None:
        self._track, self._processes, self._failure = track, processes, ""
        self._waiting: deque[tuple[int, Prepared]] = deque()
        self._done: SimpleQueue[tuple[int, Result] | None] = SimpleQueue()  # None: some were handed back
        self._is_filled, self._has_ended, self._lock = threading.Event(), threading.Event(), threading.Lock()

    def score(self, prepare: Callable[[], Sequence[Prepared]], progress: bool | None) -> list[Result]:
        """Nothing is trained until `prepare` has found every submission valid."""
        for _ in range(self._processes - 1):
            threading.Thread(target=self._keep_helper_busy, daemon=True).start()
        try:
            self._waiting.extend(enumerate(prepared := prepare()))
            self._is_filled.set()
            results: dict[int, Result] = {}
            with _progress(len(prepared), progress) as show:
                while len(results) < len(prepared):
                    results |= self._next_results()
                    show(len(results))
        finally:
            self._has_ended.set()
            self._is_filled.set()
        if self._failure:
            _helpers.cache_clear()
            warnings.warn(f"Another process could not score, so this one did: {self._failure}", stacklevel=3)
        return [results[number] for number in range(len(results))]

    def _next_results(self) -> dict[int, Result]:
        found = [(number, self._track.score_prepared(one)) for number, one in self._take(1)]
        with suppress(Empty):
            while news := self._done.get(block=not found):
                found.append(news)
        return dict(found)

    def _take(self, count: int) -> list[tuple[int, Prepared]]:
        with self._lock:
            return [self._waiting.popleft() for _ in range(min(count, len(self._waiting)))]

    def _keep_helper_busy(self) -> None:
        chunk: list[tuple[int, Prepared]] = []
        try:
            if not _helpers.cache_info().currsize and self._has_ended.wait(_START_AFTER_SECONDS):
                return
            with self._lock:
                helpers, track = _helpers(self._processes - 1), pickle.dumps(self._track.afresh())
            helpers.submit(_score_chunk, track, []).result()  # It takes no work until it has started.
            self._is_filled.wait()
            size = 1
            while not self._has_ended.is_set() and (chunk := self._take(size)):
                start = time.perf_counter()
                results = helpers.submit(_score_chunk, track, [one for _, one in chunk]).result()
                for (number, _), result in zip(chunk, results, strict=True):
                    self._done.put((number, result))
                # Chunks shrink towards the end, so that all processes finish together.
                in_time = int(len(chunk) * _CHUNK_SECONDS / (time.perf_counter() - start))
                size = max(1, min(in_time, len(self._waiting) // (2 * self._processes)))
        except Exception as error:
            self._failure = f"{type(error).__name__}: {error}"
            with self._lock:
                self._waiting.extendleft(chunk)
            self._done.put(None)


@lru_cache(maxsize=1)
def _helpers(count: int) -> Any:
    """Unlike the standard library's, these processes neither fork nor run the caller's script again."""
    from joblib.externals.loky import ProcessPoolExecutor

    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    return ProcessPoolExecutor(count, timeout=_IDLE_SECONDS, env=one_thread)


@lru_cache(maxsize=4)
def _opened(track: bytes) -> Any:
    return pickle.loads(track)()


def _score_chunk(track: bytes, chunk: list[Prepared]) -> list[Result]:
    opened = _opened(track)
    if not chunk:
        opened.results_of({}, [], "")  # This imports what scoring needs.
    return [opened.score_prepared(one) for one in chunk]


@contextmanager
def _progress(total: int, is_wanted: bool | None) -> Iterator[Callable[[int], None]]:
    """One line that rewrites itself, which a terminal and a notebook both show without further packages."""
    is_shown = sys.stderr.isatty() or "ipykernel" in sys.modules if is_wanted is None else is_wanted
    start, drawn_at = time.monotonic(), 0.0

    def show(done: int) -> None:
        nonlocal drawn_at
        if is_shown and ((now := time.monotonic()) > drawn_at + _REDRAW_SECONDS or done == total):
            seconds, drawn_at = now - start, now
            left = f", about {seconds / done * (total - done):,.0f} s left" if 0 < done < total else ""
            print(f"\rScored {done:,} of {total:,} in {seconds:,.1f} s{left}".ljust(70), end="", file=sys.stderr)
            sys.stderr.flush()

    show(0)
    try:
        yield show
    finally:
        if is_shown:
            print(file=sys.stderr)
