"""Vectors that stay in a file, and embedding into one: memory stays small, and a run can be taken up again."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from datajoust.arrays import Floats, blocks
from datajoust.prepare.embedders import BATCH, Embedder, Unreadable
from datajoust.prepare.embedders.networks import preparing
from datajoust.prepare.writer import UNFINISHED, Progress


class DiskVectors:
    """Rows of float32 are read as they are asked for. Mapping the file would bring all of it into the process."""

    ndim = 2

    def __init__(self, path: Path, shape: tuple[int, ...], offset: int = 0) -> None:
        self._path, self.shape, self._offset = path, shape, offset

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, chosen: Any) -> Floats:
        rows = np.array(range(len(self))[chosen] if isinstance(chosen, slice) else chosen, dtype=np.int64)
        found = np.empty((rows.size, self.shape[1]), dtype=np.float32)
        with self._path.open("rb", buffering=0) as file:
            for row, vector in zip(rows.ravel().tolist(), found, strict=True):
                file.seek(self._offset + row * vector.nbytes)
                if file.readinto(vector.data) != vector.nbytes:
                    raise IndexError(row)
        return found.reshape(*rows.shape, self.shape[1])


def on_disk(path: Path, rows: int) -> Floats:
    """Of a file that holds nothing else."""
    if not rows:
        return np.zeros((0, 1), dtype=np.float32)
    return cast(Floats, DiskVectors(path, (rows, path.stat().st_size // (4 * rows))))


def unmapped(vectors: Floats) -> Floats:
    """The same rows, where they are a whole mapped file of float32."""
    file = vectors.base
    if isinstance(file, np.memmap) and file.filename and file.dtype == np.float32 and file.flags.c_contiguous:
        return cast(Floats, DiskVectors(Path(file.filename), file.shape, file.offset))
    return vectors


@dataclass(frozen=True)
class _Batch:
    """A line of the journal, which is written once the batch's vectors are."""

    stamp: str
    end: int  # of its vectors in the file
    unreadable: list[tuple[int, str]]


def work_file(folder: Path, name: str) -> Path:
    """A place inside the challenge folder, which is cleared when the challenge is complete."""
    (work := folder / f"{UNFINISHED}embedding").mkdir(parents=True, exist_ok=True)
    return work / hashlib.sha256(name.encode()).hexdigest()[:16]


def embed_rows(
    embedder: Embedder, stamps: Sequence[str], read: Callable[[int], Any], path: Path, progress: Progress
) -> tuple[Floats, dict[int, str], int]:
    """The vectors of the readable rows, why each other row is not, and how many rows an earlier run had done.

    `read` gives the embedder's input for a row, whose stamp changes whenever that input may have.
    """
    parts, maker = list(blocks(len(stamps), BATCH)), repr(embedder)
    wanted = [hashlib.sha256(repr((maker, stamps[part])).encode()).hexdigest() for part in parts]
    journal_path = path.with_suffix(".jsonl")
    done = _still_valid(journal_path, wanted, path.stat().st_size if path.exists() else 0)
    resumed = min(len(done) * BATCH, len(stamps))
    with path.open("ab") as vectors, journal_path.open("w") as journal, preparing():
        journal.writelines(f"{json.dumps(asdict(batch))}\n" for batch in done)
        journal.flush()
        vectors.truncate(done[-1].end if done else 0)
        for number in progress(range(len(done), len(parts)), f"Embedding {len(stamps) - resumed:,} rows"):
            found, unreadable = _embed_batch(embedder, range(len(stamps))[parts[number]], read)
            vectors.write(found.tobytes())
            done.append(_Batch(wanted[number], vectors.seek(0, os.SEEK_END), unreadable))
            print(json.dumps(asdict(done[-1])), file=journal, flush=True)
    reasons = dict(pair for batch in done for pair in batch.unreadable)
    return on_disk(path, len(stamps) - len(reasons)), reasons, resumed


def _still_valid(journal: Path, wanted: list[str], size: int) -> list[_Batch]:
    done = []
    with suppress(FileNotFoundError, ValueError, TypeError):  # no journal, or a last line that was cut short
        for line, stamp in zip(journal.read_text().splitlines(), wanted, strict=False):
            if (batch := _Batch(**json.loads(line))).stamp != stamp or batch.end > size:
                break
            done.append(batch)
    return done


def _embed_batch(embedder: Embedder, rows: range, read: Callable[[int], Any]) -> tuple[Floats, list[tuple[int, str]]]:
    inputs, unreadable = {}, []
    for row in rows:
        try:
            inputs[row] = read(row)
        except Unreadable as error:
            unreadable.append((row, str(error)))
    vectors = np.asarray(embedder.embed_batch(list(inputs.values())) if inputs else np.zeros((0, 1)), dtype=np.float32)
    finite = np.isfinite(vectors).all(axis=1)
    unreadable += [(list(inputs)[row], "its vector holds NaN or infinity") for row in np.flatnonzero(~finite)]
    return vectors[finite], unreadable
