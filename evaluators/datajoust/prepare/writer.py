"""Make a new challenge folder, whole or not at all."""

import re
import shutil
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np

from datajoust.arrays import Floats, Ints, blocks, fingerprint
from datajoust.core.errors import Refused
from datajoust.data.located_yaml import dump_yaml
from datajoust.data.media.zips import write_media
from datajoust.data.raw import Documents, write_documents
from datajoust.data.rows import TEST_SETS, write_rows, write_vectors
from datajoust.folder.hosting_spec import FORMAT
from datajoust.prepare.datasets import Dataset
from datajoust.scoring.challenge import Challenge
from datajoust.scoring.roles import derived_files

RULES = """\
- Take part with one account, in one team.
- Make your submission from the data that this challenge gives you.
- Do not try to work out the hidden test data from your scores.
"""
_DECODED_AT_ONCE = 64
UNFINISHED = ".unfinished-"  # begins the name of whatever an interrupted run leaves in the folder

Progress = Callable[[Sequence[Any], str], Iterable[Any]]  # yields the items, and may show how far it is
RowUse = Literal["shown", "scored"]  # Rows that participants see get media, and hidden test rows get groups.


def quietly(items: Sequence[Any], message: str) -> Iterable[Any]:
    return items


def slugify(text: str, default: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_]+", "-", plain).strip("-_")[:64] or default


class FolderWriter:
    def __init__(self, root: Path, name: str, seed: int | None = None) -> None:
        self.root = root
        self.name = name
        # Ids, splits and noise all come from here. Without a seed, nobody can ever draw them again.
        self.rng = np.random.default_rng(seed)
        self.places: dict[str, str] = {}  # where each id was written
        self.datasets: list[Dataset] = []  # as they were written
        self.indistinct: list[str] = []  # the ids that `encoded` left out
        self.notes: list[str] = []  # for whoever ran the command
        self.progress: Progress = quietly
        self.subgroup_column = "subgroup"  # the heading under which test rows keep theirs
        self._fingerprints: Ints = np.zeros(0, dtype=np.uint64)

    def path(self, name: str) -> Path:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return self.root / name

    def place(self, ids: Iterable[str], place: str) -> None:
        """For the report. A row that is written twice, as with its true label, counts where it was written first."""
        self.places |= {one: place for one in ids if one not in self.places}

    def add_rows(
        self, stem: str, ids: Sequence[str], labels: Sequence[str] | None, vectors: Floats, suffix: str = ".csv"
    ) -> dict[str, str]:
        """Write one split, and return its entry for `challenge.yaml`."""
        self.place(ids, stem.removeprefix("data/"))
        rows = self.add_table(f"{stem}{suffix}", ids, labels)
        return {"rows": rows, "vectors": self.add_vectors(f"{stem}.npy", vectors)}

    def encoded(self, parts: Mapping[str, Dataset], reference: str) -> dict[str, Dataset]:
        """The parts as encoded by one that participants see, so that nothing given out depends on a hidden row.

        A row is left out where another set of rows has its vector already.
        """
        scaled = {name: replace(part, reference=parts[reference]) for name, part in parts.items()}
        if not parts[reference].features.loses_detail:
            return scaled
        for name in sorted(scaled, key=lambda name: name != reference):
            hashes = np.concatenate([fingerprint(block) for block in scaled[name].vector_blocks()])
            is_known = np.isin(hashes, self._fingerprints)
            self._fingerprints = np.concatenate([self._fingerprints, hashes])
            self.indistinct += scaled[name].take(np.flatnonzero(is_known)).ids
            scaled[name] = scaled[name].take(np.flatnonzero(~is_known))
            if not len(scaled[name]) or scaled[name].objective.why_monotonous(scaled[name].labels):
                raise Refused(f"Once encoded, too few rows of {name} differ from other rows. Add rows or columns.")
        return scaled

    def add_dataset(self, place: str, dataset: Dataset, use: RowUse | None = None) -> dict[str, str]:
        self.place(dataset.ids, place)
        self.datasets.append(dataset)
        others = {}
        if use == "scored" and dataset.groups is not None:
            others["group"] = [f"g{group}" for group in dataset.groups]
        if place.rpartition("/")[2] in TEST_SETS and dataset.subgroups is not None:
            others[self.subgroup_column] = dataset.subgroups.tolist()
        write_rows(self.path(rows := f"data/{place}.csv"), dataset.ids, dataset.label_names, others)
        write_vectors(self.path(vectors := f"data/{place}.npy"), len(dataset), dataset.vector_blocks())
        media = self.add_media(place, dataset) if use == "shown" else {}
        return {"rows": rows, "vectors": vectors} | self.add_raw(place, dataset) | media

    def add_raw(self, place: str, dataset: Dataset) -> dict[str, str]:
        if (decode := dataset.features.raw) is None:
            return {}
        names = {"raw": f"data/{place}-raw.npy"}
        parts = self.progress(list(blocks(len(dataset), _DECODED_AT_ONCE)), f"Decoding {place}")
        decoded: Iterator[Any] = (decode(dataset.rows[part]) for part in parts)
        if not isinstance(decode(dataset.rows[:1]), Documents):
            write_vectors(self.path(names["raw"]), len(dataset), decoded)
            return names
        names["offsets"] = f"data/{place}-offsets.npy"
        documents = (one.tobytes() for part in decoded for one in part)
        write_documents(self.path(names["raw"]), self.path(names["offsets"]), documents)
        return names

    def add_media(self, place: str, dataset: Dataset) -> dict[str, str]:
        """For rows that participants see. In the order of the ids, which says nothing."""
        if (media := dataset.features.media) is None:
            return {}
        rows = self.progress(sorted(zip(dataset.ids, dataset.rows.tolist(), strict=True)), f"Media of {place}")
        write_media(self.path(name := f"data/{place}-media.zip"), ((one, media(row)) for one, row in rows))
        return {"media": name}

    def add_table(self, name: str, ids: Sequence[str], labels: Sequence[str] | None = None) -> str:
        write_rows(self.path(name), ids, labels)
        return name

    def add_vectors(self, name: str, vectors: Floats) -> str:
        np.save(self.path(name), vectors)
        return name

    def describe(
        self, *, summary: str, overview: str, data: str, tracks: list[Any], title: str | None = None, rules: str = RULES
    ) -> None:
        """Write the pages and `challenge.yaml`, with one round that is open from now."""
        pages = {"overview": overview, "rules": rules, "data": data}
        for page, markdown in pages.items():
            self.path(f"pages/{page}.md").write_text(markdown, encoding="utf-8")
        document = {
            "format": FORMAT,
            "name": slugify(self.name, "challenge"),
            "title": title or self.name[:200],
            "summary": summary,
            "pages": {page: f"pages/{page}.md" for page in pages},
            "tracks": tracks,
            "rounds": [{"name": "round-1", "title": "Round 1", "opens": f"{datetime.now(UTC):%Y-%m-%dT%H:%MZ}"}],
        }
        self.path("challenge.yaml").write_text(dump_yaml(document), encoding="utf-8")


def derive_files(folder: Path, rng: np.random.Generator) -> list[str]:
    """Write the files that benchmarks make from hidden ones, and return their names."""
    written = []
    for track in Challenge.open(folder).tracks:
        for name, content in derived_files(track, rng):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
            written.append(name)
    return written


def require_new(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and all(one.name.startswith(UNFINISHED) for one in folder.iterdir())):
        raise Refused(f"{folder} already exists and is not an empty folder. Choose a new one.")


@contextmanager
def new_folder(folder: Path, seed: int | None = None) -> Iterator[FolderWriter]:
    require_new(folder := folder.resolve())
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=UNFINISHED, dir=folder))
    try:
        yield (writer := FolderWriter(staging, folder.name, seed))
        derive_files(staging, writer.rng)
        for entry in staging.iterdir():
            entry.rename(folder / entry.name)
        for leftover in set(folder.glob(f"{UNFINISHED}*")) - {staging}:
            shutil.rmtree(leftover, ignore_errors=True)
    finally:
        shutil.rmtree(staging)
        if not existed and not any(folder.iterdir()):
            folder.rmdir()
