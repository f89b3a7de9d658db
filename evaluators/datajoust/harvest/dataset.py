"""A consensus as a zip: Parquet, Croissant metadata, a README, and its rows' media."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from html import escape
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datajoust.arrays import blocks, rows_per_block
from datajoust.data.archives import plain_member
from datajoust.data.files import file_sha256
from datajoust.data.raw import Documents
from datajoust.data.rows import RowSet
from datajoust.harvest import croissant
from datajoust.harvest.merging import Consensus, merger_of
from datajoust.scoring.roles import Picker
from datajoust.scoring.track import Track

RECORDS = "consensus.parquet"
_MEANINGS = {
    "task": "The task that the record belongs to.",
    "vector": "The row's embedding, as the fixed model was given it.",
    "text": "The document.",
    "media": "The path of the row's thumbnail or clip in this folder. Empty where it has none.",
}
_PROVENANCE = "It was merged by a program from teams' submissions, was not checked by hand, and holds no hidden data."


def write_dataset(file: IO[bytes], track: Track[Any], consensus: Consensus, about: croissant.About) -> None:
    merger = merger_of(track)
    description = f"{about.origin} {merger.holds} {_PROVENANCE}"
    with zipfile.ZipFile(file, "w") as archive, tempfile.TemporaryDirectory() as folder:
        batches = _batches(track.with_files(track.files.visible), consensus.records, archive)
        first, path = next(batches), Path(folder, RECORDS)
        with pq.ParquetWriter(path, first.schema) as writer:
            for batch in chain([first], batches):
                writer.write_table(batch)
        with path.open("rb") as source, archive.open(plain_member(RECORDS), "w", force_zip64=True) as target:
            shutil.copyfileobj(source, target, 2**20)
        meanings = {name: (_MEANINGS | merger.columns)[name] for name in first.column_names}
        metadata = croissant.metadata(about, description, RECORDS, file_sha256(path), first.schema, meanings)
        archive.writestr(plain_member("croissant.json"), json.dumps(metadata, indent=2))
        sent = f"submission{PurePosixPath(consensus.submission.name).suffix}"
        archive.writestr(plain_member(sent), consensus.submission.content)
        archive.writestr(plain_member("README.md"), _readme(about, description, meanings, sent))


def _batches(track: Track[Any], records: pa.Table, archive: zipfile.ZipFile) -> Iterator[pa.Table]:
    """The records with their rows' vectors, a bounded number at a time. Media go into the archive on the way."""
    if not (picker := track.benchmark.role(Picker)):
        yield records
        return
    tasks = [track.task(name).spec for name in records["task"].unique().to_pylist()]
    sets = {task.name: track.rows(getattr(task, picker.rows)) for task in tasks}
    has_media = any(rows.names.media for rows in sets.values())
    for name, rows in sets.items():
        own = records.filter(pc.equal(records["task"], name))
        for block in blocks(len(own), rows_per_block(rows.vectors)):
            batch = own[block]
            numbers = batch["row"].to_numpy()
            vectors = np.asarray(rows.open_vectors()[numbers], dtype=np.float32)
            ends = np.arange(0, vectors.size + 1, vectors.shape[1], dtype=np.int32)
            batch = batch.append_column("vector", pa.ListArray.from_arrays(ends, vectors.ravel()))
            if isinstance(rows.raw, Documents):
                batch = batch.append_column("text", pa.array(rows.raw[numbers].texts(), pa.string()))
            if has_media:
                paths = [
                    _add_media(archive, rows, f"media/{name}/{row}", one)
                    for row, one in zip(numbers, rows.ids(numbers), strict=True)
                ]
                batch = batch.append_column("media", pa.array(paths, pa.string()))
            yield batch


def _add_media(archive: zipfile.ZipFile, rows: RowSet, stem: str, row_id: str) -> str:
    """Named by number, since an id need not be a safe path."""
    if (media := rows.media(row_id)) is None:
        return ""
    archive.writestr(plain_member(stem + media[0]), media[1])
    return stem + media[0]


def _plain(text: str) -> str:
    """Users' text, which must stay text wherever the README is rendered."""
    return escape(text, quote=False).translate({ord(mark): f"\\{mark}" for mark in "\\[]`*"})


def _readme(about: croissant.About, description: str, meanings: Mapping[str, str], submission: str) -> str:
    parts = [
        f"# {_plain(about.name)}",
        _plain(description),
        f"## Licence\n\n{_plain(about.licence)}",
        f"## Credit\n\nThe data: {_plain(about.credit)}",
        "The teams, best first:\n\n" + "\n".join(f"- {_plain(team)}" for team in about.teams),
        f"The challenge: <{about.url}>",
        f"## Files\n\n`{submission}` is the consensus as it was scored. `croissant.json` describes `{RECORDS}`:",
        "| Column | Meaning |\n|---|---|\n" + "\n".join(f"| `{name}` | {text} |" for name, text in meanings.items()),
        *([f"## The challenge's page on its data\n\n{about.data_page.strip()}"] if about.data_page else []),
    ]
    return "\n\n".join(parts) + "\n"
