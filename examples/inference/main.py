"""For an inference track: linear discriminant analysis, which answers with one small product of matrices."""

import json
import sys
from pathlib import Path

import numpy as np

SHRINKAGE = 0.1


def fit(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    classes, numbers = np.unique(labels, return_inverse=True)
    centres = np.array([vectors[labels == one].mean(axis=0) for one in classes])
    spread = np.atleast_2d(np.cov((vectors - centres[numbers]).T))
    spread += SHRINKAGE * spread.trace() / len(spread) * np.eye(len(spread))
    weights = np.linalg.solve(spread, centres.T)
    return classes, weights, np.log(np.bincount(numbers)) - (centres.T * weights).sum(axis=0) / 2


def main(given: Path = Path("/input")) -> None:
    labels = np.loadtxt(given / "train.csv", int, delimiter=",", skiprows=1, usecols=1)
    classes, weights, bias = fit(np.load(given / "train.npy"), labels)
    for request in sys.stdin:
        logits = np.array(json.loads(request)) @ weights + bias
        sys.stdout.write(f"{classes[logits.argmax(axis=1)].tolist()}\n")  # One write, so one trip to the runner.
        sys.stdout.flush()


if __name__ == "__main__":
    main()
