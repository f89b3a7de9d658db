"""Rows per second of `datajoust prepare`, and the scores in its report, on real data.

Run: python -m benchmarks.preparing [--recordings FOLDER] [--only TEXT]
     python -m benchmarks.preparing --growth [--only FORM]
"""

import argparse
import gzip
import io
import json
import os
import struct
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from benchmarks.measuring import apart
from datajoust.data.media.images import encode_png
from datajoust.data.tables.columns import write_safe_table
from datajoust.prepare.audio import prepare_audio
from datajoust.prepare.images import prepare_images
from datajoust.prepare.table import prepare_table

FASHION = Path("/usr/share/datasets/fashion-mnist")  # from Debian's dataset-fashion-mnist
GARMENTS = ["top", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"]
BY_SPEAKER = "{label}_{group}_*"
SAMPLE = 300
FORMS = ("folders", "parquet", "webdataset", "idx", "npz")


def _stored(part: str, kind: str, header: int) -> Any:
    return np.frombuffer(gzip.decompress((FASHION / f"{part}-{kind}-ubyte.gz").read_bytes())[header:], np.uint8)


def fashion_part(part: str) -> tuple[Any, Any]:
    """The images and labels of `train` or `t10k`."""
    return _stored(part, "images-idx3", 16).reshape(-1, 28, 28), _stored(part, "labels-idx1", 8)


def write_fashion(folder: Path, count: int | None = None) -> Path:
    """Fashion-MNIST (Zalando Research, MIT licence) as PNG files, in a folder for each class."""
    sets = ["t10k"] if count and count <= 10_000 else ["t10k", "train"]
    images, labels = map(np.concatenate, zip(*map(fashion_part, sets), strict=True))
    for name in GARMENTS:
        (folder / name).mkdir(parents=True)
    for number, label in enumerate(labels[:count]):
        Image.fromarray(images[number]).save(folder / GARMENTS[label] / f"{number}.png")
    return folder


def write_published(folder: Path, form: str, count: int) -> Path:
    """Fashion-MNIST with its own split, of which a seventh is for testing, as one file for each."""
    folder.mkdir()
    for split, stem, rows in (("train", "train", count * 6 // 7), ("test", "t10k", count // 7)):
        images, labels = (array[:rows] for array in fashion_part(stem))
        if form == "npz":
            np.savez_compressed(folder / f"{split}.npz", x=images, y=labels)
        elif form == "idx":
            for name, array in {"images-idx3": images, "labels-idx1": labels}.items():
                header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
                (folder / f"{stem}-{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes(), 1))
        elif form == "parquet":
            cells = [{"bytes": _png(image), "path": None} for image in images]
            features = {"image": {"_type": "Image"}, "label": {"_type": "ClassLabel", "names": GARMENTS}}
            notes = {"huggingface": json.dumps({"info": {"features": features}})}
            table = pa.table({"image": cells, "label": labels}).replace_schema_metadata(notes)
            pq.write_table(table, folder / f"{split}-00000-of-00001.parquet")
        else:
            with tarfile.open(folder / f"{split}-000000.tar", "w") as archive:
                for number, (image, label) in enumerate(zip(images, labels, strict=True)):
                    for ending, content in {"png": _png(image), "cls": b"%d" % label}.items():
                        member = tarfile.TarInfo(f"{number}.{ending}")
                        member.size = len(content)
                        archive.addfile(member, io.BytesIO(content))
    return folder


def _png(pixels: Any) -> bytes:
    return encode_png(Image.fromarray(pixels))[1]


def _write(folder: Path, form: str, count: int) -> Path:
    return write_fashion(folder, count) if form == "folders" else write_published(folder, form, count)


def _cost(source: Path, folder: Path) -> Any:
    """Of the whole command: seconds, CPU seconds, and the peak resident MB, mapped files included."""
    arguments = ["prepare", "images", str(source), str(folder), "--embedder", "pixels", "--seed", "1"]
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "datajoust", *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"prepare failed for {source}")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return np.array([time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes])


def growth(form: str) -> str:
    with tempfile.TemporaryDirectory() as name:
        # Written in another process, since a child's peak starts at its parent's size.
        sources = [apart(_write, Path(name, f"{count}"), form, count)[0] for count in (7_000, 70_000)]
        few, many = (_cost(source, source.with_suffix(".prepared")) for source in sources)
    parts = zip(("s", "CPU s", "MB"), few, many, strict=True)
    return "; ".join(f"{small:,.0f} to {large:,.0f} {unit} ({large / small:.2f} times)" for unit, small, large in parts)


def write_tumours(path: Path) -> Path:
    """The Breast Cancer Wisconsin (Diagnostic) table that comes with scikit-learn."""
    from sklearn.datasets import load_breast_cancer

    table = load_breast_cancer()
    rows = ([*map(str, row), table.target_names[label]] for row, label in zip(table.data, table.target, strict=True))
    path.write_bytes(write_safe_table([*table.feature_names, "label"], rows))
    return path


def link_sample(recordings: Path, folder: Path, takes: int) -> Path:
    """The first takes of each digit by each speaker."""
    folder.mkdir()
    for path in recordings.glob("*.wav"):
        if int(path.stem.rpartition("_")[2]) < takes:
            (folder / path.name).symlink_to(path.resolve())
    return folder


def _measure(make: Any, source: Path, folder: Path, options: dict[str, Any]) -> str:
    stages: dict[str, float] = {}

    def timing(items: Sequence[Any], message: str) -> Iterator[Any]:
        began = time.perf_counter()
        yield from items
        stages[message.split()[0]] = time.perf_counter() - began

    start = time.perf_counter()
    report = make(source, folder, seed=1, progress=timing, **options)
    seconds, rows, found = time.perf_counter() - start, sum(report.sizes.values()), report.assessment
    speed = f"{rows / stages['Embedding']:,.1f} rows/s embedding" if "Embedding" in stages else "nothing to embed"
    scores = {"constant": found.constant, **found.baselines, "ceiling": found.ceiling, "resolves": found.resolution}
    figures = ", ".join(f"{name} {score:.3f}" for name, score in scores.items())
    timed = f"{rows:,} rows, {speed}, {seconds:.0f} s in all of which {stages['Trying']:.0f} s assessing"
    return "\n  ".join([timed, figures, *found.warnings])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=Path, help="the Free Spoken Digit Dataset's folder of that name")
    parser.add_argument("--only", default="", help="run the cases whose name holds this")
    parser.add_argument("--growth", action="store_true", help="compare 7,000 images with 70,000, in each form")
    arguments = parser.parse_args()
    if arguments.growth:
        for form in (form for form in FORMS if arguments.only in form):
            print(f"{form}, from 7,000 images to 70,000: {growth(form)}", flush=True)
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        fashion, sample = write_fashion(scratch / "fashion"), write_fashion(scratch / "some-fashion", SAMPLE)
        tumours = write_tumours(scratch / "tumours.csv")
        cases: dict[str, tuple[Any, Path, dict[str, Any]]] = {
            "table, selection": (prepare_table, tumours, {}),
            "table, creation": (prepare_table, tumours, {"benchmark": "creation"}),
            "fashion, pixels, selection": (prepare_images, fashion, {"embedder": "pixels"}),
            "fashion, pixels, creation": (prepare_images, fashion, {"embedder": "pixels", "benchmark": "creation"}),
            "fashion sample, pixels, selection": (prepare_images, sample, {"embedder": "pixels"}),
            "fashion sample, image-model, selection": (prepare_images, sample, {"embedder": "image-model"}),
        }
        if clips := arguments.recordings:
            some, names = link_sample(clips, scratch / "some-clips", SAMPLE // 60), {"names": BY_SPEAKER}
            cases |= {
                "recordings, mfcc, selection": (prepare_audio, clips, names),
                "recordings, mfcc, creation": (prepare_audio, clips, names | {"benchmark": "creation"}),
                "recordings sample, mfcc, selection": (prepare_audio, some, names),
                "recordings sample, speech-model, selection": (
                    prepare_audio,
                    some,
                    names | {"embedder": "speech-model"},
                ),
            }
        for number, (title, (make, source, options)) in enumerate(cases.items()):
            if arguments.only in title:
                text, megabytes = apart(_measure, make, source, scratch / str(number), options)
                print(f"{title} ({megabytes:,.0f} MB): {text}", flush=True)


if __name__ == "__main__":
    main()
