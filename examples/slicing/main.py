"""Slicing by neighbourhoods: the rows around which the model is least sure of their class, five times over."""

import csv
import json
from pathlib import Path

import numpy as np

TOP = 10


def main(given: Path = Path("/input"), output: Path = Path("/output")) -> None:
    task = json.loads((given / "task.json").read_text(encoding="utf-8"))
    with (given / "test.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    labels = np.array([task["classes"].index(row["label"]) for row in rows])
    vectors = np.load(given / "test.npy").astype(float)
    doubts = 1 - np.load(given / "predictions.npy")[np.arange(len(rows)), labels]
    nearest = [
        np.lexsort((np.linalg.norm(vectors - vector, axis=1), labels != label))[:TOP]
        for vector, label in zip(vectors, labels, strict=True)
    ]
    lines = [["id", "ranking"]]
    for ranking in range(task["budget"]):
        chosen = max(nearest, key=lambda around: doubts[around].sum())
        lines += [[rows[row]["id"], str(ranking)] for row in chosen]
        doubts[chosen] = 0
    with (output / task["output"]).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(lines)


if __name__ == "__main__":
    main()
