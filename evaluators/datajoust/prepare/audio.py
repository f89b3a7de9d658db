"""A folder of clips, with a subfolder for each word, becomes a challenge."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from datajoust.arrays import Floats, Ints, fingerprint
from datajoust.benchmarks.selection.spec import NONTARGET
from datajoust.errors import Refused, listed, printable, quoted, suggestion
from datajoust.folder.writing import FolderWriter, new_folder
from datajoust.formats.archives import is_litter
from datajoust.formats.labels import ClassNumbers
from datajoust.formats.tables import write_table
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.embedders import EMBEDDERS, Embedder, Unreadable
from datajoust.prepare.noise import Noise
from datajoust.prepare.recipes import find_recipe

AUDIO_SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf"}


@dataclass(frozen=True)
class Report:
    classes: list[str]
    sizes: dict[str, int]  # clips in each set of rows
    left_out: dict[str, str]  # file, and why


def prepare_audio(
    source: Path,
    folder: Path,
    *,
    benchmark: str = "selection",
    embedder: str = "mfcc",
    keywords: Sequence[str] = (),
    cap: int | None = None,
    noise: Noise | None = None,
    seed: int | None = None,
    progress: Callable[[Sequence[Path]], Iterable[Path]] = iter,
) -> Report:
    """With `keywords`, the other words become one `nontarget` class. Without `seed`, a secret one is drawn."""
    recipe = find_recipe(benchmark, "words", cap=cap, noise=noise)
    clips, left_out = _find_clips(source)
    classes = _classes(sorted({_word(clip) for clip in clips}), keywords)
    embedder_type = EMBEDDERS.get(embedder)
    if embedder_type.medium != "audio":
        raise Refused(f"The embedder {quoted(embedder)} is for {embedder_type.medium}, not audio.")
    with new_folder(folder, seed) as writer:
        embedded = _embed(embedder_type(), source, progress(clips), left_out)
        numbers = ClassNumbers(classes)
        labels = np.array([numbers.find(_word(clip)) or 0 for clip in embedded], dtype=np.intp)
        vectors = np.array(list(embedded.values()), dtype=np.float32)
        _require_enough(recipe.rows_per_class, classes, labels, vectors, left_out)
        dataset = Dataset.with_new_ids(classes, labels, vectors, writer.rng, needs_scaling=True)
        writer.describe(
            summary=f"{recipe.goal} The data is recordings of spoken words.",
            overview=recipe.overview,
            data=f"{recipe.data_page}\nEach vector holds {embedder_type.description}, standardised.\n",
            tracks=[recipe.write_track(writer, dataset)],
        )
        _write_sources(writer, dict(zip(dataset.ids, embedded, strict=True)))
    return Report(classes, dict(Counter(writer.places.values())), left_out)


def _word(clip: Path) -> str:
    return printable(clip.parts[0])


def _find_clips(source: Path) -> tuple[list[Path], dict[str, str]]:
    if not source.is_dir():
        raise Refused(f"{source} is not a folder.")
    # Globbing does not enter linked folders, and a word's folder is often a link.
    entries = [path for top in source.iterdir() for path in (top.rglob("*") if top.is_dir() else [top])]
    clips, left_out = [], {}
    for path in sorted(path.relative_to(source) for path in entries if not path.is_dir()):
        if is_litter(path.as_posix()):
            continue
        if path.suffix.casefold() not in AUDIO_SUFFIXES:
            left_out[printable(str(path))] = "not a known kind of audio file"
        elif len(path.parts) == 1:
            left_out[printable(str(path))] = "not in a word's folder"
        else:
            clips.append(path)
    if len(words := {_word(clip) for clip in clips}) < 2:
        raise Refused(
            f"{source} needs a subfolder of clips for each of at least two words, such as yes/1.wav and "
            f"no/1.wav. Subfolders with clips: {listed(words) or 'none'}."
        )
    return clips, left_out


def _classes(words: list[str], keywords: Sequence[str]) -> list[str]:
    known = ClassNumbers(words)
    for number, word in enumerate(words):
        if (other := known.find(word)) != number:
            raise Refused(f"The folders {quoted(word)} and {quoted(words[other or 0])} name one class; merge them.")
    chosen = set()
    for keyword in keywords:
        if (found := known.find(keyword)) is None:
            raise Refused(f"There is no folder for the keyword {quoted(keyword)}; {suggestion(keyword, words)}")
        chosen.add(words[found])
    if not chosen or len(chosen) == len(words):
        return words
    return [NONTARGET, *sorted(word for word in chosen if word.casefold() != NONTARGET)]


def _embed(embedder: Embedder, source: Path, clips: Iterable[Path], left_out: dict[str, str]) -> dict[Path, Floats]:
    embedded = {}
    for clip in clips:
        try:
            embedded[clip] = embedder.embed(source / clip)
        except Unreadable as error:
            left_out[printable(str(clip))] = str(error)
    return embedded


def _require_enough(least: int, classes: list[str], labels: Ints, vectors: Floats, left_out: dict[str, str]) -> None:
    distinct = np.unique(fingerprint(vectors), return_index=True)[1] if len(labels) else labels
    counts = np.bincount(labels[distinct], minlength=len(classes))
    if short := [f"{name} has {n}" for name, n in zip(classes, counts, strict=True) if n < least]:
        reasons = listed((f"{name} ({why})" for name, why in left_out.items()), 5)
        raise Refused(
            f"Each class needs {least} different readable clips: {listed(short)}."
            + (f" Left out: {reasons}" if reasons else "")
        )


def _write_sources(writer: FolderWriter, clips: dict[str, Path]) -> None:
    """For the organizer alone: no track names this file, so it is never published."""
    # The leading "./" keeps a file name from starting a spreadsheet formula.
    rows = [(one, place, f"./{printable(clips[one].as_posix(), 4096)}") for one, place in writer.places.items()]
    writer.path("sources.csv").write_bytes(write_table(["id", "split", "file"], rows))
