"""From labelled vectors to the four splits of a selection task."""

from collections.abc import Mapping, Sequence
from typing import Any

from datajoust.arrays import Floats, Ints
from datajoust.folder.writing import FolderWriter

SHARES = {"pool": 0.5, "dev": 0.1, "public": 0.2, "private": 0.2}

DATA_PAGE = """\
Each split is a CSV file of ids and labels, and a NumPy file with one vector for each of its rows.

```python
import numpy as np, pandas as pd

rows = pd.read_csv("pool.csv", dtype=str, keep_default_na=False)
vectors = np.load("pool.npy")
```

Choose from `pool`. Try ideas on `dev`, which has labels. The leaderboard uses the hidden `public` split.
"""


def write_task(
    writer: FolderWriter,
    name: str,
    classes: Sequence[str],
    *,
    ids: Sequence[str],
    labels: Ints,
    vectors: Floats,
    splits: Mapping[str, Ints],
) -> dict[str, Any]:
    """Write a task whose labels are given, and return its entry for `challenge.yaml`."""
    entry: dict[str, Any] = {"name": name, "classes": list(classes)}
    for split, rows in splits.items():
        names = [classes[label] for label in labels[rows]]
        entry[split] = writer.add_rows(f"data/{split}", [ids[row] for row in rows], names, vectors[rows])
    return entry
