"""What differs between images and clips, for the code that handles both."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

from numpy.typing import NDArray

from datajoust.data.media import clips, images
from datajoust.data.media.zips import Media
from datajoust.data.raw import Shape


@dataclass(frozen=True)
class FileKind:
    noun: str
    suffixes: frozenset[str]
    example: str  # of a suffix
    extent: Callable[[IO[bytes]], float]  # in pixels or seconds, without decoding
    read: Callable[[IO[bytes]], Any]  # what an embedder takes
    preview: Callable[[Any], Media]  # of what `read` returned
    common_shape: Callable[[Iterable[Any]], Shape]  # of a sample of those
    raw: Callable[[Any, Shape], NDArray[Any]]  # one of those as a raw row


FILE_KINDS = {
    "images": FileKind(
        noun="image",
        suffixes=images.SUFFIXES,
        example=".png",
        extent=images.pixel_count,
        read=images.read_image,
        preview=images.thumbnail,
        common_shape=images.common_shape,
        raw=images.as_pixels,
    ),
    "audio": FileKind(
        noun="clip",
        suffixes=clips.SUFFIXES,
        example=".wav",
        extent=clips.duration,
        read=clips.read_clip,
        preview=clips.encode_wav,
        common_shape=clips.common_shape,
        raw=clips.as_samples,
    ),
}


def file_kind(medium: str, bit_depth: int | None = None, raw_shape: Shape = ()) -> FileKind:
    """Reading images by a dataset's depth, and no more of a clip than its raw row holds, where there are such."""
    kind = FILE_KINDS[medium]
    if bit_depth and medium == "images":
        return replace(kind, read=partial(images.read_image, bit_depth=bit_depth))
    if raw_shape and medium == "audio":
        return replace(kind, read=lambda file: clips.loudest(clips.read_clip(file), raw_shape[0]))
    return kind
