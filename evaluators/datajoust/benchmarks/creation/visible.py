"""What a method is given of a creation task, and how the training set that it returns becomes a file."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from datajoust.arrays import Floats, Ints, Labels, turns_within
from datajoust.benchmarks.creation.reading import encoding_of, label_headings, read_columns
from datajoust.benchmarks.creation.spec import CreationSpec, CreationTask
from datajoust.core.errors import InvalidChallenge, Problem, Refused, listed
from datajoust.data.archives import pack
from datajoust.data.media.clips import encode_wav
from datajoust.data.media.images import encode_png, is_grey
from datajoust.data.media.zips import Media
from datajoust.data.tables.columns import ColumnTable, read_table, write_safe_table
from datajoust.data.text import decode
from datajoust.objectives import Objective
from datajoust.prepare.embedders.columns import Encoding
from datajoust.scoring.benchmark import in_order
from datajoust.scoring.track import Track

_SIZED_ROWS = 100
_PAIRS = "a list of (example, label) pairs"


@dataclass(frozen=True)
class VisibleTask:
    medium: str  # images, audio or table
    cap: int  # or fewer, where that many files like the pool's would make too large a submission
    classes: list[str]
    # A pool row as it can be sent: a Pillow image, mono samples at 16 kHz, or a dict of a table's cells.
    example: Callable[[int], Any]
    pool: Floats
    labels: Labels  # of the pool, in the objective's form: for classification, as positions in `classes`
    dev_vectors: Floats  # empty where the task has no dev split
    dev_labels: Labels
    objective: Objective

    @classmethod
    def of(cls, track: Track[CreationSpec], task: CreationTask) -> Self:
        spec, pool = track.spec, track.rows(task.pool)
        example = _table_rows(track, task, task.table) if task.table else _decoded_files(track, task)
        largest = max(_size(example(row)) for row in range(min(len(pool), _SIZED_ROWS)))
        cap = max(2, min(spec.cap, int(0.9 * track.description.limits.max_bytes) // largest))
        objective = spec.objective_of(task)
        labels, dev = objective.labels(pool), track.rows(task.dev) if task.dev else None
        checked = (dev.vectors, objective.labels(dev)) if dev else (pool.vectors[:0], labels[:0])
        return cls(spec.medium, cap, task.classes, example, pool.vectors, labels, *checked, objective)

    @cached_property
    def label_texts(self) -> list[str]:
        """Of the pool, as they can be sent."""
        return self.objective.texts(self.labels)

    @cached_property
    def strata(self) -> Ints:
        """A number for each pool row: its class, its rarest class, or its range of the label."""
        return self.objective.strata(self.labels)

    def within_cap(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """These rows or, where they are too many, a sample that takes the strata in turn."""
        rows = rng.permutation(rows)
        return rows[np.argsort(turns_within(self.strata[rows]), kind="stable")[: self.cap]]


def _size(example: Any) -> int:
    """At most about this many bytes in a submission, where a sample of a clip takes two."""
    if isinstance(example, dict):
        return sum(len(str(np.asarray(cell).tolist()).encode()) + 20 for cell in example.values())
    return 300 + int(np.asarray(example).size) * (2 if isinstance(example, np.ndarray) else 1)


def pool_table(track: Track[CreationSpec], name: str, encoding: Encoding) -> ColumnTable:
    return read_table(decode(track.files.path(name).read_bytes()), label_headings(encoding))


def _table_rows(track: Track[CreationSpec], task: CreationTask, name: str) -> Callable[[int], Any]:
    encoding = encoding_of(track, task)
    columns = read_columns(pool_table(track, name, encoding), encoding)
    return lambda row: {column.name: columns[column.name][row] for column in encoding.columns}


def _decoded_files(track: Track[CreationSpec], task: CreationTask) -> Callable[[int], Any]:
    pool, kind = track.rows(task.pool), track.spec.file_kind

    def example(row: int) -> Any:
        if (media := pool.media(row_id := pool.ids(np.array([row]))[0])) is None:
            raise InvalidChallenge(Problem("media", f"there is no file for row {row_id}", task.pool.media))
        return kind.read(io.BytesIO(media[1]))

    return example


def write_upload(track: Track[CreationSpec], task: CreationTask, answer: Any) -> tuple[str, bytes]:
    """`answer` is (example, label) pairs or, for a table, also a data frame."""
    spec = track.spec
    if spec.medium == "table" and hasattr(answer, "columns"):
        rows = answer.astype(object).where(answer.notna(), None).itertuples(index=False)
        cells = (list(map(_cell, row)) for row in rows)
        return task.name + spec.suffix, write_safe_table(list(map(str, answer.columns)), cells)
    pairs = in_order(answer, task.name, _PAIRS)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise Refused(f"The answer to task {task.name} must be {_PAIRS}.")
    text_of = spec.objective_of(task).text_of
    pairs = [(example, text_of(label)) for example, label in pairs]
    content = table_of(encoding_of(track, task), pairs) if spec.medium == "table" else _zip(spec, pairs)
    return task.name + spec.suffix, content


def table_of(encoding: Encoding, pairs: list[Any]) -> bytes:
    names = [column.name for column in encoding.columns]
    if not all(isinstance(example, Mapping) and example.keys() >= set(names) for example, _ in pairs):
        raise Refused(f"Each example must be a dict with the keys {listed(names)}.")
    rows = ([str(label), *(_cell(example[name]) for name in names)] for example, label in pairs)
    return write_safe_table([label_headings(encoding)[0], *names], rows)


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(str, value))}]"
    return "" if value is None or value != value else str(value)


def _zip(spec: CreationSpec, pairs: list[Any]) -> bytes:
    """With a listing and not folders, since a class's name need not be fit for a folder."""
    media = (_as_file(spec, example) for example, _ in pairs)
    files = {f"{number:05}{suffix}": content for number, (suffix, content) in enumerate(media)}
    rows = [(name, str(label)) for name, (_, label) in zip(files, pairs, strict=True)]
    return pack(files | {"metadata.csv": write_safe_table(["file_name", "label"], rows)})


def _as_file(spec: CreationSpec, example: Any) -> Media:
    if isinstance(example, str | PathLike):
        return Path(example).suffix, Path(example).read_bytes()
    is_array = isinstance(example, np.ndarray) and example.size > 0
    if spec.medium == "audio":
        if is_array and example.ndim == 1 and example.dtype.kind == "f":
            return encode_wav(example)
        raise Refused("Each example must be a path, or a one-dimensional array of floats at 16 kHz.")
    from PIL import Image

    if is_array and example.dtype == np.uint8 and example.ndim > 1 and example.shape[2:] in ((), (3,), (4,)):
        example = Image.fromarray(example)
    if not isinstance(example, Image.Image):
        raise Refused("Each example must be a path, a Pillow image, or an array of uint8 pixels in rows and columns.")
    return encode_png(example.convert("L") if example.mode == "RGB" and is_grey(example) else example)
