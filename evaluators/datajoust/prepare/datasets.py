"""Labelled rows on their way into a challenge. Splits and ids are made once, from a secret seed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints, Labels, blocks, connected_groups
from datajoust.core.errors import Refused, counted
from datajoust.data.folder_names import TEST, TRAIN, VALIDATION
from datajoust.objectives import DEFAULT_OBJECTIVE, OBJECTIVES, Objective
from datajoust.prepare.embedders.columns import Encoding, Features
from datajoust.prepare.noise import Noise

OWN_SPLITS = (TRAIN, VALIDATION, TEST)
_TRAIN, _VALIDATION, _TEST = range(len(OWN_SPLITS))
_FED_BY = {"dev": _VALIDATION, "public": _TEST, "private": _TEST, "test": _TEST}  # Training rows feed all other parts.
_FEWEST_IN_STRATUM = 20
_BLOCK_VALUES = 2**21
_SAMPLE_VALUES = 2**23


@dataclass(frozen=True)
class Dataset:
    classes: Sequence[str]
    ids: Sequence[str]
    labels: Labels  # in the objective's form: for classification, positions in `classes`
    features: Features  # shared by all the parts, and perhaps on disk
    rows: Ints  # positions in `features`
    groups: Ints | None = None  # in a random order, so that the numbers say nothing
    reference: "Dataset | None" = None  # the rows that the encoding is fitted on, if not these
    own_splits: Ints | None = None  # positions in `OWN_SPLITS`, where the data came divided
    name: str = "rows"  # for its task
    subgroups: NDArray[np.object_] | None = None  # each row's, by name
    objective_name: str = DEFAULT_OBJECTIVE

    @classmethod
    def with_new_ids(
        cls, classes: Sequence[str], labels: Labels, features: Features, rng: np.random.Generator, name: str = "rows"
    ) -> Self:
        """Ids that reveal neither label nor split. The leading letter stops tools from reading them as numbers."""
        ids = [f"r{number:010x}" for number in rng.choice(16**10, len(labels), replace=False)]
        return cls(classes, ids, labels, features, np.arange(len(labels)), name=name)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def objective(self) -> Objective:
        return OBJECTIVES.get(self.objective_name)(self.classes)

    @property
    def label_names(self) -> list[str]:
        return self.objective.texts(self.labels)

    @cached_property
    def strata(self) -> Ints:
        """What every part holds in proportion: classes, each row's rarest class, or ranges of the label."""
        return self.objective.strata(self.labels)

    @property
    def class_count(self) -> int:
        """For sizes that are set by class. Numbers count as ten classes."""
        return len(self.classes) or 10

    @property
    def own_test_rows(self) -> int:
        """How many of the rows came as test rows."""
        return 0 if self.own_splits is None else int(np.count_nonzero(self.own_splits == _TEST))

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
        own = None if self.own_splits is None else self.own_splits[rows]
        kept = replace(self, ids=ids, labels=self.labels[rows], rows=self.rows[rows], groups=groups, own_splits=own)
        return kept if self.subgroups is None else replace(kept, subgroups=self.subgroups[rows])

    def shuffled(self, rng: np.random.Generator) -> Self:
        """A source often lists its rows class by class, which would give their labels away."""
        return self.take(rng.permutation(len(self)))

    def split(self, shares: Mapping[str, float], rng: np.random.Generator, apart: str | None = None) -> dict[str, Self]:
        """Shuffled parts with classes in proportion, and identical rows in one part.

        No two parts share a group or, where one is named as `apart`, none shares a group with that one.
        Where the data came divided, its test rows make `public`, `private` and `test`, and no other part.
        """
        if self.own_splits is not None:
            has_validation = _VALIDATION in self.own_splits
            fed_by = {name: _FED_BY.get(name, _TRAIN) if name != "dev" or has_validation else _TRAIN for name in shares}
            parts: dict[str, Self] = {}
            for own in sorted(set(fed_by.values())):
                rows = replace(self, groups=None) if apart and own != fed_by[apart] else self
                parts |= rows._split_own(own, {name: shares[name] for name in shares if fed_by[name] == own}, rng)
            return {name: parts[name] for name in shares}
        if self.groups is not None and apart:
            halves = self.split({apart: shares[apart], "the rest": 1 - shares[apart]}, rng)
            others = {name: share / (1 - shares[apart]) for name, share in shares.items() if name != apart}
            return {apart: halves[apart]} | replace(halves["the rest"], groups=None).split(others, rng)
        fingerprints, advice = self.features.fingerprints[self.rows], ""
        strata = self.strata if self.subgroups is None else _by_subgroup(self.strata, self.subgroups)
        if self.groups is None:
            part_of = by_row(strata, fingerprints, list(shares.values()), rng)
        else:
            groups = joined_groups(self.groups, fingerprints)
            part_of = by_group(strata, groups, list(shares.values()), rng)
            advice = f" These rows are in {counted(groups.max() + 1, 'group')}, and a group is never divided."
        parts = {name: self.take(rng.permutation(np.flatnonzero(part_of == n))) for n, name in enumerate(shares)}
        if any(not len(part) or self.objective.why_monotonous(part.labels) for part in parts.values()):
            wanted = "some of two classes" if self.objective.has_one_class_a_row else "labels that differ"
            raise Refused(f"There are too few rows to give each of {', '.join(shares)} {wanted}.{advice}")
        return parts

    def _split_own(self, own: int, shares: Mapping[str, float], rng: np.random.Generator) -> dict[str, Self]:
        rows, total = replace(self.take(np.flatnonzero(self.own_splits == own)), own_splits=None), sum(shares.values())
        try:
            return rows.split({name: share / total for name, share in shares.items()}, rng)
        except Refused as refusal:
            advice = f"They must come from the data's own {OWN_SPLITS[own]} rows; --resplit splits all rows anew."
            raise Refused(f"{refusal} {advice}") from None

    def tasks(self, splits: Mapping[str, str], rng: np.random.Generator) -> dict[str, Self]:
        """Equal parts for whole tasks, each given with its split.

        Participants get a practice task's test rows, so those are never the data's own test rows.
        """
        if self.own_splits is None:
            return self.split(dict.fromkeys(splits, 1 / len(splits)), rng)
        scored = [name for name, split in splits.items() if split != "dev"]
        practice = [name for name in splits if name not in scored] if _VALIDATION in self.own_splits else []
        training = self._split_own(_TRAIN, dict.fromkeys(splits, 1), rng)
        tests = self._split_own(_TEST, dict.fromkeys(scored, 1), rng)
        tests |= self._split_own(_VALIDATION, dict.fromkeys(practice, 1), rng) if practice else {}
        return training | {name: training[name]._tested_on(test, self) for name, test in tests.items()}

    def _tested_on(self, test: Self, whole: Self) -> Self:
        order = np.argsort(whole.rows)
        both = whole.take(order[np.searchsorted(whole.rows, np.concatenate([self.rows, test.rows]), sorter=order)])
        return replace(both, own_splits=np.repeat([_TRAIN, _TEST], [len(self), len(test)]))

    def with_few_shown(self, count: int, rng: np.random.Generator) -> Self:
        """Where the data came divided, about `count` rows beside its test rows, with classes in proportion."""
        if self.own_splits is None:
            return self
        kept, shown = self.own_splits == _TEST, np.unique(self.own_splits[self.own_splits != _TEST])
        for rows in (np.flatnonzero(self.own_splits == own) for own in shown):
            share = min(1, count / len(shown) / len(rows))
            is_taken = share == 1 or by_row(self.strata[rows], rows, [1 - share, share], rng) == 1
            kept[rows] = is_taken
        return self.take(np.flatnonzero(kept))

    def with_noise(self, noise: Noise | None, rng: np.random.Generator) -> Self:
        """A part is shuffled, so its first rows are a sample, which says well enough which classes are near."""
        if noise is None:
            return self
        sample = self.features.encode(self.encoding, self.rows[: max(1, _SAMPLE_VALUES // self.encoding.width)])
        return replace(self, labels=noise.apply(self.objective, self.labels, sample, rng))


def _by_subgroup(strata: Ints, subgroups: NDArray[np.object_]) -> Ints:
    """A subgroup's rows of one stratum make a stratum of their own, if they are enough to share out in proportion."""
    numbers = np.unique(subgroups, return_inverse=True)[1]
    _, cells, counts = np.unique(strata * (numbers.max() + 1) + numbers, return_inverse=True, return_counts=True)
    return np.where(counts[cells] >= _FEWEST_IN_STRATUM, strata.max() + 1 + cells, strata)


def by_row(labels: Ints, fingerprints: Ints, shares: Sequence[float], rng: np.random.Generator) -> Ints:
    """Which part each row goes to, with classes in proportion. Copies stay together."""
    _, originals, copy_of = np.unique(fingerprints, return_index=True, return_inverse=True)
    part_of = np.empty(len(originals), dtype=np.intp)
    for label in np.unique(labels[originals]):
        members = rng.permutation(np.flatnonzero(labels[originals] == label))
        part_of[members] = np.repeat(np.arange(len(shares)), _sizes(len(members), shares))
    return part_of[copy_of]


def _sizes(count: int, shares: Sequence[float]) -> list[int]:
    """Every part gets a row while there are enough. The first takes what rounding leaves."""
    sizes = [0] * len(shares)
    for position in range(1, len(shares)):
        later = len(shares) - position - 1
        room = count - 1 - sum(sizes)
        sizes[position] = min(max(1, min(round(count * shares[position]), room - later)), room)
    sizes[0] = count - sum(sizes)
    return sizes


def joined_groups(groups: Ints, fingerprints: Ints) -> Ints:
    """Groups numbered from 0, with those that hold copies of one row made into one."""
    _, originals, copy_of = np.unique(fingerprints, return_index=True, return_inverse=True)
    numbers = np.unique(groups, return_inverse=True)[1]
    return connected_groups(numbers, numbers[originals[copy_of]], numbers.max() + 1)[numbers]


def by_group(labels: Ints, groups: Ints, shares: Sequence[float], rng: np.random.Generator) -> Ints:
    """Each group in turn, the larger ones mostly first, joins the part that it brings nearest to its share."""
    sizes, labels = np.bincount(groups), np.unique(labels, return_inverse=True)[1]
    members = np.split(labels[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    targets = np.outer(shares, np.bincount(labels))
    held, part_of = np.zeros_like(targets), np.empty(len(sizes), dtype=np.intp)
    # By size alone, the order would be the same under every seed, and so would the split.
    for turn, group in enumerate(np.argsort(-sizes * rng.uniform(0.5, 1.5, len(sizes)))):
        counts = np.bincount(members[group], minlength=targets.shape[1])
        costs = ((2 * (held - targets) + counts) * counts / targets).sum(axis=1)
        if (is_empty := ~held.any(axis=1)).sum() >= len(sizes) - turn:
            costs[~is_empty] = np.inf
        part_of[group] = costs.argmin()
        held[part_of[group]] += counts
    return part_of[groups]
