"""Images and their labels as arrays: MNIST's IDX files, and NumPy files such as Keras's and MedMNIST's."""

import io
import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datajoust.core.errors import Refused, listed, printable
from datajoust.data.array_files import StoredArray, arrays_in
from datajoust.data.folder_names import split_of, splits_among
from datajoust.data.media.images import MAX_PIXELS, bits_used, in_eight_bits
from datajoust.data.text import faults_in
from datajoust.prepare.options import Options
from datajoust.prepare.sources.contents import Contents
from datajoust.prepare.sources.labelled import SourceRows
from datajoust.prepare.sources.layouts import joined, require_one_dataset

_IMAGE_WORDS = {"x", "image", "images", "img", "imgs", "data", "inputs"}
_LABEL_WORDS = {"y", "label", "labels", "target", "targets", "class", "classes"}
_NAME_LISTS = ("class_names", "label_names", "target_names", "classes")
_FORMAT_WORDS = re.compile(r"(?i)idx\d?([.-][a-z]+)?|ubyte|\.np[yz]|\.gz$|arr_\d+$")
_CHANNELS = (1, 3, 4)


@dataclass(frozen=True)
class _Array:
    file: str
    array: StoredArray

    def __str__(self) -> str:
        return printable(self.file if self.array.key is None else f"{self.file}/{self.array.key}", 4096)

    @property
    def key(self) -> str:
        return self.array.key or posixpath.splitext(posixpath.basename(self.file))[0]

    @property
    def words(self) -> list[str]:
        """Of its own name: the key, or the file's where the key says nothing."""
        return _words(self.array.key or "") or _words(posixpath.basename(self.file))

    @property
    def part(self) -> tuple[str, ...]:
        """The same for images and for their labels."""
        return tuple(word for word in _words(str(self)) if word not in _IMAGE_WORDS | _LABEL_WORDS)

    def blocks(self) -> Iterator[NDArray[Any]]:
        with faults_in(str(self), Refused):
            yield from self.array.blocks()

    def texts(self) -> list[str]:
        return [_text(value) for block in self.blocks() for value in block.reshape(len(block), -1).tolist()]


def _words(name: str) -> list[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\b[xXyY])(?=train|test|val|t[re]\b)", " ", _FORMAT_WORDS.sub(" ", name))
    return re.findall(r"[^\W_]+", parted.casefold())


def _text(values: list[Any]) -> str:
    if len(values) > 1:  # a 0 or 1 for each class
        places = [str(place) for place, value in enumerate(values) if value]
        return f"[{', '.join(places)}]" if set(values) <= {0, 1} else str(values)
    if isinstance(value := values[0], bytes):
        return value.decode(errors="backslashreplace")
    return "" if value != value else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def read_image_arrays(names: Sequence[str], contents: Contents, options: Options) -> SourceRows | None:
    """None where no array looks like images."""
    arrays = _arrays(names, contents)
    images = [one for one in arrays if one.key == options.column] if options.column else []
    if not (images := images or list(filter(_may_be_images, arrays))):
        return None
    if options.column:
        images = [one for one in images if set(_words(options.column)) <= set(one.words)] or images
    # scikit-learn gives `images`, and the same pixels in rows as `data`.
    shaped = {one.part for one in images if len(one.array.shape) > 2}
    flat = [one for one in images if len(one.array.shape) == 2 and one.part in shaped]
    arrays, images = ([one for one in among if one not in flat] for among in (arrays, images))
    require_one_dataset([one.file for one in images])
    others = [one for one in arrays if one not in images]
    shards = {one: _labelled(one, others, len(images) == 1, options) for one in images}
    if not (labelled := [one for one in images if any(shards[one].labels)]):
        held = listed(f"{one} {one.array.shape}" for one in arrays)
        raise Refused(f"No array holds a label for each image. Name it with --label, among {held}.")
    if len({tuple(re.sub(r"\d", "", word) for word in one.part if not split_of(word)) for one in labelled}) > 1:
        raise Refused(f"There are several datasets here: {listed(map(str, labelled))}. Put one in a folder by itself.")
    if twins := [one for one in labelled[1:] if (one.file, one.part) == (labelled[0].file, labelled[0].part)]:
        rivals = listed(map(str, [labelled[0], *twins]))
        raise Refused(f"Any of {rivals} might hold the images. Name one with --column.")
    black, white = _range_of(labelled, contents)
    for one in options.progress(labelled, "Unpacking"):
        pictures = (picture for block in one.blocks() for picture in _pictures(one, block, black, white))
        for origin, picture in zip(shards[one].origins, pictures, strict=True):
            contents.add(origin, one.file, picture)
    # The split is named by the key, or by the file.
    return joined({str(one): rows for one, rows in shards.items()})


def _arrays(names: Sequence[str], contents: Contents) -> list[_Array]:
    found: dict[tuple[str, ...], _Array] = {}
    for name in names:
        with faults_in(name, Refused):
            arrays = arrays_in(contents.root / name)
        for one in (_Array(name, array) for array in arrays if array.shape and all(array.shape)):
            # An IDX file often lies beside its packed copy, or again in a folder of its own name.
            same = dict.fromkeys(" ".join(_words(part)) for part in name.split("/"))
            found.setdefault((*same, one.array.key or ""), one)
    return list(found.values())


def _may_be_images(one: _Array) -> bool:
    shape, words = one.array.shape, set(one.words)
    if words & _LABEL_WORDS or words & {"mask", "masks"}:
        return False
    return len(shape) > 2 or (bool(words & _IMAGE_WORDS) and (len(shape) == 2 or one.array.dtype.hasobject))


def _labelled(images: _Array, others: list[_Array], is_alone: bool, options: Options) -> SourceRows:
    count = images.array.shape[0]
    rows = SourceRows([f"{images}, row {row}" for row in range(1, count + 1)], [""] * count)

    def beside(wanted: str | None) -> _Array | None:
        """The array of that name, or else of labels, that goes with these images."""
        words = set(_words(wanted or ""))
        found = [one for one in others if len(one.array.shape) <= 2 and (words <= set(one.words) or one.key == wanted)]
        paired = [one for one in found if set(one.part) - words == set(images.part)]
        if not wanted:
            named = [one for one in paired or (found if is_alone else []) if _LABEL_WORDS.intersection(one.words)]
            paired = [one for one in named if one.array.shape[0] == count] or named or paired
            paired = [one for one in paired if one.key not in _NAME_LISTS or one.array.shape[0] == count]
        found = paired or [one for one in found if is_alone and one.array.shape[0] == count]
        if len(found) > 1:
            raise Refused(f"Any of {listed(map(str, found))} might go with {images}. Name one with --label.")
        if found and found[0].array.shape[0] != count:
            raise Refused(f"{images} has {count:,} rows, and {found[0]} has {found[0].array.shape[0]:,}.")
        return found[0] if found else None

    if labels := beside(options.label):
        rows.labels = labels.texts()
        lists = [one for one in others if one.key in _NAME_LISTS and one != labels and one.array.dtype.kind in "US"]
        if lists and labels.array.dtype.kind in "iu":
            rows.name_classes(lists[0].texts())

    def texts_of(name: str) -> list[str]:
        if (found := beside(name)) is None:
            raise Refused(f"No array named {name} goes with {images}.")
        return found.texts()

    rows.groups, rows.subgroups = (texts_of(name) if name else None for name in (options.group, options.slice))
    columns = (one for one in others if one.file == images.file and one != labels and one.array.shape == (count,))
    rows.splits = splits_among((one.key, one.texts()) for one in columns)
    return rows


def _range_of(arrays: list[_Array], contents: Contents) -> tuple[float, float]:
    """Black and white, for all the arrays that are not of bytes."""
    lowest, highest = 0.0, 0.0
    for one in arrays:
        if one.array.dtype.kind not in "uifbO":
            raise Refused(f"{one} holds no numbers, and so no images.")
        for block in one.blocks() if one.array.dtype != np.uint8 else ():
            if not np.isfinite(block).all():
                raise Refused(f"{one} holds NaN or infinity.")
            lowest, highest = min(lowest, float(block.min())), max(highest, float(block.max()))
    deep = (one for one in arrays if one.array.dtype != np.uint8)
    bits = bits_used(image for one in deep for block in one.blocks() for image in block) or 8
    if lowest < 0:
        return lowest, max(min(highest, 2**bits), lowest + 1e-6)
    contents.bit_depth = bits if bits > 8 else None
    return 0, 2**bits - 1


def _pictures(one: _Array, block: NDArray[Any], black: float, white: float) -> Iterator[bytes]:
    from PIL import Image

    shape = block.shape[1:]
    if len(shape) == 1 and (side := math.isqrt(shape[0])) ** 2 == shape[0] > 1:
        block = block.reshape(-1, side, side)
    elif len(shape) == 3 and shape[2] not in _CHANNELS and shape[0] in _CHANNELS:
        block = block.transpose(0, 2, 3, 1)
    if block.ndim < 3 or block.shape[3:] not in ((), *zip(_CHANNELS)) or math.prod(block.shape[1:3]) > MAX_PIXELS:
        wanted = "(rows, height, width), with 1, 3 or 4 channels or none"
        raise Refused(f"{one} has the shape {one.array.shape}, and images have {wanted}.")
    if block.dtype != np.uint8:
        block = in_eight_bits(block.astype(np.float64) - black, white - black)
    for pixels in block[..., 0] if block.shape[3:] == (1,) else block:
        Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG", compress_level=1)
        yield buffer.getvalue()
