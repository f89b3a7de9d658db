"""When each resample of a curve reaches a target. From steps x resamples; one that never does gets the steps' count."""

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Ints


def first_touches(is_reached: NDArray[np.bool]) -> Ints:
    return np.where(is_reached.any(axis=0), is_reached.argmax(axis=0), len(is_reached))


def first_steps(is_reached: NDArray[np.bool]) -> Ints:
    """A resampled curve is rougher than the true one, so it touches the target too early.

    The resamples therefore keep only their order: the k-th takes the first step at which k of them are at the target
    at once.
    """
    places = np.lexsort((-is_reached.sum(axis=0), first_touches(is_reached))).argsort()
    return np.asarray(np.searchsorted(np.maximum.accumulate(is_reached.sum(axis=1)), places + 1))
