"""The steps that images and clips share, from their files to a challenge."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np

from datajoust.arrays import Ints
from datajoust.core.errors import Refused, printable
from datajoust.data.media import images
from datajoust.data.media.kinds import file_kind
from datajoust.data.media.zips import Media, Unreadable
from datajoust.data.raw import Raw
from datajoust.models.networks import NetworkModel
from datajoust.prepare.embedders.columns import FILES, Column, Features
from datajoust.prepare.embedders.disk_vectors import embed_rows, work_file
from datajoust.prepare.options import Options
from datajoust.prepare.pipeline import Pipeline
from datajoust.prepare.report import Report
from datajoust.prepare.sources.contents import Contents
from datajoust.prepare.sources.media_files import find_files

_SAMPLE = 200
_SUBJECTS = {"audio": ("words", "recordings"), "images": ("images", "images")}  # the task's name, and what it holds


def prepare_files(medium: Literal["audio", "images"], source: Path, folder: Path, options: Options) -> Report:
    task_name, subject = _SUBJECTS[medium]
    pipeline, model = Pipeline(folder, task_name, options), options.chosen_model(medium)
    with Contents(source if source.is_dir() else source.parent, folder) as contents:
        rows = find_files(source, file_kind(medium), contents, options)
        embedder, classes, origins = options.chosen_embedder(medium), pipeline.classes_of(rows), rows.origins
        depth = (contents.bit_depth or images.bit_depth_of(_deep(contents, origins))) if medium == "images" else None
        kind = file_kind(medium, depth)
        if depth and depth > 1:
            rows.notes.append(f"The images use {depth} bits: {2**depth - 1:,} is white.")

        def read(origin: str) -> Any:
            return kind.read(io.BytesIO(contents.read(origin)))

        embedder, shape = embedder.suited_to(_sample(origins, read)), tuple[int, ...]()
        if options.needs_raw:
            shape = kind.common_shape(_sample(origins, read))
            model, shape = model.suited_to(shape) if isinstance(model, NetworkModel) else (model, shape)
            kind = file_kind(medium, depth, shape)
        pipeline.options = options.with_model(model)
        stamps, path = [f"{contents.stamp(origin)} {depth} {shape}" for origin in origins], work_file(folder, FILES)
        embedded, unreadable, resumed = embed_rows(embedder, stamps, lambda n: read(origins[n]), path, options.progress)
        rows.leave_out(unreadable)
        if resumed:
            rows.notes.append(f"Took over {resumed:,} rows from an earlier run.")

        def again(row: int) -> Any:
            try:
                return read(rows.origins[row])
            except Unreadable as error:
                raise Refused(f"{printable(rows.origins[row])} has changed, and is now unusable: {error}.") from None

        def media(row: int) -> Media:
            return kind.preview(again(row))

        def raw(numbers: Ints) -> Raw:
            return np.stack([kind.raw(again(row), shape) for row in numbers.tolist()])

        is_shown = options.media or pipeline.recipe.needs_media
        column = Column(FILES, "embedded", embedded, embedder.needs_scaling)
        vectors = embedder.describe() + (", standardised" if embedder.needs_scaling else "")
        features = Features([column], embedder, media if is_shown else None, depth, raw if shape else None)
        return pipeline.write(rows, classes, features, subject, vectors)


def _deep(contents: Contents, origins: list[str]) -> Iterator[bytes]:
    for origin in origins:
        with suppress(Unreadable):
            if images.may_be_deep(contents.read(origin, 32)):
                yield contents.read(origin)


def _sample(origins: list[str], read: Callable[[str], Any]) -> Iterator[Any]:
    for origin in origins[:: -(-len(origins) // _SAMPLE)]:
        with suppress(Unreadable):
            yield read(origin)
