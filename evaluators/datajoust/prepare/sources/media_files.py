"""The labelled images or clips in an organizer's folder."""

import posixpath
import re
from contextlib import suppress
from itertools import starmap
from pathlib import Path

from datajoust.core.errors import Refused, listed, printable
from datajoust.data.array_files import is_array_file
from datajoust.data.folder_names import OTHER, TEST, TRAIN, are_splits, split_of
from datajoust.data.media import labelled_files
from datajoust.data.media.kinds import FileKind
from datajoust.data.media.labelled_files import LabelledFile
from datajoust.data.tables.columns import ColumnTable
from datajoust.data.tables.delimited import loose_line
from datajoust.data.tables.parquet import is_parquet
from datajoust.data.text import Malformed, decode, faults_in
from datajoust.prepare.options import Options
from datajoust.prepare.sources.contents import Contents
from datajoust.prepare.sources.image_arrays import read_image_arrays
from datajoust.prepare.sources.labelled import SourceRows
from datajoust.prepare.sources.layouts import (
    is_division,
    names_below,
    require_lists_read,
    splits_by_lists,
    splits_by_paths,
)
from datajoust.prepare.sources.parquet_files import ParquetFile, as_refusal
from datajoust.prepare.sources.parquet_shards import read_parquet_shards
from datajoust.prepare.sources.tar_shards import CLASS_NAMES, TAR_SUFFIXES, read_tars

_OTHER_LISTINGS = ("metadata.parquet", "validated.tsv")  # the second is Common Voice's
_ANNOTATIONS = "_annotations.txt"  # Tiny ImageNet's: a file, a tab and its label
_FEW_FILES = 50  # that may lie beside a packed dataset, as figures do. With more, it has been unpacked.


def find_files(source: Path, kind: FileKind, contents: Contents, options: Options) -> SourceRows:
    """`source` is a folder, a listing, or a file that holds images or clips."""
    if not source.exists():
        raise Refused(f"There is no folder or file {source}.")
    unread: dict[str, str] = {}
    rows = None if source.is_dir() else _from_packed_file(source, kind, contents, options)
    if rows is None:
        everything = names_below(contents.root, unread)
        names = [name for name in everything if labelled_files.is_of_kind(name, kind)]
        if source.is_dir() and (rows := _from_packed(everything, len(names) > _FEW_FILES, kind, contents, options)):
            used = "the rows are read from the Parquet, tar or array files"
            rows.left_out |= dict.fromkeys(map(_shown, contents.unused(names)), used)
        else:
            rows = _from_loose_files(source, everything, names, kind, options)
    rows.left_out |= unread
    rows.settle(options)
    return rows


def _listings_among(names: list[str]) -> list[str]:
    others = ([name for name in names if posixpath.basename(name).casefold() == one] for one in _OTHER_LISTINGS)
    return sorted([*labelled_files.listings_among(names), *next(others)]) or next(others)


def _split_listings(everything: list[str], names: list[str]) -> list[str]:
    """Such as `train.csv` beside `train_images`, where no folder is a class."""
    tables = [name for name in everything if "/" not in name and name.casefold().endswith((".csv", ".tsv"))]
    if not (listings := list(filter(split_of, tables))) or TRAIN not in map(split_of, listings):
        return []
    folders = {file.label for file in labelled_files.by_folders(names)} - {""}
    return listings if len(folders) < 2 or are_splits(folders) else []


def _from_packed_file(source: Path, kind: FileKind, contents: Contents, options: Options) -> SourceRows | None:
    names = [source.name]
    if source.suffix.casefold() == ".zip":
        raise Refused(f"{source} is a zip. Unpack it, and give its folder.")
    if is_array_file(source.name):  # Its labels may be in a file beside it.
        twin = re.sub(r"images|imgs", "labels", source.name).replace("idx3", "idx1")
        names += [twin] if twin != source.name and source.with_name(twin).is_file() else []
    rows = _from_packed(names, False, kind, contents, options)
    if rows is None and (is_array_file(source.name) or source.name.casefold().endswith(TAR_SUFFIXES)):
        raise Refused(f"{source} holds no {kind.noun}s.")
    return rows


def _from_packed(
    names: list[str], is_unpacked: bool, kind: FileKind, contents: Contents, options: Options
) -> SourceRows | None:
    rows = None if options.names else read_parquet_shards(list(filter(is_parquet, names)), kind, contents, options)
    if rows or is_unpacked:
        return rows
    tars = read_tars([name for name in names if name.casefold().endswith(TAR_SUFFIXES)], kind, contents, options)
    if tars.rows and not options.names:
        with suppress(OSError, Malformed):
            tars.rows.name_classes(decode((contents.root / CLASS_NAMES).read_bytes()).strip().split("\n"))
        return tars.rows
    if tars.files:
        fields = f" Or name a field of the samples with --label: {listed(sorted(tars.fields))}." if tars.fields else ""
        if options.label or options.group:
            raise Refused(f"No sample in the tar files has a label in such a field.{fields}")
        inner = labelled_files.by_folders(list(tars.files.values()))
        files = [LabelledFile(origin, file.label) for origin, file in zip(tars.files, inner, strict=True)]
        return _from_paths(contents.root, files, kind, options, fields)
    arrays = list(filter(is_array_file, names))
    return read_image_arrays(arrays, contents, options) if kind.noun == "image" and not options.names else None


def _from_loose_files(
    source: Path, everything: list[str], names: list[str], kind: FileKind, options: Options
) -> SourceRows:
    root, listings = source.parent, [source.name]
    if source.is_dir():
        root, listings = source, [] if options.names else _listings_among(everything)
    if not (listings or options.names or options.keep_labels):
        listings = _split_listings(everything, names)
    if listings:
        rows = _from_listings(root, listings, everything, kind, options)
    elif options.label or options.group or (options.slice and not options.names):
        unread = f"and none is read in {source}"
        raise Refused(f"--label, --group and --slice name columns of a metadata.csv, {unread}. See --names.")
    else:
        annotations = [name for name in everything if "/" in name and name.casefold().endswith(_ANNOTATIONS)]
        labels = _annotated(root, annotations, names)
        files = [LabelledFile(one.name, labels.get(one.name, one.label)) for one in labelled_files.by_folders(names)]
        rows = _from_paths(source, files, kind, options)
        others = sorted({*everything} - {*names, *annotations})
        rows.left_out |= {_shown(name): f"not a known kind of {kind.noun}" for name in others}
    if not any(rows.splits or ()) and not options.resplit:
        others = sorted(set(everything).difference(listings))
        splits = splits_by_lists(root, others, names)
        require_lists_read(others, splits.values())
        rows.splits = [splits.get(name, "") for name in rows.origins]
    return rows


def _shown(name: str) -> str:
    return printable(name, 4096)


def _rows_of(files: list[LabelledFile], left_out: dict[str, str]) -> SourceRows:
    files.sort(key=lambda file: file.name)
    rows = SourceRows([file.name for file in files], [file.label for file in files], left_out=left_out)
    if any(file.group is not None for file in files):
        rows.groups = [file.group or "" for file in files]
    rows.subgroups, rows.splits = [file.subgroup for file in files], [file.split for file in files]
    if not is_division(rows.splits):
        rows.splits = splits_by_paths(rows.origins)
    if not any(rows.splits):
        rows.splits = splits_by_paths([file.listing or "" for file in files])
    return rows


def _from_listings(root: Path, listings: list[str], names: list[str], kind: FileKind, options: Options) -> SourceRows:
    if options.names:
        raise Refused("Give either a listing or --names.")
    declared: set[str] = set()

    def read(name: str) -> bytes | ColumnTable:
        if not is_parquet(name):
            return (root / name).read_bytes()
        with as_refusal(name):
            label = (file := ParquetFile(root / name)).label_heading(options.label)
            declared.update(file.class_names(label) if label else ())
            headings = [one for one in file.headings if one == label or file.is_plain(one)]
            lines, cells = list(file.lines), list(map(file.labels, headings))
        return ColumnTable([options.label or "label" if one == label else one for one in headings], 0, lines, cells)

    found = labelled_files.by_listings(
        listings, names, read, label=options.label, group=options.group, subgroup=options.slice, verbatim=True
    )
    # A test split may be published without its labels.
    held_out = {name for name in listings if found.files and {*map(split_of, name.split("/"))} & {TEST, OTHER}}
    bare = [one for one in found.problems if one.file in held_out and one.message.startswith("there is no column")]
    if faults := [problem for problem in found.problems if problem.rule != "missing-file" and problem not in bare]:
        column = "Name the column of labels with --label."
        column = "Head the column of files file_name." if faults[0].message.startswith("no line names") else column
        advice = {
            "header": f"{column} If folders are the labels, give --names '{{label}}/*'.",
            "repeated-file": "A file has one line. For several labels, write a|b and give --objective multilabel.",
        }
        raise Refused("\n".join([*map(str, faults[:20]), advice.get(faults[0].rule, "")]).strip())
    left_out = {f"{problem.file}, line {problem.line}": problem.message for problem in found.problems}
    unlisted = (name for name in found.unlisted if labelled_files.is_of_kind(name, kind))
    rows = _rows_of(found.files, left_out | dict.fromkeys(map(_shown, unlisted), f"not in {listed(listings, 3)}"))
    rows.declared = declared | found.spoken
    return rows


def _annotated(root: Path, annotations: list[str], names: list[str]) -> dict[str, str]:
    """A line names a file beside it, or in a folder beside it."""
    labels: dict[str, str] = {}
    for name in annotations:
        with faults_in(name, Refused):
            text = decode((root / name).read_bytes())
        # Each line has its own separator, so that a title cannot decide it.
        lines = {line.cell(0): line.cell(1) for line in starmap(loose_line, enumerate(text.split("\n"), 1))}
        home = posixpath.dirname(name)
        for file in names:
            folder, base = posixpath.split(file)
            if home in (folder, posixpath.dirname(folder)) and base in lines:
                labels[file] = lines[base]
    return labels


def _from_paths(
    source: Path, files: list[LabelledFile], kind: FileKind, options: Options, advice: str = ""
) -> SourceRows:
    """`files` are labelled by their folders."""
    left_out, pattern = dict[str, str](), options.names
    if not files:
        raise Refused(f"{source} holds no {kind.noun}s, whether as files or in Parquet, tar or array files.")
    if pattern:
        expression = _expression(pattern, options.slice)
        matches = {file: expression.search(file.name.rpartition(".")[0]) for file in files}
        left_out |= {_shown(file.name): "its name does not fit --names" for file in files if not matches[file]}
        parts = {file: found.groupdict() for file, found in matches.items() if found}
        sliced = options.slice if options.slice in ("label", "group") else "slice"
        files = [
            LabelledFile(file.name, one.get("label", file.label), one.get("group"), subgroup=one.get(sliced, ""))
            for file, one in parts.items()
        ]
    if pattern and "{label}" in pattern:
        rows = _rows_of(files, left_out)
        rows.subfolders = {}
        return rows
    left_out |= {_shown(file.name): "not in a class's folder" for file in files if not file.label}
    if len(folders := sorted({file.label for file in files if file.label})) < 2:
        splits = sorted({part for file in files for part in file.name.split("/")[:-1] if split_of(part)})
        below = f" The folders {listed(splits)} look like splits." if splits and not folders and not advice else ""
        raise Refused(
            f"The {kind.noun}s have no labels. {source} needs a subfolder of {kind.noun}s for each of at least two "
            f"classes, such as cat/1{kind.example} and dog/1{kind.example}, or a metadata.csv, or --names.{advice} "
            f"Subfolders with {kind.noun}s: {listed(folders) or 'none'}.{below}"
        )
    rows = _rows_of([file for file in files if file.label], left_out)
    rows.subfolders = {label: set() for label in folders}
    for label, folder in {(file.label, posixpath.dirname(file.name)) for file in files if file.label and not pattern}:
        if label in (steps := folder.split("/")):
            rows.subfolders[label].update(steps[steps.index(label) + 1 :][:1])
    return rows


def _expression(pattern: str, sliced: str | None) -> re.Pattern[str]:
    """It matches the end of a path without its suffix. `sliced` names the field whose values are subgroups."""
    fields = {f"{{{sliced}}}": "(?P<slice>[^/]+?)"} if sliced else {}
    fields |= {"{label}": "(?P<label>[^/]+?)", "{group}": "(?P<group>[^/]+?)", "*": "[^/]*?"}
    pieces = re.split(r"(\{[^{}]*\}|\*)", re.sub(r"\.([A-Za-z][A-Za-z0-9]{1,3}|\*)$", "", pattern))
    named = [piece for piece in pieces if piece.startswith("{")]
    if sliced and f"{{{sliced}}}" not in named:
        raise Refused(f"--names has no field {{{sliced}}}, which --slice names, as in '{{label}}_{{{sliced}}}_*'.")
    if not named or len(set(named)) < len(named) or not set(named) <= fields.keys():
        other = "Name any other field with --slice."
        raise Refused(f"--names needs {{label}}, {{group}} or both, once each, as in '{{label}}_{{group}}_*'. {other}")
    return re.compile(f"(?:^|/){''.join(fields.get(piece) or re.escape(piece) for piece in pieces)}$")
