"""Checks of data files that every benchmark needs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import pyarrow.compute as pc

from datajoust.arrays import Floats, Ints, blocks
from datajoust.errors import InvalidChallenge, counted, listed
from datajoust.folder.rowset import RowSet
from datajoust.folder.validation import Finding

_BLOCK_VALUES = 2**21


class RowChecker:
    """Remembers what it has scanned, since tasks often share one large pool."""

    def __init__(self) -> None:
        self._fingerprints: dict[str, Ints] = {}
        self._findings: dict[RowSet, list[Finding]] = {}
        self._readable: set[RowSet] = set()

    def check_splits(self, splits: Mapping[str, RowSet], *, compare_vectors: bool = True) -> Iterator[Finding]:
        """Faults within each of a task's row sets, and rows that two of them share."""
        for key, rows in splits.items():
            if rows not in self._findings:
                self._findings[rows] = list(self._check(rows))
            yield from (finding.under(key) for finding in self._findings[rows])
        readable = [(key, rows) for key, rows in splits.items() if rows in self._readable]
        scanned = [(key, rows) for key, rows in readable if rows.names.vectors in self._fingerprints]
        widths = {key: rows.vectors.shape[1] for key, rows in scanned}
        for key, width in widths.items():
            first = next(iter(widths))
            if width != widths[first]:
                message = f"the vectors have {width:,} dimensions, but those of {first} have {widths[first]:,}"
                yield Finding((key, "vectors"), "dimensions", message)
        for (first, earlier), (second, later) in combinations(readable, 2):
            by_id = np.array(sorted(earlier.find(later.table["id"].to_pylist()).values()), dtype=np.intp)
            if len(by_id):
                yield _shared(second, first, "id", earlier.ids(by_id))
            if compare_vectors and first in widths and widths[first] == widths.get(second):
                same = np.isin(self._fingerprints[earlier.names.vectors], self._fingerprints[later.names.vectors])
                if len(by_vector := np.setdiff1d(np.flatnonzero(same), by_id)):
                    yield _shared(second, first, "vector", earlier.ids(by_vector))

    def check_labels(self, rows: RowSet, classes: Sequence[str]) -> Iterator[Finding]:
        if rows in self._readable:
            try:
                if len(np.unique(rows.labels(classes))) < 2:
                    yield Finding(("rows",), "single-class", f"all rows of {rows.names.rows} have one label")
            except InvalidChallenge as error:
                yield from findings_of(error, "rows")

    def is_readable(self, rows: RowSet) -> bool:
        return rows in self._readable

    def _check(self, rows: RowSet) -> Iterator[Finding]:
        try:
            yield from _check_ids(rows)
            self._readable.add(rows)
        except InvalidChallenge as error:
            yield from findings_of(error, "rows")
            return
        try:
            vectors = rows.vectors
        except InvalidChallenge as error:
            self._fingerprints.pop(rows.names.vectors, None)
            yield from findings_of(error, "vectors")
            return
        self._fingerprints[rows.names.vectors], broken = fingerprint(vectors)
        if len(broken):
            where = f"{counted(len(broken), 'row')}: {listed(rows.ids(broken), 3)}"
            yield Finding(("vectors",), "not-finite", f"{rows.names.vectors} has NaN or infinity in {where}")


def findings_of(error: InvalidChallenge, *location: str | int) -> Iterator[Finding]:
    for problem in error.problems:
        line = f", line {problem.line}" if problem.line else ""
        yield Finding(location, problem.rule, f"{problem.file}{line}: {problem.message}")


def _shared(split: str, other: str, likeness: str, ids: list[str]) -> Finding:
    message = f"shares {counted(len(ids), 'row')} with {other} (same {likeness}): {listed(ids, 3)}"
    return Finding((split,), "shared-rows", message)


def _check_ids(rows: RowSet) -> Iterator[Finding]:
    ids, name = rows.table["id"], rows.names.rows
    counts = pc.value_counts(ids)
    if repeated := counts.field("values").filter(pc.greater(counts.field("counts"), 1)).to_pylist():
        yield Finding(("rows",), "repeated-id", f"{name} repeats ids: {listed(repeated, 3)}")
    # Submissions are read without padding, so nobody could pick such a row.
    if unusable := pc.sum(pc.match_substring_regex(ids, r"^$|^\s|\s$|[\r\n]")).as_py():
        yield Finding(("rows",), "invalid-id", f"{name} has {counted(unusable, 'empty or padded id')}")


def fingerprint(vectors: Floats) -> tuple[Ints, Ints]:
    """A 64-bit hash of each row as float32, and the rows that are not finite."""
    width = vectors.shape[1]
    weights = np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64) | np.uint64(1)
    hashes = np.empty(len(vectors), dtype=np.uint64)
    finite = np.empty(len(vectors), dtype=bool)
    for block in blocks(len(vectors), max(1, _BLOCK_VALUES // width)):
        with np.errstate(over="ignore", invalid="ignore"):
            values = vectors[block].astype(np.float32, order="C") + np.float32(0)  # -0.0 becomes 0.0
        finite[block] = np.isfinite(values).all(axis=1)
        hashes[block] = values.view(np.uint32).astype(np.uint64) @ weights
    return hashes, np.flatnonzero(~finite)
