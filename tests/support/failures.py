"""A small test-creation challenge, and what its fixed models get wrong, worked out with scikit-learn alone."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from tests.support import blobs

CLASSES = ["cat", "dog", "owl"]
TASKS = {"practice": "dev", "open": "public", "final": "private"}


def write_test_creation(writer, **settings):
    """Each task's pool has the ids pool-0, pool-1, ..."""
    rng, tasks = np.random.default_rng(1), []
    for name, split in TASKS.items():
        task = {"name": name, "split": split, "classes": CLASSES}
        for key, count in {"train": 30, "validation": 30, "pool": 80}.items():
            vectors, labels = blobs(rng, count, len(CLASSES))
            ids, names = [f"{key}-{n}" for n in range(count)], [CLASSES[n] for n in labels]
            task[key] = writer.add_rows(f"data/{name}/{key}", ids, None if key == "pool" else names, vectors)
        tasks.append(task | {"truth": writer.add_table(f"data/{name}/truth.csv", ids, names)})
    track = {"name": "main", "benchmark": "test-creation", "other_models": ["knn"], "cap": 8, **settings}
    writer.describe(summary="A summary.", overview="An overview.", data="The data.", tracks=[track | {"tasks": tasks}])


def pool_facts(folder, task):
    """Each pool row's true label, and the share of the two models that get it wrong."""
    data = folder / "data" / task
    labels, truth = (np.loadtxt(data / f"{name}.csv", str, delimiter=",")[1:, 1] for name in ("train", "truth"))
    train, pool = (np.load(data / f"{name}.npy").astype(float) for name in ("train", "pool"))
    models = (LogisticRegression(), KNeighborsClassifier())
    return truth, np.mean([model.fit(train, labels).predict(pool) != truth for model in models], axis=0)


def table(rows, labels):
    return ("id,label\n" + "".join(f"pool-{row},{label}\n" for row, label in zip(rows, labels, strict=True))).encode()


def another(label):
    return CLASSES[CLASSES.index(label) - 1]
