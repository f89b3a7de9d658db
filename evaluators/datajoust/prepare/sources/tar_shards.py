"""Images or clips in tar files: WebDataset shards, or folders of classes that were packed."""

import io
import json
import lzma
import posixpath
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

from datajoust.core.errors import Refused, listed, printable, quoted
from datajoust.data.archives import is_litter
from datajoust.data.folder_names import split_of
from datajoust.data.media.kinds import FileKind
from datajoust.data.media.labelled_files import as_text, is_of_kind
from datajoust.data.rows import LABEL_COLUMNS
from datajoust.data.tables.delimited import find_heading
from datajoust.data.text import Malformed, decode
from datajoust.prepare.options import Options
from datajoust.prepare.sources.contents import Contents
from datajoust.prepare.sources.labelled import SourceRows
from datajoust.prepare.sources.layouts import joined, require_one_dataset, splits_by_paths

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
CLASS_NAMES = "classnames.txt"  # a line for each number
_LABEL_FIELDS = ("cls", "cls.txt", *LABEL_COLUMNS, "label.txt", "class_id", "class_name")
_LARGEST_FIELD = 2**20
_LARGEST_FILE = 2**29


@dataclass(slots=True)
class _Sample:
    """The members whose names agree up to the first dot."""

    files: dict[str, str] = field(default_factory=dict)  # as in `Tars`
    label: str = ""
    rank: int = len(_LABEL_FIELDS)  # of the field that the label came from
    group: str = ""
    subgroup: str = ""
    split: str = ""


@dataclass
class Tars:
    rows: SourceRows | None = None  # where samples have labels of their own
    files: dict[str, str] = field(default_factory=dict)  # `shard.tar/cat/1.png`, and its path within the tar
    fields: set[str] = field(default_factory=set)  # that samples have


def read_tars(names: Sequence[str], kind: FileKind, contents: Contents, options: Options) -> Tars:
    found, shards = Tars(), {}
    require_one_dataset(names)
    for name in options.progress(names, "Unpacking") if names else ():
        try:
            samples = _read_samples(name, kind, contents, options, found.fields)
        except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            cause = printable(str(error).partition("\n")[0])
            raise Refused(f"{printable(name)} cannot be unpacked, and may be cut short: {cause}") from None
        found.files |= {origin: path for sample in samples.values() for origin, path in sample.files.items()}
        shards[name] = _labelled(name, samples, kind, options)
    if any(any(shard.labels) for shard in shards.values()):
        found.rows = joined(shards)
    return found


def _members(file: IO[bytes], is_plain: bool) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    with tarfile.open(fileobj=file, mode="r:" if is_plain else "r:*") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
            if member.isreg() and not is_litter(member.name):
                yield archive, member
        # The library takes a header that is cut short for the end.
        assert archive.fileobj is not None
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("its end is missing")


def _read_samples(
    name: str, kind: FileKind, contents: Contents, options: Options, seen: set[str]
) -> dict[str, _Sample]:
    samples: dict[str, _Sample] = {}
    with (contents.root / name).open("rb") as file:
        is_plain = file.read(262).endswith(b"ustar")
        file.seek(0)
        for archive, member in _members(file, is_plain):
            folder, base = posixpath.split(path := posixpath.normpath(member.name).lstrip("/"))
            stem, _, ending = base.partition(".")
            sample, origin = samples.setdefault(posixpath.join(folder, stem), _Sample()), f"{name}/{path}"
            if is_of_kind(path, kind):
                if origin in sample.files:
                    raise Refused(f"{printable(name)} holds {quoted(path)} twice. Give each sample a key of its own.")
                sample.files[origin] = path
                if is_plain and not member.issparse():
                    contents.add_range(origin, name, member.offset_data, member.size)
                else:
                    contents.add(origin, name, _bytes_of(archive, member, _LARGEST_FILE))
            elif ending and member.size <= _LARGEST_FIELD:
                fields = _fields(origin, ending, _bytes_of(archive, member, _LARGEST_FIELD))
                seen.update(list(fields)[: 50 - len(seen)])
                _take_fields(sample, fields, options)
    return samples


def _bytes_of(archive: tarfile.TarFile, member: tarfile.TarInfo, most: int) -> bytes:
    return (archive.extractfile(member) or io.BytesIO()).read(min(most, member.size))


def _fields(origin: str, ending: str, content: bytes) -> dict[str, str]:
    """A member is a field that is named by its ending, and a JSON object holds several."""
    try:
        text = decode(content).strip()
    except Malformed:
        return {}
    if not ending.casefold().endswith("json"):
        return {ending: text}
    try:
        value = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        raise Refused(f"{printable(origin)} is not JSON.") from None
    if isinstance(value, dict):
        return {key: as_text(item) for key, item in value.items()}
    return {ending[:-5] or ending: as_text(value)}


def _take_fields(sample: _Sample, fields: dict[str, str], options: Options) -> None:
    keys, values = list(fields), list(fields.values())

    def field_of(name: str) -> str:
        return fields.get(name) or ("" if (position := find_heading(keys, [name])) is None else values[position])

    try:
        for rank, name in enumerate([options.label] if options.label else _LABEL_FIELDS[: sample.rank]):
            if label := field_of(name):
                sample.label, sample.rank = label, rank
                break
        sample.group = sample.group or (field_of(options.group) if options.group else "")
        sample.subgroup = sample.subgroup or (field_of(options.slice) if options.slice else "")
        sample.split = sample.split or split_of(fields.get("split") or fields.get("subset", ""))
    except Malformed as fault:
        raise Refused(f"In a sample's JSON, {fault}.") from None


def _labelled(name: str, samples: dict[str, _Sample], kind: FileKind, options: Options) -> SourceRows:
    rows, kept = SourceRows(), []
    for key, sample in samples.items():
        if sample.files:
            rows.origins.append(_chosen([*sample.files], kind, options.column) if sample.label else min(sample.files))
            kept.append(sample)
        elif sample.label:
            rows.left_out[printable(f"{name}/{key}", 4096)] = f"it has a label and no {kind.noun}"
    rows.labels, rows.splits = [sample.label for sample in kept], [sample.split for sample in kept]
    if not any(rows.splits):
        rows.splits = splits_by_paths([origin.removeprefix(f"{name}/") for origin in rows.origins])
    rows.groups = [sample.group for sample in kept] if options.group else None
    rows.subgroups = [sample.subgroup for sample in kept]
    return rows


def _chosen(files: Sequence[str], kind: FileKind, asked: str | None) -> str:
    """Beside `1.jpg`, a file such as `1.mask.png` is an annotation."""
    endings = {posixpath.basename(file).partition(".")[2].casefold(): file for file in files}
    fitting = [
        one for one in endings if (asked.casefold() in (one, one.rpartition(".")[0]) if asked else "." not in one)
    ]
    if len(fitting) == 1 or (len(files) == 1 and not asked):
        return endings[fitting[0]] if fitting else files[0]
    raise Refused(f"A sample has {listed(files)}. Name the ending of its {kind.noun} with --column: {listed(endings)}.")
