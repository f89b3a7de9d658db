"""What `datajoust init selection` writes."""

import numpy as np

from datajoust.benchmarks.selection.building import DATA_PAGE, SHARES, write_task
from datajoust.folder.writing import FolderWriter
from datajoust.prepare.digits import DIGITS, DIGITS_CREDIT, handwritten_digits
from datajoust.prepare.splitting import opaque_ids, stratified_split


def write_example(writer: FolderWriter) -> None:
    vectors, labels = handwritten_digits()
    rng = np.random.default_rng(0)  # The digits are public, so this seed guards nothing.
    splits = stratified_split(vectors, labels, SHARES, rng)
    ids = opaque_ids(len(labels), rng)
    task = write_task(writer, "digits", DIGITS, ids=ids, labels=labels, vectors=vectors, splits=splits)
    track = {
        "name": "main",
        "title": "Fifty digits",
        "benchmark": "selection",
        "model": {"name": "logistic_regression", "parameters": {"C": 1.0}},
        "metric": "macro_f1",
        "seeds": [0],
        "labels": "given",
        "cap": 50,
        "tasks": [task],
    }
    writer.describe(
        summary="Choose the 50 handwritten digits that teach a fixed model the most.",
        overview="The model is fixed and may train on 50 images. Which 50 would you give it?\n",
        data=f"{DATA_PAGE}\n{DIGITS_CREDIT}",
        tracks=[track],
    )
