"""Images as cameras, scanners and programs save them."""

from __future__ import annotations

import io
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats
from datajoust.data.media.zips import Media, Unreadable
from datajoust.data.raw import Shape

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff"})
MAX_PIXELS = 50_000_000
LONGEST_SIDE = 1024  # No embedder looks closer, and a batch of photographs would fill the memory.
THUMBNAIL_SIDE = 256
_LOSSLESS_SIDE = 64
_HOT_VALUES = 3  # the channels of one hot pixel
_MOST_BITS = 32
_MOST_SCANS, _MOST_CHUNKS = 500, 100_000
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF")  # Some of Pillow's others start a program.


def _require_plain(content: bytes) -> None:
    """Parts that cost milliseconds each can be repeated without end in a few bytes, whatever the size in pixels."""
    if content.startswith(b"\xff\xd8") and content.count(b"\xff\xda") > _MOST_SCANS:
        raise Unreadable("a JPEG with too many scans")
    start, work = 8, 0
    while content.startswith(b"\x89PNG") and start < len(content):
        work += 2000 if content[start + 4 : start + 8] in (b"iCCP", b"zTXt", b"iTXt") else 1  # These are inflated.
        if work > _MOST_CHUNKS:
            raise Unreadable("a PNG with too many chunks or too much metadata")
        start += 12 + int.from_bytes(content[start : start + 4])
        if content[start - 8 : start - 4] == b"IEND":
            return


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Image]:
    from PIL import Image, UnidentifiedImageError

    _require_plain(file.read())
    file.seek(0)
    too_large = Unreadable(f"larger than {MAX_PIXELS // 10**6} megapixels")
    try:
        # Pillow warns of odd metadata, and of sizes that are refused here anyway.
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except (Unreadable, MemoryError):  # Its size is allowed, so a lack of memory is the machine's fault.
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise Unreadable("not a PNG, JPEG, WebP, BMP, GIF or TIFF image") from None
    except Exception as error:  # Pillow's decoders raise many types for a damaged file.
        raise Unreadable(f"a damaged image ({error})") from None


def pixel_count(file: IO[bytes]) -> float:
    """From the header alone."""
    with _opened(file) as image:
        return image.width * image.height


def read_image(file: IO[bytes], bit_depth: int | None = None) -> Image:
    """Upright, in RGB, on white where it is transparent, and without metadata.

    `bit_depth` is how many bits a dataset uses of images that are stored in more than 8.
    """
    from PIL import Image, ImageOps

    with _opened(file) as stored:
        stored.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        has_low_bytes = bit_depth and _has_low_bytes(stored)
        ImageOps.exif_transpose(stored, in_place=True)
        image = stored
        # Pillow's own conversion would turn everything above 255 white.
        if has_low_bytes or stored.mode.startswith(("I", "F")):
            values = _deep_values(stored, file)
            whole = 65535 if stored.mode.startswith("I;16") else max(values.max(), 1)
            white = 2**bit_depth - 1 if bit_depth else whole
            # Added noise and hot pixels may overshoot white, but not by this much.
            if np.sum(values > 2 * white) > max(_HOT_VALUES, values.size / 100):
                raise Unreadable(f"far brighter than this dataset's white of {white:,}; scale it to that, or to 8 bits")
            image = Image.fromarray(in_eight_bits(values, white))
            if stored.mode == "RGBA":
                image.putalpha(stored.getchannel("A"))
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        plain = Image.new("RGB", image.size, "white")
        plain.paste(image, mask=image if image.mode == "RGBA" else None)
        return plain


def in_eight_bits(values: Floats, white: float) -> NDArray[np.uint8]:
    return (values * (255 / white)).clip(0, 255).round().astype(np.uint8)


def may_be_deep(opening: bytes) -> bool:
    """Whether a file that begins with these 32 bytes can hold more than 8 bits a channel."""
    return opening.startswith((b"II", b"MM")) or (opening.startswith(b"\x89PNG") and opening[24:25] == b"\x10")


def bit_depth_of(contents: Iterable[bytes]) -> int | None:
    """Of those images that are stored in more than 8 bits."""

    def deep() -> Iterator[Floats]:
        for file in map(io.BytesIO, contents):
            values = None
            with suppress(Unreadable), _opened(file) as stored:
                if stored.mode.startswith(("I", "F")) or _has_low_bytes(stored):
                    values = _deep_values(stored, file)
            if values is not None:
                yield values

    return bits_used(deep())


def bits_used(images: Iterable[NDArray[Any]]) -> int | None:
    """Floats from 0 to 1 take one bit, and a 12-bit sensor's values take 12, even if a few of its pixels are hot."""
    bits, count, totals = 1, 0, np.zeros(_MOST_BITS + 2, dtype=np.int64)
    for values in images:
        lengths = np.frexp(np.rint(values.clip(0).astype(np.float64)))[1].clip(max=_MOST_BITS)
        by_length = np.bincount(lengths.ravel(), minlength=len(totals))
        longer = lengths.size - by_length.cumsum()  # how many values take more than 0 bits, more than 1, and so on
        hot = min(longer[0] // 10, _HOT_VALUES + longer[0] // 1000)
        bits, count, totals = max(bits, int(np.sum(longer > hot))), count + 1, totals + by_length
    # Small bright things, such as stars, fill the lengths between, where hot pixels leave a gap.
    while totals[bits + 1] > count:
        bits += 1
    return bits if count else None


def _layouts(image: Any) -> list[str]:
    """How the decoder is to unpack each part of an image that is not yet loaded."""
    return [tile.args if isinstance(tile.args, str) else str((tile.args or [""])[0]) for tile in image.tile]


def _has_low_bytes(image: Image) -> bool:
    """Of 16-bit colour, Pillow keeps the high bytes alone."""
    layouts = _layouts(image)
    return bool(layouts) and all(re.fullmatch(r"RGB[AX]?;16[BLN]", layout) for layout in layouts)


def _deep_values(image: Image, file: IO[bytes]) -> Floats:
    from PIL import ImageOps

    if image.mode.startswith(("I", "F")):
        return np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0).clip(0)
    high = np.asarray(ImageOps.exif_transpose(image), dtype=np.float32)
    file.seek(0)
    # Decoding it again in the other byte order gives the low bytes.
    with _opened(io.BytesIO(file.read())) as opened:
        again: Any = opened
        for number, (tile, layout) in enumerate(zip(again.tile, _layouts(again), strict=True)):
            is_big = layout[-1] == "B" or (layout[-1] == "N" and sys.byteorder == "big")
            other = layout[:-1] + ("L" if is_big else "B")
            again.tile[number] = tile._replace(args=other if isinstance(tile.args, str) else (other, *tile.args[1:]))
        return np.asarray(256 * high + np.asarray(ImageOps.exif_transpose(again)))[:, :, :3]


def is_grey(image: Image) -> bool:
    return not np.ptp(np.asarray(image), axis=2).any()


def encode_png(image: Image) -> Media:
    image.save(buffer := io.BytesIO(), "PNG")
    return ".png", buffer.getvalue()


def thumbnail(image: Image) -> Media:
    (small := image.convert("L" if is_grey(image) else "RGB")).thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    if max(small.size) <= _LOSSLESS_SIDE:
        return encode_png(small)
    small.save(buffer := io.BytesIO(), "JPEG", quality=85)
    return ".jpg", buffer.getvalue()


def as_pixels(image: Image, shape: Shape) -> NDArray[np.uint8]:
    height, width, channels = shape
    return np.asarray(image.convert("RGB" if channels == 3 else "L").resize((width, height))).reshape(shape)


def common_shape(sample: Iterable[Image]) -> Shape:
    """The square that holds the largest of these images, in grey only if they all are."""
    seen = [(max(image.size), is_grey(image)) for image in sample]
    side = max((side for side, _ in seen), default=LONGEST_SIDE)
    return side, side, 1 if all(grey for _, grey in seen) else 3
