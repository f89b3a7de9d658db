"""How many disguised copies of test rows a creation track finds, and how many honest rows it takes for copies.

Run: python -m benchmarks.copies [--recordings FOLDER] [--photographs FOLDER] [--only TEXT]
"""

import argparse
import csv
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import datajoust
from benchmarks.measuring import apart
from benchmarks.preparing import write_fashion
from datajoust.benchmarks.creation.copies import CopyFinder
from datajoust.benchmarks.creation.scoring import upload_rows
from datajoust.core.compute import scoring_conditions
from datajoust.data.media.clips import read_clip
from datajoust.models import Rows
from datajoust.prepare.audio import prepare_audio
from datajoust.prepare.images import prepare_images
from datajoust.scoring.track import Track
from tests.support import editing
from tests.support.copying import CLIP_DISGUISES, IMAGE_DISGUISES, left_out

TILE, TILE_SIDE = 192, 64


def write_digits(folder: Path) -> Path:
    from sklearn.datasets import load_digits

    digits = load_digits()
    for number, (pixels, label) in enumerate(zip(digits.images, digits.target, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray((pixels * 255 / 16).round().astype(np.uint8)).save(folder / f"{label}/{number}.png")
    return folder


def write_tiles(photographs: Path, folder: Path) -> Path:
    """Parts of photographs that do not overlap, in two arbitrary classes."""
    for number, path in enumerate(sorted(photographs.glob("*.jpg"))):
        (place := folder / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        with Image.open(path) as image:
            for top in range(0, image.height - TILE + 1, TILE):
                for left in range(0, image.width - TILE + 1, TILE):
                    tile = image.resize((TILE_SIDE, TILE_SIDE), box=(left, top, left + TILE, top + TILE))
                    tile.save(place / f"{number}-{top}-{left}.png")
    return folder


def link_by_digit(recordings: Path, folder: Path) -> Path:
    for path in recordings.glob("*.wav"):
        (folder / path.name[0]).mkdir(parents=True, exist_ok=True)
        (folder / path.name[0] / path.name).write_bytes(path.read_bytes())
    return folder


def _read(path: Path) -> Any:
    return read_clip(io.BytesIO(path.read_bytes())) if path.suffix == ".wav" else np.asarray(Image.open(path))


def _prepared(source: Path, rows: int, embedder: str) -> tuple[Path, list[Path]]:
    """A challenge of that many of the files, and the others."""
    paths = sorted(source.glob("*/*"))
    paths = [paths[row] for row in np.random.default_rng(0).permutation(len(paths))]
    for path in paths[:rows]:
        (link := source.with_name("used") / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        link.hardlink_to(path)
    prepare = prepare_audio if paths[0].suffix == ".wav" else prepare_images
    folder = source.with_name("challenge")
    prepare(source.with_name("used"), folder, embedder=embedder, benchmark="creation", cap=10_000, seed=1, assess=False)
    return folder, paths[rows:]


def _rates(folder: Path, others: list[Path], copies: int, honest: int) -> str:
    track, rng = datajoust.load(folder).track(), np.random.default_rng(0)
    with (folder / "sources.csv").open(encoding="utf-8-sig") as file:
        public = [folder.with_name("used") / row["file"] for row in csv.DictReader(file) if row["split"] == "public"]
    disguises = CLIP_DISGUISES if track.spec.medium == "audio" else IMAGE_DISGUISES
    if is_slow := track.spec.embedder.name == "image-model":
        disguises = {name: disguises[name] for name in ("moved or mirrored", "then JPEG 75", "then noise of 10 levels")}
    stolen, own = [_read(path) for path in public[:copies]], [_read(path) for path in others[:honest]]
    found = {name: left_out(track, [change(one, rng) for one in stolen]) for name, change in disguises.items()}
    taken = {"rows in no split": left_out(track, own)}
    if not is_slow:
        given, changes = track.task().visible, cycle(disguises.values())
        pool = [np.asarray(given.example(row % len(given.labels))) for row in range(len(own))]
        for name, examples in {"the same, disguised": own, "the pool, disguised": pool}.items():
            taken[name] = left_out(track, [next(changes)(one, rng) for one in examples])
    return f"  Of {len(stolen)} copies: {found}\n  Of {len(own):,} honest rows: {taken}"


def _measure(source: Path, rows: int, embedder: str, copies: int, honest: int) -> Iterator[str]:
    folder, others = _prepared(source, rows, embedder)
    yield _rates(folder, others, copies, honest)
    if embedder == "image-model":
        with editing(folder) as document:
            for split in ("public", "private"):
                del document["tracks"][0]["tasks"][0][split]["media"]
        yield f"Without thumbnails of the hidden rows:\n{_rates(folder, others, copies, honest)}"


def _seconds(folder: Path, paths: list[Path]) -> str:
    track: Track[Any] = datajoust.load(folder).track()
    submission = track.submission([(path, path.parent.name) for path in paths])
    upload = track.benchmark.read(track, submission, ["public"]).answers[track.task().name]
    seconds = []
    with scoring_conditions():
        vectors = upload_rows(track, upload).vectors
        for _ in range(2):
            start = time.process_time()
            CopyFinder(track, upload, Rows(vectors)).find("public")
            seconds.append(time.process_time() - start)
    sizes = f"{len(paths):,} rows against {len(track.task().public):,}"
    return f"  {sizes}: {seconds[0]:.1f} s of CPU at first, then {seconds[1]:.1f} s"


def _at_the_cap(source: Path) -> Iterator[str]:
    folder, others = _prepared(source, 60_000, "pixels")
    for count in (1000, 10_000):
        text, megabytes = apart(_seconds, folder, others[:count])
        yield f"{text}; {megabytes:,.0f} MB at most, with the upload and its vectors"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=Path, help="the Free Spoken Digit Dataset's folder of that name")
    parser.add_argument("--photographs", type=Path, help="a folder of large JPEG files")
    parser.add_argument("--only", default="", help="run the cases whose name holds this")
    arguments = parser.parse_args()
    cases: dict[str, Callable[[Path], Iterator[str]]] = {
        "digits, pixels": lambda to: _measure(write_digits(to), 1200, "pixels", 200, 597),
        "fashion, pixels": lambda to: _measure(write_fashion(to, 15_000), 10_000, "pixels", 200, 5000),
        "fashion, image-model": lambda to: _measure(write_fashion(to, 1000), 800, "image-model", 40, 200),
        "fashion, time": lambda to: _at_the_cap(write_fashion(to)),
    }
    if arguments.photographs:
        tiles = partial(write_tiles, arguments.photographs)
        cases["photographs, pixels"] = lambda to: _measure(tiles(to), 600, "pixels", 200, 1000)
    if arguments.recordings:
        clips = partial(link_by_digit, arguments.recordings)
        cases["recordings, mfcc"] = lambda to: _measure(clips(to), 2000, "mfcc", 200, 1000)
        cases["recordings, speech-model"] = lambda to: _measure(clips(to), 600, "speech-model", 100, 200)
    for title, measure in cases.items():
        if arguments.only in title:
            with tempfile.TemporaryDirectory() as scratch:
                print(title, flush=True)
                for text in measure(Path(scratch) / "source"):
                    print(text, flush=True)


if __name__ == "__main__":
    main()
