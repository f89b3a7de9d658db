"""For a measured track: a network with one hidden layer, trained by SGD, with predictions after every epoch."""

import json
from pathlib import Path

import numpy as np

HIDDEN, BATCH, RATE = 64, 16, 0.1


def publish(path: Path, classes: np.ndarray) -> None:
    """Under another name first, so that the runner never spends a copy on half a file."""
    draft = path.with_suffix(".part")
    draft.write_text("".join(f"{number}\n" for number in classes))
    draft.rename(path)


def main(given: Path = Path("/input"), output: Path = Path("/output")) -> None:
    task = json.loads((given / "task.json").read_text(encoding="utf-8"))
    train, test = np.load(given / "train.npy"), np.load(given / "test.npy")
    labels = np.loadtxt(given / "train.csv", int, delimiter=",", skiprows=1, usecols=1)
    centre, spread = train.mean(axis=0), train.std()
    train, test = (train - centre) / spread, (test - centre) / spread
    rng = np.random.default_rng(task["seed"])
    inner = rng.normal(size=(train.shape[1], HIDDEN)) / np.sqrt(train.shape[1])
    outer = np.zeros((HIDDEN, len(task["classes"])))
    for epoch in range(1, task["predictions"] + 1):
        for rows in np.array_split(rng.permutation(len(train)), -(-len(train) // BATCH)):
            hidden = np.maximum(train[rows] @ inner, 0)
            logits = hidden @ outer
            slopes = np.exp(logits - logits.max(axis=1, keepdims=True))
            slopes /= slopes.sum(axis=1, keepdims=True)
            slopes[np.arange(len(rows)), labels[rows]] -= 1
            inner -= RATE / len(rows) * train[rows].T @ (slopes @ outer.T * (hidden > 0))
            outer -= RATE / len(rows) * hidden.T @ slopes
        publish(output / f"{epoch}.csv", (np.maximum(test @ inner, 0) @ outer).argmax(axis=1))


if __name__ == "__main__":
    main()
