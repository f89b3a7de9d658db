"""Images as cameras, scanners and programs save them."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

import numpy as np

from datajoust.formats.media import Media, Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff"})
MAX_PIXELS = 50_000_000
LONGEST_SIDE = 1024  # No embedder looks closer, and a batch of photographs would fill the memory.
THUMBNAIL_SIDE = 256
_LOSSLESS_SIDE = 64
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
    except Unreadable:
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


def read_image(file: IO[bytes]) -> Image:
    """Upright, in RGB, on white where it is transparent, and without metadata."""
    from PIL import Image, ImageOps

    with _opened(file) as stored:
        stored.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        ImageOps.exif_transpose(stored, in_place=True)
        image = _in_eight_bits(stored)
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        plain = Image.new("RGB", image.size, "white")
        plain.paste(image, mask=image if image.mode == "RGBA" else None)
        return plain


def _in_eight_bits(image: Image) -> Image:
    """Pillow's own conversion would turn everything above 255 white."""
    from PIL import Image

    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0).clip(0)
    white = 65535 if image.mode.startswith("I;16") else max(values.max(), 1)
    return Image.fromarray((values * (255 / white)).round().astype(np.uint8))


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
