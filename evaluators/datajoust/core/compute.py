"""What makes a score repeat: the threads that it is computed on, and seeds that are derived from names."""

import hashlib
import os
import platform
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from datajoust.core import lbfgs
from datajoust.core.registry import has_plug_ins

T = TypeVar("T")
R = TypeVar("R")

# More threads than this spend their time waiting for Python's interpreter lock.
MAX_THREADS = 4
_this_thread = threading.local()


@cache
def _thread_pools(with_scikit_learn: bool) -> Any:
    # Only libraries that are already loaded can be limited, and finding them is slow, so do it once.
    from threadpoolctl import ThreadpoolController

    if with_scikit_learn:
        import sklearn.linear_model  # noqa: F401
    lbfgs.load_routine()
    return ThreadpoolController()


@contextmanager
def scoring_conditions(*, with_scikit_learn: bool = True) -> Iterator[None]:
    """One BLAS thread: quicker on small fits, and sums no longer depend on the number of cores."""
    with_scikit_learn = with_scikit_learn or "sklearn" in sys.modules or has_plug_ins()
    with _thread_pools(with_scikit_learn).limit(limits=1), warnings.catch_warnings():
        if with_scikit_learn:
            from sklearn.exceptions import ConvergenceWarning

            # The iteration limit is part of the fixed model; a participant can do nothing about it.
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", ".*`prob(ability|A_|B_)", FutureWarning)
            warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
        yield


def core_count() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    return min(core_count(), MAX_THREADS)


def side_by_side(work: Callable[[T], R], items: Iterable[T], *, worthwhile: bool = True) -> list[R]:
    """`map` on several cores. Threads, because a Celery child cannot start processes and NumPy needs none."""
    items = list(items)
    threads = min(thread_count(), len(items))
    if threads < 2 or not worthwhile or getattr(_this_thread, "is_helper", False):
        return list(map(work, items))
    with ThreadPoolExecutor(threads, initializer=_become_helper) as pool:
        return list(pool.map(work, items))


def _become_helper() -> None:
    _this_thread.is_helper = True
    _thread_pools("sklearn" in sys.modules).limit(limits=1, user_api="openmp")  # OpenMP's limit is each thread's own.


def named_seed(*names: str) -> int:
    """A seed that depends on a task's name and not on its position among the others."""
    return int.from_bytes(hashlib.sha256("/".join(names).encode()).digest()[:4])


def named_generator(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng([seed, named_seed(name)])


@cache
def processor_name() -> str:
    with suppress(OSError):
        if found := re.search(r"(?m)^model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1].strip()
    return platform.processor() or platform.machine()
