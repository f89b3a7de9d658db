"""A pick of spoken digits that wins on average and loses on the worst speaker.

python -m benchmarks.worst_speaker RECORDINGS, where those are the Free Spoken Digit Dataset's.
"""

import csv
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

import datajoust
from datajoust.prepare.audio import prepare_audio
from datajoust.resampling.comparison import verdict
from datajoust.scoring.track import Track

LEFT_OUT = "george"


def picks(folder: Path, track: Track[Any]) -> dict[str, list[str]]:
    """Each has six clips of every digit. Only the organizer's file says who speaks in the pool."""
    with (folder / "sources.csv").open(encoding="utf-8") as file:
        speaker_of = {row["id"]: Path(row["file"]).name.split("_")[1] for row in csv.DictReader(file)}
    pool, typical, even = track.task().pool, [], []
    speakers = np.array([speaker_of[one] for one in pool.ids])
    for digit in track.task().classes:
        rows = np.flatnonzero((pool.labels == digit) & (speakers != LEFT_OUT))
        distances = KMeans(6, n_init=1, random_state=0).fit_transform(pool.vectors[rows])
        typical += pool.ids[rows[np.unique(distances.argmin(axis=0))]].tolist()
        even += [pool.ids[(pool.labels == digit) & (speakers == one)][0] for one in np.unique(speakers)]
    return {f"Typical clips, none by {LEFT_OUT}": typical, "One clip by each speaker": even}


def report(folder: Path) -> None:
    by_worst = datajoust.load(folder).track().resampling()
    by_all = Track(by_worst.spec.model_copy(update={"rank_by": "all-rows"}), by_worst.files)
    entries = picks(folder, by_worst)
    for split in ("public", "private"):
        for name, entry in entries.items():
            [task] = by_worst.evaluate(entry, split).tasks.values()
            speakers = ", ".join(f"{speaker} {one.score:.3f}" for speaker, one in task.subgroups.items())
            print(f"{name}, {split}: all rows {task.metrics['macro_f1']:.3f}, worst {task.score:.3f} ({speakers})")
        first, second = entries.values()
        for track in (by_all, by_worst):
            print(f"  {track.measure.title}. {verdict(track.compare(first, second, split).score, track.measure)}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        subgroups = {"names": "{label}_{speaker}_*", "slice": "speaker", "rank_by": "worst-subgroup"}
        prepare_audio(Path(sys.argv[1]), folder := Path(scratch, "digits"), seed=0, assess=False, **subgroups)
        report(folder)


if __name__ == "__main__":
    main()
