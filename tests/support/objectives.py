"""Small tables for the objectives other than classification."""

import csv

import numpy as np

import datajoust
from datajoust.prepare.table import prepare_table

TAGS = ["corn", "money-fx", "oil"]


def table_rows(objective, count=300):
    """Four columns of numbers, and labels that follow from them: numbers, or lists of tags."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(count, 4)).round(4)
    if objective == "regression":
        return vectors.tolist(), (100 + vectors @ [30, -20, 10, 0] + rng.normal(0, 8, count)).round(2).tolist()
    flags = vectors[:, :3] + rng.normal(0, 0.3, (count, 3)) > 0.2
    return vectors.tolist(), [[tag for tag, flag in zip(TAGS, row, strict=True) if flag] for row in flags]


def write_table(path, vectors, labels, headings=("label",), separator=","):
    """Each label is a cell or, under several headings, a list of cells."""
    cells = labels if len(headings) > 1 else [[label] for label in labels]
    with path.open("w", newline="") as file:
        rows = ([*vector, *label] for vector, label in zip(vectors, cells, strict=True))
        csv.writer(file, delimiter=separator).writerows([[*"abcd", *headings], *rows])
    return path


def prepared(folder, objective, count=300, **options):
    """The track of a challenge that `prepare` made of such a table."""
    source = write_table(folder.with_suffix(".csv"), *table_rows(objective, count))
    prepare_table(source, folder, **{"objective": objective, "seed": 0, "assess": False} | options)
    return datajoust.load(folder).track()
