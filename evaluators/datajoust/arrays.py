"""Array types and helpers shared by the scorer."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
# One entry for each row, in the objective's form: a class number, a float, a row of booleans, or an empty row.
Labels = NDArray[Any]


def blocks(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def rows_per_block(vectors: Floats) -> int:
    """How many rows a pass over a large array takes at a time."""
    return max(1, 2**21 // int(vectors.shape[1]))


def fingerprint(vectors: Floats) -> Ints:
    """A 64-bit hash of each row as float32."""
    weights = np.random.default_rng(0).integers(2**64, size=vectors.shape[1], dtype=np.uint64) | np.uint64(1)
    hashes = np.empty(len(vectors), dtype=np.uint64)
    for block in blocks(len(vectors), rows_per_block(vectors)):
        with np.errstate(over="ignore", invalid="ignore"):
            values = vectors[block].astype(np.float32, order="C") + np.float32(0)  # -0.0 becomes 0.0
        hashes[block] = values.view(np.uint32).astype(np.uint64) @ weights
    return hashes


def differ(labels: Labels, others: Labels) -> NDArray[np.bool]:
    """For each row."""
    return np.asarray((labels != others).any(axis=tuple(range(1, labels.ndim))))


def label_codes(labels: Labels) -> Ints:
    """A whole number for each row, equal for equal labels: a class's own number, or else a hash."""
    if labels.dtype.kind in "iu":
        return labels
    if not labels.size:
        return np.zeros(len(labels), dtype=np.int64)
    return (fingerprint(labels.reshape(len(labels), -1)) >> np.uint64(32)).astype(np.int64)


def turns_within(groups: Ints) -> Ints:
    """How many earlier items are of each one's group."""
    order = np.argsort(groups, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return turns


def connected_groups(first: Ints, second: Ints, count: int) -> Ints:
    """The group of each of `count` items, numbered from 0, where each of `first` is linked with its `second`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])
