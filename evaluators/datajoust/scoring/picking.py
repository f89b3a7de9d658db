"""Rows as a notebook sees them, and how a caller picks some: by ids, by positions or by a mask."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints, Labels
from datajoust.core.errors import Problem, Refused, Rejected, counted, listed, quoted
from datajoust.data.raw import Raw
from datajoust.data.rows import RowSet
from datajoust.objectives import Objective


class Rows:
    """One set of rows, or some of them. `ids`, `labels` and `vectors` are in the same order. Iterating gives the ids.

    `rows[picks]` takes ids, positions, a slice or a mask. Where ids are numbers too, use `at` or `with_ids`.
    """

    def __init__(self, name: str, source: RowSet, objective: Objective, numbers: Ints | None = None) -> None:
        self.name, self.source, self._objective = name, source, objective
        self._numbers = numbers  # None for the whole set, whose arrays then stay mapped

    def __len__(self) -> int:
        return len(self.source if self._numbers is None else self._numbers)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __repr__(self) -> str:
        labelled = "labelled" if self._objective.is_labelled(self.source) else "unlabelled"
        return f"<{counted(len(self), f'{labelled} row')} of {self.source.vectors.shape[1]:,} dimensions>"

    # What they hold

    @property
    def positions(self) -> Ints:
        """Of each, in the whole set."""
        return np.arange(len(self)) if self._numbers is None else self._numbers

    @cached_property
    def ids(self) -> NDArray[Any]:
        ids = self.source.table["id"]
        return np.asarray((ids if self._numbers is None else ids.take(self._numbers)).to_numpy())

    @cached_property
    def labels(self) -> Labels | None:
        """Class names, numbers or, for multi-label data, rows x classes of booleans. None where teams supply them."""
        objective = self._objective
        if not objective.is_labelled(self.source):
            return None
        labels = objective.labels(self.source)
        return objective.values(labels if self._numbers is None else labels[self._numbers])

    @cached_property
    def vectors(self) -> Floats:
        """Those of a whole set are memory-mapped and read-only."""
        return self.source.vectors if self._numbers is None else self.source.vectors[self._numbers]

    @property
    def raw(self) -> Raw | None:
        """The pixels, samples or documents that a network learns from."""
        raw = self.source.raw
        return raw if raw is None or self._numbers is None else raw[self._numbers]

    def to_frame(self, *, vectors: bool = False) -> Any:
        """A pandas data frame of `id`, any `label` and, if asked for, a column for each dimension."""
        try:
            import pandas
        except ImportError:
            raise Refused("A data frame needs pandas. Install it with: pip install pandas") from None
        frame = pandas.DataFrame({"id": self.ids})
        if (labels := self.labels) is not None:
            frame["label"] = labels if labels.ndim == 1 else self._objective.texts(labels)
        return frame.join(pandas.DataFrame(self.vectors).add_prefix("x")) if vectors else frame

    # Picking

    def __getitem__(self, picks: Any) -> Rows:
        found = self._resolved(picks)
        return self.with_ids(found) if isinstance(found, list) else self._part(found)

    def at(self, positions: Any) -> Rows:
        """The rows at these positions, counted from 0."""
        return self._part(self._within(_as_array(positions)))

    def with_ids(self, ids: Any) -> Rows:
        """The rows with these ids, which may be given as numbers."""
        wanted = list(map(str, _as_array(ids).tolist()))
        found = self._find(wanted)
        if unknown := [quoted(one) for one in wanted if one not in found]:
            raise Refused(f"There is no id {listed(unknown, 5)} among {self._title}.")
        return self._part(np.array([found[one] for one in wanted], dtype=np.intp))

    def ids_of(self, picks: Any) -> list[str]:
        """For a benchmark to write an answer with. Its reader finds the ids that are unknown or repeated."""
        if isinstance(found := self._resolved(picks), list):
            return found
        distinct, counts = np.unique(found, return_counts=True)
        if repeated := distinct[counts > 1].tolist():
            raise Rejected(*(Problem("repeated-id", f"position {one} is given more than once") for one in repeated))
        return self.source.ids(found if self._numbers is None else self._numbers[found])

    @property
    def _title(self) -> str:
        return f"{'the' if self._numbers is None else 'these'} {len(self):,} {self.name} rows"

    def _part(self, positions: Ints) -> Rows:
        numbers = positions if self._numbers is None else self._numbers[positions]
        return Rows(self.name, self.source, self._objective, numbers)

    def _find(self, ids: list[str]) -> dict[str, int]:
        return self.source.find(ids) if self._numbers is None else {one: at for at, one in enumerate(self.ids)}

    def _resolved(self, picks: Any) -> Ints | list[str]:
        """Positions as an array, or ids as a list."""
        if isinstance(picks, Rows):
            if picks.source.names.vectors != self.source.names.vectors:
                raise Refused(f"These {picks.name} rows are not among {self._title} of this task.")
            return list(picks)
        if isinstance(picks, slice):
            return np.arange(*picks.indices(len(self)))
        values = _as_array(picks)
        if values.dtype.kind == "b":
            return self._masked(picks, values)
        if values.dtype.kind in "OU" or getattr(picks, "name", None) == "id":  # pandas, with a column of that name
            return list(map(str, values.tolist()))
        if len(values) == len(self) > 2 and np.isin(values, (0, 1)).all():
            raise Refused("These are all 0 or 1. A mask holds True and False: write `values == 1`.")
        return self._ids_or_positions(values) if self._has_numbers_as_ids else self._within(values)

    def _masked(self, picks: Any, mask: NDArray[np.bool]) -> Ints | list[str]:
        # A pandas Series may have been sorted or filtered, so its index decides, unless that only counts from 0.
        if hasattr(picks, "items") and (picks.index.name == "id" or list(picks.index) != list(range(len(mask)))):
            return self._resolved(picks.index[mask])
        if len(mask) != len(self):
            raise Refused(f"A mask needs a True or False for each of {self._title}, and this one has {len(mask):,}.")
        return np.flatnonzero(mask)

    @cached_property
    def _has_numbers_as_ids(self) -> bool:
        import pyarrow.compute as pc

        return bool(pc.any(pc.match_substring_regex(self.source.table["id"], r"^-?\d+(\.0*)?$")).as_py())

    def _ids_or_positions(self, numbers: NDArray[Any]) -> Ints | list[str]:
        """Only where the numbers can mean one thing. An id with a slip in it must not turn them all into positions."""
        ids = list(map(str, _whole(numbers).tolist()))
        found = self._find(ids)
        are_ids, are_positions = all(one in found for one in ids), ((numbers >= 0) & (numbers < len(self))).all()
        if are_ids and (not are_positions or [found[one] for one in ids] == numbers.tolist()):
            return ids
        if not are_ids and np.array_equal(np.sort(numbers), np.arange(len(self))):
            return self._within(numbers)
        advice = f"Say which, with `{self.name}.with_ids(numbers)` or `{self.name}.at(numbers)`."
        raise Refused(f"The ids of {self._title} are numbers, so {listed(ids, 3)} could be ids or positions. {advice}")

    def _within(self, numbers: NDArray[Any]) -> Ints:
        if len(outside := numbers[(_whole(numbers) < -len(self)) | (numbers >= len(self))]):
            known = f"those of {self._title} run from 0 to {len(self) - 1:,}"
            raise Refused(f"There is no position {listed(map(str, outside), 5)}: {known}.")
        return np.asarray(numbers.astype(np.intp) % max(1, len(self)))


def _whole(numbers: NDArray[Any]) -> NDArray[Any]:
    if numbers.dtype.kind not in "iu":
        given = listed(map(repr, numbers[:4].tolist()), 3)
        raise Refused(f"Positions are integers, and these are not: {given}. To take the best, use `np.argsort`.")
    return numbers


def _as_array(picks: Any) -> NDArray[Any]:
    """Of one dimension, and all of one kind. Text stays as Python's own, since NumPy's would pad every id."""
    if isinstance(picks, tuple) and len(picks) == 1 and _is_nested(picks[0]):  # as `np.where` gives
        picks = picks[0]
    if isinstance(picks, str | int | np.integer):
        picks = [picks]
    if not isinstance(picks, Iterable) or isinstance(picks, Mapping | bytes) or getattr(picks, "ndim", 1) != 1:
        shape = f" of shape {tuple(picks.shape)}" if hasattr(picks, "shape") else ""
        raise Refused(f"Rows are picked by ids, positions or a mask, and this is a {type(picks).__name__}{shape}.")
    if hasattr(picks, "__array__") and (array := np.asarray(picks)).dtype.kind != "O" and len(array):
        return array
    items = sorted(picks, key=str) if isinstance(picks, Set) else list(picks)
    if items and all(isinstance(item, str) for item in items):
        return np.array(items, dtype=object)
    if odd := [item for item in items if isinstance(item, str) or item is None or _is_nested(item)]:
        shown = listed(dict.fromkeys(map(repr, [*items[:2], odd[0]])))
        raise Refused(f"Rows are picked by a flat list of ids, or one of positions, and this holds {shown}.")
    return np.array(items, dtype=None if items else np.intp)


def _is_nested(item: Any) -> bool:
    """`np.ndim` would raise an error of its own for a ragged one."""
    return isinstance(item, Iterable) and not isinstance(item, str | bytes) and getattr(item, "ndim", 1) > 0
