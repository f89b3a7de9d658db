"""Selection by herding: in each class, add the row that brings the mean of the picks nearest to the class's own."""

import csv
import json
from pathlib import Path

import numpy as np


def read_rows(folder: Path, name: str) -> tuple[list[dict[str, str]], np.ndarray]:
    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file)), np.load(folder / f"{name}.npy", mmap_mode="r")


def guessed_labels(folder: Path, vectors: np.ndarray) -> np.ndarray:
    """For a pool without labels: the class of the nearest centre among the dev rows."""
    dev, dev_vectors = read_rows(folder, "dev")
    names, numbers = np.unique([row["label"] for row in dev], return_inverse=True)
    centres = np.array([dev_vectors[numbers == number].mean(axis=0) for number in range(len(names))])
    return names[((centres**2).sum(axis=1) - 2 * vectors @ centres.T).argmin(axis=1)]


def herd(vectors: np.ndarray, count: int) -> list[int]:
    centred, picks = vectors - vectors.mean(axis=0), []
    for _ in range(min(count, len(vectors))):
        gaps = np.linalg.norm(centred + centred[picks].sum(axis=0), axis=1)
        gaps[picks] = np.inf
        picks.append(int(gaps.argmin()))
    return picks


def main(given: Path = Path("/input"), output: Path = Path("/output")) -> None:
    task = json.loads((given / "task.json").read_text(encoding="utf-8"))
    pool, vectors = read_rows(given, "pool")
    labels = np.array([row["label"] for row in pool]) if task["labels"] == "given" else guessed_labels(given, vectors)
    chosen = []
    for position, name in enumerate(task["classes"]):
        members = np.flatnonzero(labels == name)
        share = len(range(position, task["budget"], len(task["classes"])))
        chosen += [(pool[row]["id"], name) for row in members[herd(vectors[members], share)]] if len(members) else []
    print(f"Chose {len(chosen)} of {len(pool)} rows.")
    with (output / f"{task['task']}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "label"), *chosen])


if __name__ == "__main__":
    main()
