"""Images or clips inside Parquet files, as Hugging Face publishes them."""

import io
import posixpath
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from datajoust.core.errors import Refused, listed, quoted
from datajoust.data.media.kinds import FileKind
from datajoust.data.tables.delimited import find_heading
from datajoust.prepare.options import Options
from datajoust.prepare.sources.contents import Contents
from datajoust.prepare.sources.labelled import SourceRows
from datajoust.prepare.sources.layouts import joined, require_one_dataset
from datajoust.prepare.sources.parquet_files import ParquetFile, as_refusal

_BATCH_ROWS = 32
_FEATURES = {"image": ("Image", ("image", "img")), "clip": ("Audio", ("audio",))}  # the type, and its usual columns


def read_parquet_shards(
    names: Sequence[str], kind: FileKind, contents: Contents, options: Options
) -> SourceRows | None:
    """None where no file holds images or clips."""
    found = {}
    for name in names:
        with as_refusal(name):
            if heading := _media_heading(file := ParquetFile(contents.root / name), kind, options.column):
                found[name] = file, heading
    if not found:
        return None
    require_one_dataset(list(found))
    shards = {}
    for name, (file, _) in found.items():
        with as_refusal(name):
            shards[name] = _labelled(name, file, options)
    if not any(any(shard.labels) for shard in shards.values()):
        raise Refused(f"No row has a label. Name the column of labels with --label, among {listed(file.headings)}.")
    if len({bool(shard.declared) for shard in shards.values() if any(shard.labels)}) > 1:
        bare = [name for name, shard in shards.items() if any(shard.labels) and not shard.declared]
        raise Refused(f"The other files give names to their labels, and {listed(bare, 3)} does not. Save them alike.")
    for name in options.progress(list(found), "Unpacking"):
        with as_refusal(name):
            _unpack(name, *found[name], shards[name], contents)
    return joined(shards)


def _media_heading(file: ParquetFile, kind: FileKind, asked: str | None) -> str | None:
    feature, usual = _FEATURES[kind.noun]
    held = [field.name for field in file.schema if _holds_media(field.type)]
    held = [name for name in held if file.feature(name).get("_type", "Value") in (feature, "Value")]
    if asked and held:
        if (name := file.named(asked)) not in held:
            raise Refused(f"The column {quoted(name)} holds no {kind.noun}s. These do: {listed(held)}.")
        return name
    if len(held) > 1:
        if (position := find_heading(held, usual)) is None:
            raise Refused(f"Any of {listed(held)} might hold the {kind.noun}s. Name one with --column.")
        return str(held[position])
    return held[0] if held else None


def _holds_media(stored: pa.DataType) -> bool:
    if pa.types.is_struct(stored):
        fields = {field.name for field in stored}
        return "bytes" in fields or fields >= {"array", "sampling_rate"}
    return not pa.types.is_nested(stored) and "binary" in str(stored)


def _labelled(name: str, file: ParquetFile, options: Options) -> SourceRows:
    # A test split may be published without its column of labels.
    is_absent = options.label and find_heading(file.headings, [options.label]) is None
    label = None if is_absent else file.label_heading(options.label)
    labels = file.labels(label) if label else [""] * file.count
    rows = SourceRows([f"{name}, row {row}" for row in file.lines], labels)
    rows.groups = file.labels(file.named(options.group)) if options.group else None
    rows.subgroups = file.labels(file.named(options.slice)) if options.slice else None
    rows.splits, rows.declared = file.splits(label), set(file.class_names(label) if label else ())
    return rows


def _unpack(name: str, file: ParquetFile, heading: str, rows: SourceRows, contents: Contents) -> None:
    cells = (cell for batch in file.batches(heading, _BATCH_ROWS) for cell in batch.to_pylist())
    empty = {}
    for row, cell in enumerate(cells if any(rows.labels) else ()):
        if content := _content(cell):
            contents.add(rows.origins[row], name, content)
        elif isinstance(cell, dict) and (path := _file_of(name, str(cell.get("path") or ""), contents)):
            contents.add_range(rows.origins[row], path, 0, -1)
        else:
            empty[row] = f"its cell of {quoted(heading)} holds no file, and names none that is here"
    rows.leave_out(empty)


def _content(cell: Any) -> Any:
    if not isinstance(cell, dict):
        return cell
    if cell.get("array") and cell.get("sampling_rate"):
        import soundfile

        samples = np.asarray(cell["array"], dtype=np.float32)
        soundfile.write(buffer := io.BytesIO(), samples.T, int(cell["sampling_rate"]), "FLOAT", format="WAV")
        return buffer.getvalue()
    return cell.get("bytes")


def _file_of(shard: str, path: str, contents: Contents) -> str | None:
    """Only within the dataset, since its publisher wrote the path."""
    names = (posixpath.normpath(posixpath.join(folder, path)) for folder in (posixpath.dirname(shard), ""))
    return next((one for one in names if not one.startswith(("/", "..")) and (contents.root / one).is_file()), None)
