"""Figures by class, for the objectives that have classes. Their answers have `support`, `precision` and so on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from datajoust.arrays import Ints
from datajoust.results.details import Column, Table

MOST_CLASSES_COMPARED = 100  # Each takes 4 KB of every evaluation's breakdown.


def compared_f1(classes: Sequence[str], runs: Sequence[Any]) -> dict[str, float]:
    if len(classes) > MOST_CLASSES_COMPARED:
        return {}
    return dict(zip(classes, np.mean([run.f1 for run in runs], axis=0).tolist(), strict=False))


def mean_caption(runs: Sequence[Any]) -> str:
    return f"The mean over {len(runs)} seeds." if len(runs) > 1 else ""


def class_table(classes: Sequence[str], runs: Sequence[Any], sent_counts: Ints, sent_title: str) -> Table:
    columns = {
        "class": list(classes),
        "selected": sent_counts.tolist(),
        "support": runs[0].support.tolist(),
        "precision": np.mean([run.precision for run in runs], axis=0).tolist(),
        "recall": np.mean([run.recall for run in runs], axis=0).tolist(),
        "f1": np.mean([run.f1 for run in runs], axis=0).tolist(),
    }
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    headings = [
        Column(name="class", title="Class"),
        Column(name="selected", title=sent_title, decimals=0),
        Column(name="support", title="Test rows", decimals=0),
        Column(name="precision", title="Precision", decimals=3),
        Column(name="recall", title="Recall", decimals=3),
        Column(name="f1", title="F1", decimals=3),
    ]
    return Table(title="By class", caption=mean_caption(runs), columns=headings, rows=rows)
