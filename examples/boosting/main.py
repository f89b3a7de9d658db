"""A fixed model as an image: gradient-boosted trees, for classification, multi-label tasks and regression."""

import csv
import json
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

SETTINGS = {"max_iter": 60, "min_samples_leaf": 3, "max_features": 0.5, "early_stopping": False}


def chances(train: np.ndarray, labels: np.ndarray, test: np.ndarray, class_count: int, seed: int) -> np.ndarray:
    """For each test row and class. A team may have chosen no row of some classes."""
    found, seen = np.zeros((len(test), class_count)), np.unique(labels)
    if len(seen) == 1:
        found[:, seen] = 1
    else:
        model = HistGradientBoostingClassifier(random_state=seed, **SETTINGS)
        found[:, seen] = model.fit(train, labels).predict_proba(test)
    return found


def main(given: Path = Path("/input"), output: Path = Path("/output")) -> None:
    task = json.loads((given / "task.json").read_text(encoding="utf-8"))
    classes, seed = task["classes"], task["seed"]
    train, test = np.load(given / "train.npy"), np.load(given / "test.npy")
    with (given / "train.csv").open(encoding="utf-8", newline="") as file:
        labels = [row["label"] for row in csv.DictReader(file)]

    if task["objective"] == "regression":
        model = HistGradientBoostingRegressor(random_state=seed, **SETTINGS).fit(train, np.array(labels, float))
        predicted, scores = model.predict(test), np.empty((len(test), 0))
    elif task["objective"] == "multilabel":
        holds = np.array([[name in text.split("|") for text in labels] for name in classes], int)
        scores = np.column_stack([chances(train, one, test, 2, seed)[:, 1] for one in holds])
        predicted = ["|".join(np.array(classes)[row > 0.5]) or "[]" for row in scores]
    else:
        scores = chances(train, np.array([classes.index(name) for name in labels]), test, len(classes), seed)
        predicted = np.array(classes)[scores.argmax(axis=1)]

    print(f"Learned from {len(train)} rows, and predicted {len(test)}.")
    with (output / "predictions.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["row", "label", *(f"score_{number}" for number in range(scores.shape[1]))])
        writer.writerows([row, predicted[row], *scores[row]] for row in range(len(test)))


if __name__ == "__main__":
    main()
