"""Labelled rows on their way into a challenge. Splits and ids are made once, from a secret seed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from datajoust.arrays import Floats, Ints, blocks
from datajoust.errors import Refused, counted
from datajoust.prepare import splitting
from datajoust.prepare.encoding import FILES, Column, Encoding, Features

_BLOCK_VALUES = 2**21


@dataclass(frozen=True)
class Dataset:
    classes: Sequence[str]
    ids: Sequence[str]
    labels: Ints  # positions in `classes`
    features: Features  # shared by all the parts, and perhaps on disk
    rows: Ints  # positions in `features`
    groups: Ints | None = None  # in a random order, so that the numbers say nothing
    reference: "Dataset | None" = None  # the rows that the encoding is fitted on, if not these

    @classmethod
    def with_new_ids(
        cls,
        classes: Sequence[str],
        labels: Ints,
        vectors: Floats | Features,
        rng: np.random.Generator,
        needs_scaling: bool = False,
        groups: Sequence[str] | None = None,
    ) -> Self:
        """Ids that reveal neither label nor split. The leading letter stops tools from reading them as numbers."""
        ids = [f"r{number:010x}" for number in rng.choice(16**10, len(labels), replace=False)]
        if not isinstance(vectors, Features):
            vectors = Features([Column(FILES, "vector", vectors, needs_scaling)])
        numbers = None
        if groups is not None:
            names, positions = np.unique(np.array(groups, dtype=object), return_inverse=True)
            numbers = rng.permutation(len(names))[positions]
        return cls(classes, ids, labels, vectors, np.arange(len(labels)), numbers)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def label_names(self) -> list[str]:
        return [self.classes[label] for label in self.labels]

    @cached_property
    def encoding(self) -> Encoding:
        return self.features.fit(self.rows) if self.reference is None else self.reference.encoding

    def vector_blocks(self) -> Iterator[Floats]:
        for block in blocks(len(self), max(1, _BLOCK_VALUES // self.encoding.width)):
            yield self.features.encode(self.encoding, self.rows[block])

    @property
    def vectors(self) -> Floats:
        return np.concatenate(list(self.vector_blocks()))

    def take(self, rows: Ints) -> Self:
        ids, groups = [self.ids[row] for row in rows], None if self.groups is None else self.groups[rows]
        return replace(self, ids=ids, labels=self.labels[rows], rows=self.rows[rows], groups=groups)

    def split(self, shares: Mapping[str, float], rng: np.random.Generator, apart: str | None = None) -> dict[str, Self]:
        """Shuffled parts with classes in proportion, and identical rows in one part.

        No two parts share a group or, where one is named as `apart`, none shares a group with that one.
        """
        if self.groups is not None and apart:
            halves = self.split({apart: shares[apart], "the rest": 1 - shares[apart]}, rng)
            others = {name: share / (1 - shares[apart]) for name, share in shares.items() if name != apart}
            return {apart: halves[apart]} | replace(halves["the rest"], groups=None).split(others, rng)
        fingerprints, advice = self.features.fingerprints[self.rows], ""
        if self.groups is None:
            part_of = splitting.by_row(self.labels, fingerprints, list(shares.values()), rng)
        else:
            groups = splitting.joined_groups(self.groups, fingerprints)
            part_of = splitting.by_group(self.labels, groups, list(shares.values()), rng)
            advice = f" These rows are in {counted(groups.max() + 1, 'group')}, and a group is never divided."
        parts = {name: self.take(rng.permutation(np.flatnonzero(part_of == n))) for n, name in enumerate(shares)}
        if not all(len(np.unique(part.labels)) > 1 for part in parts.values()):
            raise Refused(f"There are too few rows to give each of {', '.join(shares)} some of two classes.{advice}")
        return parts

    def scaled_by(self, reference: "Dataset") -> Self:
        """Encoded as fitted on rows that participants see, so that nothing given out depends on a hidden row."""
        return replace(self, reference=reference)
