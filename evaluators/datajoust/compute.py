"""The conditions that every score is computed under."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@cache
def _thread_pools() -> Any:
    # Only libraries that are already loaded can be limited, and finding them is slow, so do it once.
    import sklearn.linear_model  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def scoring_conditions() -> Iterator[None]:
    """One BLAS thread: quicker on small fits, and sums no longer depend on the number of cores."""
    from sklearn.exceptions import ConvergenceWarning

    with _thread_pools().limit(limits=1), warnings.catch_warnings():
        # The iteration limit is part of the fixed model; a participant can do nothing about it.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The `probability` parameter", FutureWarning)
        warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
        yield
