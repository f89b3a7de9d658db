"""From columns to vectors. Whatever is fitted is fitted on the rows given, and can be stored as JSON."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, model_validator

from datajoust.arrays import Floats, Ints, blocks, fingerprint, rows_per_block
from datajoust.data.documents.near_copies import first_near_copies
from datajoust.data.labels import ClassNumbers, class_name, fold_label
from datajoust.data.media.zips import Media
from datajoust.data.raw import Documents, Raw
from datajoust.data.tables.columns import is_missing
from datajoust.folder.fields import Spec
from datajoust.prepare.embedders import Embedder

# An `embedded` column holds what an embedder made of files or texts, and a `vector` column was brought as numbers.
Kind = Literal["number", "category", "text", "embedded", "vector"]
Values = NDArray[Any]  # numbers, strings as objects, or a vector for each row
MAX_CATEGORIES = 200
FARTHEST = 1000  # standard deviations, so that one wild value cannot overflow a fit
FILES = "file"  # the name of the one column that images or clips make


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    values: Values
    needs_scaling: bool = True
    texts: Values | None = None  # what an `embedded` column of a table was made from

    def fingerprints(self) -> Ints:
        if self.values.ndim == 2 and self.texts is None:
            return fingerprint(self.values)
        if self.kind == "number":
            return np.asarray(np.nan_to_num(self.values + 0.0, nan=np.inf).view(np.uint64))
        texts = self.values if self.texts is None else self.texts
        keys = (_category(" ".join(text.split())).encode() for text in texts)
        return np.array([int.from_bytes(hashlib.sha256(key).digest()[:8]) for key in keys], dtype=np.uint64)


def _category(cell: str) -> str:
    folded = "" if is_missing(cell) else fold_label(cell)
    return folded if isinstance(folded, str) else f"{folded.normalize():f}"


class _Fitted(Spec):
    name: str


class Number(_Fitted):
    kind: Literal["number"] = "number"
    median: float  # stands in for a missing value
    mean: float
    scale: PositiveFloat
    marks_missing: bool

    @classmethod
    def of(cls, name: str, values: Floats) -> Self:
        present = values[~np.isnan(values)]
        known = present if len(present) else np.zeros(1)
        scale = known.std() if np.ptp(known) else 0
        figures = {"median": np.median(known), "mean": known.mean(), "scale": scale or 1}
        return cls(name=name, marks_missing=len(present) < len(values), **figures)

    @property
    def width(self) -> int:
        return 1 + self.marks_missing

    def apply(self, values: Values, embedder: Embedder | None) -> Floats:
        with np.errstate(over="ignore"):
            scaled = (np.where(missing := np.isnan(values), self.median, values) - self.mean) / self.scale
        return np.column_stack([scaled.clip(-FARTHEST, FARTHEST), missing][: self.width])


class Category(_Fitted):
    kind: Literal["category"] = "category"
    categories: list[str] = Field(min_length=1, max_length=MAX_CATEGORIES)  # any other value is all zeros
    as_written: bool = False  # else in lower case, with one category for every word that means "missing"

    @classmethod
    def of(cls, name: str, values: Values) -> Self:
        counts = Counter(map(class_name, values))
        commonest = sorted(counts, key=lambda one: (-counts[one], one))[:MAX_CATEGORIES]
        return cls(name=name, categories=sorted(commonest), as_written=True)

    @property
    def width(self) -> int:
        return len(self.categories)

    def apply(self, values: Values, embedder: Embedder | None) -> Floats:
        positions = {category: position for position, category in enumerate(self.categories)}
        numbers = {cell: positions.get(_category(cell), self.width) for cell in set(values)}
        if self.as_written:
            known = ClassNumbers(self.categories)
            numbers |= {cell: number for cell in numbers if (number := known.find(cell)) is not None}
        return np.eye(self.width + 1, self.width, dtype=np.float32)[[numbers[cell] for cell in values]]


class Text(_Fitted):
    kind: Literal["text"] = "text"
    learnt: dict[str, Any]  # the embedder's parameters
    width: PositiveInt

    @classmethod
    def of(cls, name: str, values: Values, embedder: Embedder) -> Self:
        fitted = embedder.fitted(values.tolist())
        return cls(name=name, learnt=fitted.model_dump(), width=fitted.embed_batch([""]).shape[1])

    def apply(self, values: Values, embedder: Embedder | None) -> Floats:
        assert embedder is not None
        return embedder.model_validate(self.learnt).embed_batch(values.tolist())


class Scaled(_Fitted):
    kind: Literal["embedded", "vector"]
    width: PositiveInt
    mean: list[float] = []  # empty where the vectors are used as they are
    scale: list[PositiveFloat] = []

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if (len(self.mean), len(self.scale)) not in ((0, 0), (self.width, self.width)):
            raise ValueError("a mean and a scale are needed for every dimension")
        return self

    @classmethod
    def of(cls, column: Column, rows: Ints) -> Self:
        shape = {"name": column.name, "kind": column.kind, "width": column.values.shape[1]}
        if not column.needs_scaling:
            return cls.model_validate(shape)
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler()
        for block in blocks(len(rows), rows_per_block(column.values)):
            scaler.partial_fit(column.values[rows[block]])
        # A feature that hardly varies in a small reference would otherwise swamp the rest.
        scale = np.maximum(scaler.scale_, 0.01 * np.median(scaler.scale_))
        return cls.model_validate(shape | {"mean": scaler.mean_.tolist(), "scale": scale.tolist()})

    def apply(self, values: Values, embedder: Embedder | None) -> Floats:
        return np.clip((values - self.mean) / self.scale, -FARTHEST, FARTHEST) if self.mean else values


class Encoding(BaseModel):
    columns: list[Annotated[Number | Category | Text | Scaled, Field(discriminator="kind")]] = Field(min_length=1)

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    def apply(self, values: Mapping[str, Values], embedder: Embedder | None) -> Floats:
        return np.hstack([column.apply(values[column.name], embedder) for column in self.columns], dtype=np.float32)


@dataclass(frozen=True)
class Features:
    """What is known of every row before anything is fitted."""

    columns: Sequence[Column]
    embedder: Embedder | None = None
    media: Callable[[int], Media] | None = None  # a row's thumbnail or clip, where participants are to get it
    bit_depth: int | None = None  # of images that are stored in more than 8 bits
    raw: Callable[[Ints], Raw] | None = None  # decodes these rows, where the fixed model learns from that
    documents: Documents | None = None  # where each row is one text and nothing else

    @cached_property
    def fingerprints(self) -> Ints:
        """Equal for rows that are copies of each other, and for documents that are mostly the same text."""
        hashes = self.columns[0].fingerprints()
        for column in self.columns[1:]:
            # Whole numbers differ in their high bits alone, which multiplying would lose.
            hashes = (hashes ^ (hashes >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) + column.fingerprints()
        return hashes if self.documents is None else hashes[first_near_copies(self.documents)]

    @property
    def loses_detail(self) -> bool:
        """Whether different rows can get the same vector, as those do whose words are all unknown."""
        return any(column.values.ndim == 1 or column.texts is not None for column in self.columns)

    def cells(self, row: int) -> dict[str, Any]:
        """A row of a table as it came, with its texts in place of their vectors."""
        return {one.name: (one.values if one.texts is None else one.texts)[row] for one in self.columns}

    def fit(self, rows: Ints) -> Encoding:
        return Encoding(columns=[self._fit(column, rows) for column in self.columns])

    def _fit(self, column: Column, rows: Ints) -> Number | Category | Text | Scaled:
        if column.kind == "number":
            return Number.of(column.name, column.values[rows])
        if column.kind == "category":
            return Category.of(column.name, column.values[rows])
        if column.kind == "text" and self.embedder:
            return Text.of(column.name, column.values[rows], self.embedder)
        return Scaled.of(column, rows)

    def encode(self, encoding: Encoding, rows: Ints) -> Floats:
        return encoding.apply({column.name: column.values[rows] for column in self.columns}, self.embedder)
