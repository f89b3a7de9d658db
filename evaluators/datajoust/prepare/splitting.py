"""Splits and ids, made once from a seed that participants never get."""

from collections.abc import Mapping

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.folder.row_checks import fingerprint


def opaque_ids(count: int, rng: np.random.Generator) -> list[str]:
    """Ids that reveal neither label nor split. The leading letter stops tools from reading them as numbers."""
    return [f"r{number:010x}" for number in rng.choice(16**10, count, replace=False)]


def stratified_split(
    vectors: Floats, labels: Ints, shares: Mapping[str, float], rng: np.random.Generator
) -> dict[str, Ints]:
    """Shuffled row numbers for each split, with classes in proportion and identical rows on one side."""
    _, first_copies, copy_of = np.unique(fingerprint(vectors)[0], return_index=True, return_inverse=True)
    split_of = np.empty(len(first_copies), dtype=np.intp)
    for label in np.unique(labels[first_copies]):
        members = rng.permutation(np.flatnonzero(labels[first_copies] == label))
        split_of[members] = np.repeat(np.arange(len(shares)), _sizes(len(members), list(shares.values())))
    return {name: rng.permutation(np.flatnonzero(split_of[copy_of] == n)) for n, name in enumerate(shares)}


def _sizes(count: int, shares: list[float]) -> list[int]:
    """Every split gets a row while there are enough. The first takes what rounding leaves."""
    sizes = [0] * len(shares)
    for position in range(1, len(shares)):
        sizes[position] = min(max(1, round(count * shares[position])), count - 1 - sum(sizes))
    sizes[0] = count - sum(sizes)
    return sizes
