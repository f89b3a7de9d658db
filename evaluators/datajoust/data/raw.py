"""Raw rows: images, recordings or documents, decoded once into a mapped array. A fit reads only the rows it uses.

Images are uint8 of shape (rows, height, width, 1 or 3). Recordings are int16 at 16 kHz, of shape (rows, samples).
Documents are one array of their UTF-8 bytes, and a second that says where each starts.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Ints
from datajoust.data.text import Malformed

Medium = Literal["audio", "images", "text"]
Shape = tuple[int, ...]  # of one image or recording


@dataclass(frozen=True, eq=False)
class Documents:
    """Choosing rows copies none of their content."""

    content: NDArray[np.uint8]
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, documents: Sequence[bytes]) -> Self:
        offsets = np.cumsum([0, *map(len, documents)])
        return cls(np.frombuffer(b"".join(documents), np.uint8), offsets[:-1], offsets[1:])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Ints | slice) -> "Documents":
        return Documents(self.content, self.starts[rows], self.ends[rows])

    def __iter__(self) -> Iterator[NDArray[np.uint8]]:
        return (self.content[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True))

    @property
    def sizes(self) -> Ints:
        """In bytes."""
        return self.ends - self.starts

    def texts(self) -> Iterator[str]:
        return (one.tobytes().decode(errors="replace") for one in self)


Raw = NDArray[Any] | Documents


def medium_of(raw: Raw) -> Medium:
    return "text" if isinstance(raw, Documents) else "images" if raw.ndim == 4 else "audio"


def form_of(raw: Raw) -> str:
    """In words. It is the same for sets of rows that one model can take."""
    if isinstance(raw, Documents):
        return "documents"
    if raw.ndim == 4:
        return f"{'RGB' if raw.shape[3] == 3 else 'grey'} images of {raw.shape[2]} by {raw.shape[1]} pixels"
    return f"recordings of {raw.shape[1]:,} samples"


def joined(parts: Sequence[Raw]) -> Raw:
    if isinstance(parts[0], Documents):
        return Documents.of([one.tobytes() for part in parts for one in part])
    return np.concatenate(list(map(np.asarray, parts)))


def open_array(path: Path) -> NDArray[Any]:
    """Memory-mapped, so that only the rows in use are read, and processes share them."""
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (ValueError, EOFError, OSError, SyntaxError, TokenError, TypeError, OverflowError):
        raise Malformed("file-type", "this is not a complete .npy file of numbers; use numpy.save") from None


def as_raw(values: NDArray[Any], offsets: NDArray[Any] | None) -> Raw:
    found = f"this is {values.dtype} of shape {values.shape}"
    if offsets is None:
        is_images = values.dtype == np.uint8 and values.ndim == 4 and values.shape[3] in (1, 3)
        if not (values.size and (is_images or (values.dtype == np.int16 and values.ndim == 2))):
            images, recordings = "uint8 of shape (rows, height, width, 1 or 3)", "int16 of shape (rows, samples)"
            raise Malformed("raw", f"expected {images}, {recordings}, or bytes with `offsets`, but {found}")
        return values
    if values.dtype != np.uint8 or values.ndim != 1:
        raise Malformed("raw", f"with `offsets`, expected one dimension of uint8, but {found}")
    is_whole = offsets.dtype == np.int64 and offsets.ndim == 1 and len(offsets) > 1
    if not (is_whole and offsets[0] == 0 and offsets[-1] == len(values) and (offsets[1:] >= offsets[:-1]).all()):
        raise Malformed("raw", f"its `offsets` must be int64 that rise from 0 to its length, {len(values):,}")
    return Documents(values, offsets[:-1], offsets[1:])


def write_documents(content: Path, offsets: Path, documents: Iterable[bytes]) -> None:
    """Holds one document in memory at a time."""
    with content.open("wb") as file:
        file.write(_header(0))
        ends = np.cumsum([0, *map(file.write, documents)], dtype=np.int64)
        file.seek(0)
        file.write(_header(int(ends[-1])))
    np.save(offsets, ends)


def _header(length: int) -> bytes:
    """NumPy leaves room for the length to grow, so every such header has the same size."""
    header = {"descr": "|u1", "fortran_order": False, "shape": (length,)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()
