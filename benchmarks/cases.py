"""Synthetic challenges of DataPerf's sizes."""

import argparse
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import datajoust
from datajoust.arrays import Floats, Ints
from datajoust.data.rows import write_rows, write_vectors
from datajoust.data.submission import Submission
from datajoust.folder.spec import DATAPERF
from datajoust.importers import IMPORTERS
from datajoust.importers.dataperf import SPEECH_SEEDS
from datajoust.prepare.writer import FolderWriter, new_folder

RNG = np.random.default_rng(0)
BATCH = 50_000


def _clusters(count: int, classes: int, width: int) -> tuple[Floats, Ints]:
    labels, fixed = RNG.integers(classes, size=count), np.random.default_rng(width)
    latent = 0.4 * fixed.normal(size=(classes, 24))[labels] + RNG.normal(size=(count, 24))
    return (latent @ fixed.normal(size=(24, width)) / width**0.5).astype(np.float32), labels


def _rows(writer: FolderWriter, name: str, count: int, classes: list[str], width: int) -> dict[str, str]:
    vectors, labels = _clusters(count, len(classes), width)
    return writer.add_rows(name, [f"{name}/{n}" for n in range(count)], [classes[n] for n in labels], vectors)


def _speech(writer: FolderWriter) -> dict[str, Any]:
    classes = ["nontarget", *"abcde"]
    splits = {
        name: _rows(writer, name, count, classes, 1024) for name, count in {"pool": 25_000, "public": 31_500}.items()
    }
    settings = {
        "benchmark": "selection",
        "labels": "given",
        "cap": 60,
        "model": "dataperf_speech_vote",
        "seeds": SPEECH_SEEDS,
    }
    return settings | {"tasks": [{"name": "en", "classes": classes, **splits}]}


def _debugging(writer: FolderWriter) -> dict[str, Any]:
    truth, test = (_rows(writer, name, count, ["0", "1"], 2048) for name, count in {"truth": 300, "test": 500}.items())
    task = {"name": "one", "split": "public", "classes": ["0", "1"], "noise": {"rate": 0.3}, "test": test}
    task |= {"train": truth | {"rows": "train.csv"}, "truth": truth["rows"]}
    return {"benchmark": "debugging", "model": "dataperf_two_layer", "seeds": [42], "tasks": [task]}


def _acquisition(writer: FolderWriter) -> dict[str, Any]:
    def market(name: str) -> dict[str, Any]:
        sellers = [
            {"name": f"s{n}", "price": 100, **_rows(writer, f"{name}/{n}", 1100, ["0", "1"], 768)} for n in range(20)
        ]
        own = {"buyer": _rows(writer, f"{name}/buyer", 1000, ["0", "1"], 768), "summaries": f"{name}/summaries.json"}
        return {"name": name, "split": "public", "classes": ["0", "1"], "budget": 150, "sellers": sellers, **own}

    return {"benchmark": "acquisition", "tasks": [market(name) for name in "abcde"]}


def write_vision_source(source: Path, pool_rows: int) -> Path:
    """DataPerf's own layout, so that importing can be measured too."""

    def table(start: int, count: int) -> pa.Table:
        vectors, labels = _clusters(count, 2, 256)
        ids = [f"{n * 0x9E3779B97F4A7C15 % 2**64:016x}" for n in range(start, start + count)]
        embeddings = pa.FixedSizeListArray.from_arrays(vectors.ravel(), 256)
        return pa.table({"ImageID": ids, "Confidence": labels, "embedding": embeddings})

    (source / "pool.parquet").mkdir(parents=True)
    for start in range(0, pool_rows, BATCH):
        pq.write_table(table(start, BATCH), source / f"pool.parquet/{start:09d}.parquet", use_dictionary=False)
    for position, name in enumerate("abc"):
        pq.write_table(table(pool_rows + 500 * position, 500), source / f"{name}.parquet")
    tasks = "".join(f"{name}: [unused, {name}.parquet]\n" for name in "abc")
    (source / "task_setup.yaml").write_text(f"data_dir: .\nemb_file: pool.parquet\neval_tasks: [a, b, c]\n{tasks}")
    return source


def import_dataperf(protocol: str, source: Path, folder: Path) -> None:
    with new_folder(folder) as writer:
        IMPORTERS.get(f"dataperf-{protocol}")(source, writer)


def write_synthetic(protocol: str, folder: Path) -> None:
    if protocol == "vision":
        return import_dataperf(protocol, write_vision_source(folder.with_name("source"), 1_000_000), folder)
    tracks: dict[str, Callable[[FolderWriter], dict[str, Any]]] = {
        "speech": _speech,
        "debugging": _debugging,
        "acquisition": _acquisition,
    }
    with new_folder(folder, seed=0) as writer:
        track = {"name": "main", "conventions": DATAPERF} | tracks[protocol](writer)
        return writer.describe(summary="", overview="", data="", tracks=[track])


def with_more_test_rows(folder: Path, copy: Path, times: int) -> Path:
    shutil.copytree(folder, copy, copy_function=lambda source, target: Path(target).symlink_to(source))
    track = datajoust.load(folder).tracks[-1]
    for task in track.spec.tasks:
        names = next(found for key in ("public", "test", "buyer") if (found := getattr(task, key, None)))
        rows = track.rows(names)
        for name in names.names:
            (copy / name).unlink()
        write_rows(copy / names.rows, list(map(str, range(times * len(rows)))), rows.table["label"].to_pylist() * times)
        write_vectors(copy / names.vectors, times * len(rows), iter([rows.vectors] * times))
    return copy


def add_dataperf_option(parser: argparse.ArgumentParser) -> None:
    advice = "use FOLDER/PROTOCOL/source, in DataPerf's layout, and FOLDER/PROTOCOL/submissions, not synthetic data"
    parser.add_argument("--dataperf", type=Path, metavar="FOLDER", help=advice)


def write_case(protocol: str, folder: Path, dataperf: Path | None) -> None:
    if dataperf:
        return import_dataperf(protocol, dataperf / protocol / "source", folder)
    return write_synthetic(protocol, folder)


def entry_for(protocol: str, folder: Path, dataperf: Path | None) -> Path:
    if dataperf:  # The largest, which for speech is the one of 60 clips.
        entries = sorted((dataperf / protocol / "submissions").iterdir())
        return max(entries, key=lambda path: len(Submission.open(path).content))
    return datajoust.load(folder).tracks[-1].baseline("random").save(folder.with_name(f"{protocol}-entry"))
