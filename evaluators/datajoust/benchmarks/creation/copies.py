"""Uploaded rows that are copies or near-copies of hidden test rows. Only organizers are told."""

from dataclasses import dataclass

import numpy as np

from datajoust.arrays import Floats, Ints, blocks, fingerprint
from datajoust.benchmarks.creation.uploads import Upload
from datajoust.errors import counted, printable
from datajoust.folder.rowset import RowSet
from datajoust.results import Column, Table

# Distances are shares of the gap between a test row and the nearest different one.
COPY = 0.001
NEAR_COPY = 0.5
MAX_LISTED = 200
_CLEARLY_NEARER = 0.7
_MAX_CALIBRATION_ROWS = 1000
_BLOCK = 1024
_COLUMNS = [
    Column(name="uploaded", title="Uploaded row"),
    Column(name="test_row", title="Test row"),
    Column(name="likeness", title="Likeness"),
    Column(name="distance", title="Relative distance", decimals=3),
]


@dataclass(frozen=True)
class _Nearest:
    rows: Ints
    distances: Floats


def _nearest(queries: Floats, vectors: Floats, among: Ints, but: Ints | None = None) -> _Nearest:
    """Each query's nearest of the rows `among`, other than its own row in `but`."""
    best, rows = np.full(len(queries), np.inf), np.full(len(queries), among[0])
    centre = queries.mean(axis=0)  # Far from the origin, single precision would lose the differences.
    for part in blocks(len(among), _BLOCK):
        held = np.asarray(vectors[among[part]] - centre, dtype=np.float32)
        lengths = np.einsum("ij,ij->i", held, held)
        for block in blocks(len(queries), _BLOCK):
            squares = lengths - 2 * (np.asarray(queries[block] - centre, dtype=np.float32) @ held.T)
            if but is not None:
                squares[but[block, None] == among[part]] = np.inf
            is_nearer = squares.min(axis=1) < best[block]
            rows[block] = np.where(is_nearer, among[part][squares.argmin(axis=1)], rows[block])
            best[block] = np.minimum(best[block], squares.min(axis=1))
    return _Nearest(rows, np.linalg.norm(queries - vectors[rows], axis=1))


class CopyFinder:
    """For one hidden split. It is kept between submissions."""

    def __init__(self, test: RowSet, visible: list[RowSet]) -> None:
        self._test, self._visible = test, visible
        self._distinct = np.sort(np.unique(fingerprint(test.vectors), return_index=True)[1])
        honest = np.concatenate([rows.vectors[:_MAX_CALIBRATION_ROWS] for rows in visible])
        # In few dimensions, honest rows come close by chance. In any number, the square of the distance that one
        # in a hundred is within is about the distance that one in ten thousand is within.
        self._limit = float(np.clip(np.quantile(self._relative(honest)[1], 0.01) ** 2, COPY, NEAR_COPY))

    def _relative(self, vectors: Floats) -> tuple[_Nearest, Floats]:
        test = self._test.vectors
        nearest = _nearest(vectors, test, self._distinct)
        matched, positions = np.unique(nearest.rows, return_inverse=True)
        gaps = _nearest(test[matched], test, self._distinct, but=matched).distances[positions]
        return nearest, nearest.distances / np.maximum(gaps, 1e-30)

    def find(self, upload: Upload, vectors: Floats) -> Table | None:
        nearest, relative = self._relative(vectors)
        suspects = np.flatnonzero(relative <= self._limit)
        for rows in self._visible:  # A row that the team was given may happen to be like a test row.
            if len(suspects):
                given = _nearest(vectors[suspects], rows.vectors, np.arange(len(rows)))
                suspects = suspects[nearest.distances[suspects] < _CLEARLY_NEARER * given.distances]
        if not len(suspects):
            return None
        listed = suspects[np.argsort(relative[suspects], kind="stable")][:MAX_LISTED]
        found: list[dict[str, str | int | float]] = [
            {
                "uploaded": printable(upload.origins[row]),
                "test_row": test_id,
                "likeness": "copy" if relative[row] <= COPY else "near-copy",
                "distance": float(relative[row]),
            }
            for row, test_id in zip(listed, self._test.ids(nearest.rows[listed]), strict=True)
        ]
        copies = int((relative[suspects] <= COPY).sum())
        caption = (
            f"{counted(copies, 'copy', 'copies')} and {counted(len(suspects) - copies, 'near-copy', 'near-copies')} "
            f"among {counted(len(vectors), 'row')}. A distance of 1 is that from the test row to the next test row. "
            "A few may be chance, above all in a table of few columns."
        )
        return Table(title="Copies of test rows", caption=caption, columns=_COLUMNS, rows=found, confidential=True)
