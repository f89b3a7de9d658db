"""Checks of data files that every benchmark needs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from datajoust.arrays import Ints, fingerprint
from datajoust.core.errors import InvalidChallenge, counted, listed
from datajoust.data.located_yaml import Location
from datajoust.data.raw import form_of
from datajoust.data.rows import RowSet
from datajoust.folder.validation import Finding
from datajoust.objectives import Objective
from datajoust.objectives.classification import as_objective

_LARGEST_VALUE = float(np.finfo(np.float32).max)


class RowChecker:
    """Remembers what it has scanned, since tasks often share one large pool."""

    def __init__(self, *, compare_vectors: bool = True) -> None:
        self._compare_vectors = compare_vectors
        self._findings: dict[RowSet, list[Finding]] = {}
        self._readable: set[RowSet] = set()
        self._fingerprints: dict[RowSet, Ints] = {}
        self._widths: dict[RowSet, int] = {}
        self._forms: dict[RowSet, str] = {}  # of raw rows

    def is_readable(self, rows: RowSet) -> bool:
        """Whether its table could be read, once `check_sets` has tried."""
        return rows in self._readable

    def is_sound(self, rows: RowSet) -> bool:
        return self._findings.get(rows) == []

    def check_sets(self, sets: Mapping[Location, RowSet]) -> Iterator[Finding]:
        """Faults within each of one task's row sets, and vectors or raw rows of unequal size."""
        for location, rows in sets.items():
            if rows not in self._findings:
                self._findings[rows] = list(self._check(rows))
            yield from (finding.under(*location) for finding in self._findings[rows])
        scanned = [(location, rows) for location, rows in sets.items() if rows in self._widths]
        for location, rows in scanned:
            first = scanned[0][1]
            if (width := self._widths[rows]) != (expected := self._widths[first]):
                message = f"the vectors have {width:,} dimensions, but {first.names.vectors} has {expected:,}"
                yield Finding((*location, "vectors"), "dimensions", message)
        with_raw = [(location, rows) for location, rows in sets.items() if rows in self._forms]
        for location, rows in with_raw:
            if self._forms[rows] != self._forms[first := with_raw[0][1]]:
                message = f"these are {self._forms[rows]}, but {first.names.raw} holds {self._forms[first]}"
                yield Finding((*location, "raw"), "dimensions", message)

    def check_apart(
        self, location: Location, rows: RowSet, other_name: str, other: RowSet, *, by_id: bool = True
    ) -> Iterator[Finding]:
        """Rows that two sets share. Ids mean something only within one task."""
        same_id = np.array([], dtype=np.intp)
        if by_id and {rows, other} <= self._readable:
            same_id = np.array(sorted(other.find(rows.table["id"].to_pylist()).values()), dtype=np.intp)
        same_vector = same_id[:0]
        if self._compare_vectors and rows in self._fingerprints and other in self._fingerprints:
            alike = np.isin(self._fingerprints[other], self._fingerprints[rows])
            same_vector = np.setdiff1d(np.flatnonzero(alike), same_id)
        for likeness, shared in {"id": same_id, "vector": same_vector}.items():
            if len(shared):
                what = f"{counted(len(shared), 'row')} with {other_name} (same {likeness})"
                yield Finding(location, "shared-rows", f"shares {what}: {listed(other.ids(shared), 3)}")

    def check_labels(
        self, location: Location, rows: RowSet, classes: Sequence[str] | Objective, *, one_class_will_do: bool = False
    ) -> Iterator[Finding]:
        """Against a task's objective or, for classification, its classes."""
        objective = as_objective(classes)
        if rows in self._readable:
            try:
                if objective.why_monotonous(objective.labels(rows)) and not one_class_will_do:
                    yield Finding((*location, "rows"), "single-class", f"all rows of {rows.names.rows} have one label")
            except InvalidChallenge as error:
                yield from findings_of(error, *location, "rows")

    def _check(self, rows: RowSet) -> Iterator[Finding]:
        try:
            yield from check_ids(rows)
            self._readable.add(rows)
        except InvalidChallenge as error:
            yield from findings_of(error, "rows")
        try:
            yield from self._check_vectors(rows)
        except InvalidChallenge as error:
            yield from findings_of(error, "vectors")
        try:
            if rows in self._readable and rows.raw is not None:
                self._forms[rows] = form_of(rows.raw)
        except InvalidChallenge as error:
            yield from findings_of(error, "raw")
        try:
            if rows.media_archive and rows in self._readable:
                for fault in rows.media_archive.faults(rows.table["id"].to_pylist()):
                    yield Finding(("media",), fault.rule, f"{rows.names.media}: {fault}")
        except InvalidChallenge as error:
            yield from findings_of(error, "media")

    def _check_vectors(self, rows: RowSet) -> Iterator[Finding]:
        scans = [
            (fingerprint(part), (np.abs(part) <= np.float64(_LARGEST_VALUE)).all(axis=1))
            for part in rows.vector_blocks()
        ]
        fingerprints, finite = map(np.concatenate, zip(*scans, strict=True))
        self._widths[rows] = rows.open_vectors().shape[1]
        if len(broken := np.flatnonzero(~finite)):
            where = f"{counted(len(broken), 'row')}, counting from 0: {listed(map(str, broken), 3)}"
            yield Finding(("vectors",), "not-finite", f"{rows.names.vectors} has NaN or infinity in {where}")
        if rows in self._readable and len(rows.vectors):
            self._fingerprints[rows] = fingerprints


def findings_of(error: InvalidChallenge, *location: str | int) -> Iterator[Finding]:
    for problem in error.problems:
        line = f", line {problem.line}" if problem.line else ""
        yield Finding(location, problem.rule, f"{problem.file}{line}: {problem.message}")


def check_ids(rows: RowSet) -> Iterator[Finding]:
    ids, name = rows.table["id"], rows.names.rows
    counts = pc.value_counts(ids)
    if repeated := counts.field("values").filter(pc.greater(counts.field("counts"), 1)).to_pylist():
        yield Finding(("rows",), "repeated-id", f"{name} repeats ids: {listed(repeated, 3)}")
    # Submissions are read without padding, so nobody could pick such a row.
    if unusable := pc.sum(pc.match_substring_regex(ids, r"^$|^\s|\s$|[\r\n]")).as_py():
        yield Finding(("rows",), "invalid-id", f"{name} has {counted(unusable, 'empty or padded id')}")
