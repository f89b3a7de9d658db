"""Labelled vectors on their way into a challenge. Splits and ids are made once, from a secret seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from datajoust.arrays import Floats, Ints, fingerprint
from datajoust.errors import Refused


@dataclass(frozen=True)
class Dataset:
    classes: Sequence[str]
    ids: Sequence[str]
    labels: Ints  # positions in `classes`
    vectors: Floats
    needs_scaling: bool = False

    @classmethod
    def with_new_ids(
        cls,
        classes: Sequence[str],
        labels: Ints,
        vectors: Floats,
        rng: np.random.Generator,
        needs_scaling: bool = False,
    ) -> Self:
        """Ids that reveal neither label nor split. The leading letter stops tools from reading them as numbers."""
        ids = [f"r{number:010x}" for number in rng.choice(16**10, len(labels), replace=False)]
        return cls(classes, ids, labels, vectors, needs_scaling)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def label_names(self) -> list[str]:
        return [self.classes[label] for label in self.labels]

    def take(self, rows: Ints) -> Self:
        return replace(self, ids=[self.ids[row] for row in rows], labels=self.labels[rows], vectors=self.vectors[rows])

    def split(self, shares: Mapping[str, float], rng: np.random.Generator) -> dict[str, Self]:
        """Shuffled parts with classes in proportion, and identical rows in one part."""
        _, originals, copy_of = np.unique(fingerprint(self.vectors), return_index=True, return_inverse=True)
        part_of = np.empty(len(originals), dtype=np.intp)
        for label in np.unique(self.labels[originals]):
            members = rng.permutation(np.flatnonzero(self.labels[originals] == label))
            part_of[members] = np.repeat(np.arange(len(shares)), _sizes(len(members), list(shares.values())))
        parts = {
            name: self.take(rng.permutation(np.flatnonzero(part_of[copy_of] == n))) for n, name in enumerate(shares)
        }
        if not all(len(np.unique(part.labels)) > 1 for part in parts.values()):
            raise Refused(f"There are too few rows to give each of {', '.join(shares)} some of two classes.")
        return parts

    def scaled_by(self, reference: "Dataset") -> Self:
        """Standardised by rows that participants see, so that nothing given out depends on a hidden row."""
        from sklearn.preprocessing import StandardScaler

        if not self.needs_scaling:
            return self
        # A feature that hardly varies in a small reference would otherwise swamp the rest.
        scaler = StandardScaler().fit(reference.vectors)
        scaler.scale_ = np.maximum(scaler.scale_, 0.01 * np.median(scaler.scale_))
        return replace(self, vectors=scaler.transform(self.vectors), needs_scaling=False)


def _sizes(count: int, shares: list[float]) -> list[int]:
    """Every part gets a row while there are enough. The first takes what rounding leaves."""
    sizes = [0] * len(shares)
    for position in range(1, len(shares)):
        later = len(shares) - position - 1
        room = count - 1 - sum(sizes)
        sizes[position] = min(max(1, min(round(count * shares[position]), room - later)), room)
    sizes[0] = count - sum(sizes)
    return sizes
