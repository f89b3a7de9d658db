"""The steps that images and clips share, from their files to a challenge."""

import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from datajoust.errors import Refused
from datajoust.formats.file_kinds import FILE_KINDS, FileKind
from datajoust.formats.media import Media, Unreadable
from datajoust.prepare.embedding import embed_rows, work_file
from datajoust.prepare.encoding import FILES, Column, Features
from datajoust.prepare.finding import find_files
from datajoust.prepare.making import Maker
from datajoust.prepare.options import Options
from datajoust.prepare.report import Report

_SAMPLE = 200
_SUBJECTS = {"audio": ("words", "recordings"), "images": ("images", "images")}  # the task's name, and what it holds


def prepare_files(medium: Literal["audio", "images"], source: Path, folder: Path, options: Options) -> Report:
    (task_name, subject), kind = _SUBJECTS[medium], FILE_KINDS[medium]
    maker = Maker(folder, task_name, options)
    root, rows = find_files(source, kind, options)
    embedder, classes, names = options.chosen_embedder(medium), maker.classes_of(rows), rows.origins
    embedder = embedder.suited_to(_sample(root, names, kind))
    stamps = [_stamp(root / name) for name in names]
    embedded = embed_rows(
        embedder, stamps, lambda row: _read(root / names[row], kind), work_file(folder, FILES), options.progress
    )
    rows.leave_out(embedded.unreadable)
    rows.notes += [f"Took over {embedded.resumed:,} rows from an earlier run."] if embedded.resumed else []

    def media(row: int) -> Media:
        try:
            return kind.preview(_read(root / rows.origins[row], kind))
        except Unreadable as error:
            raise Refused(f"{root / rows.origins[row]} has changed, and is now unusable: {error}.") from None

    # In creation, the pool's files are what participants start from.
    is_shown = options.media or options.benchmark.casefold() == "creation"
    column = Column(FILES, "embedded", embedded.vectors, embedder.needs_scaling)
    vectors = embedder.describe() + (", standardised" if embedder.needs_scaling else "")
    return maker.write(rows, classes, Features([column], embedder, media if is_shown else None), subject, vectors)


def _read(path: Path, kind: FileKind) -> Any:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Unreadable("not an ordinary file")
        with path.open("rb") as file:
            return kind.read(file)
    except OSError as error:
        raise Unreadable(error.strerror) from None


def _stamp(path: Path) -> str:
    with suppress(OSError):
        status = path.stat()
        return f"{path.absolute()} {status.st_size} {status.st_mtime_ns} {status.st_mode}"
    return str(path)


def _sample(root: Path, names: list[str], kind: FileKind) -> Iterator[Any]:
    for name in names[:: -(-len(names) // _SAMPLE)]:
        with suppress(Unreadable):
            yield _read(root / name, kind)
