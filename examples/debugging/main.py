"""Debugging by a vote of neighbours: first the rows whose label the rows around them dispute most."""

import json
from csv import DictReader
from pathlib import Path

import numpy as np

NEIGHBOURS = 10


def main(given: Path = Path("/input"), output: Path = Path("/output")) -> None:
    task = json.loads((given / "task.json").read_text(encoding="utf-8"))
    with (given / "train.csv").open(encoding="utf-8", newline="") as file:
        labels = np.array([row["label"] for row in DictReader(file)])
    vectors = np.load(given / "train.npy").astype(float)
    agreement = []
    for vector, label in zip(vectors, labels, strict=True):
        nearest = np.linalg.norm(vectors - vector, axis=1).argsort(kind="stable")[1 : NEIGHBOURS + 1]
        agreement.append(np.average(labels[nearest] == label, weights=1 / np.arange(2, len(nearest) + 2)))
    print(f"{np.sum(np.array(agreement) < 0.25)} of {len(labels)} labels look wrong.")
    np.savetxt(output / task["output"], np.argsort(agreement, kind="stable"), fmt="%d")


if __name__ == "__main__":
    main()
