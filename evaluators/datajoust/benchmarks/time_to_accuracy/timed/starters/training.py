"""A valid method, and a plain one: least squares on more and more of the rows, with predictions after each fit."""

import json
from pathlib import Path

import numpy as np

if __name__ == "__main__":
    task = json.loads(Path("/input/task.json").read_text(encoding="utf-8"))
    train, test = (
        np.pad(np.load(f"/input/{name}.npy"), ((0, 0), (0, 1)), constant_values=1) for name in ("train", "test")
    )
    wanted = np.eye(len(task["classes"]))[np.loadtxt("/input/train.csv", int, delimiter=",", skiprows=1, usecols=1)]
    for number, share in enumerate([0.25, 0.5, 1][-task["predictions"] :], 1):
        rows = train[: round(share * len(train))]
        weights = np.linalg.solve(rows.T @ rows + np.eye(rows.shape[1]), rows.T @ wanted[: len(rows)])
        np.savetxt(f"/output/{number}.csv", (test @ weights).argmax(axis=1), "%d")
        print(f"Wrote {number}.csv after fitting {len(rows)} rows.")
