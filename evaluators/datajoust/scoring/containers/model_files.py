"""What a fixed model that is an image finds in /input, and what it must leave in /output."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from datajoust.arrays import Floats, Ints, Labels, blocks
from datajoust.core.errors import listed, quoted
from datajoust.data.labels import BadLabels, parse_number
from datajoust.data.raw import Documents, write_documents
from datajoust.data.rows import LABEL_COLUMNS, write_vectors
from datajoust.data.tables.delimited import TextTable, write_table
from datajoust.data.text import Malformed, decode
from datajoust.models import PREDICTION_BLOCK, Rows
from datajoust.objectives import Objective

PREDICTIONS = "predictions.csv"


def write_inputs(folder: Path, train: Rows, label_texts: Sequence[str], tests: Sequence[Rows]) -> None:
    """Of the test rows it writes no column at all, since even an id can tell a label."""
    (folder / "train.csv").write_bytes(write_table(["row", "label"], list(enumerate(label_texts))))
    has_raw = all(map(_has_raw, (train, *tests)))
    for name, parts in {"train": [train], "test": tests}.items():
        count = sum(map(len, parts))
        pieces = [part[block] for part in parts for block in blocks(len(part), PREDICTION_BLOCK)]
        write_vectors(folder / f"{name}.npy", count, (np.asarray(piece.vectors, np.float32) for piece in pieces))
        if not has_raw:
            continue
        raw, target = (piece.raw() for piece in pieces), folder / f"{name}-raw.npy"
        if isinstance(pieces[0].raw(), Documents):
            write_documents(target, folder / f"{name}-offsets.npy", (one.tobytes() for one in chain.from_iterable(raw)))
        else:
            write_vectors(target, count, map(np.asarray, raw))


def _has_raw(rows: Rows) -> bool:
    return rows.decoded is not None or bool(rows.source and rows.source.names.raw)


def read_predictions(content: bytes, objective: Objective, count: int, scored: Ints) -> tuple[Labels, Floats]:
    """Each test row's label, and its score for each of the `scored` classes. Raises `Malformed`."""
    table = TextTable(decode(content), ["row"])
    wanted = [["row"], [*LABEL_COLUMNS, "prediction"], *([f"score_{number}"] for number in scored)]
    columns = [column for names in wanted if (column := table.column(names)) is not None]
    if len(columns) < len(wanted):
        missing = [names[0] for names in wanted if table.column(names) is None]
        raise Malformed("header", f"the header lacks {listed(missing)}")
    texts, scores = dict[int, str](), np.empty((count, len(scored)))
    for line in table.body():
        name, label, *figures = (table.cell(line, column) for column in columns)
        if (number := parse_number(name)) is None or number % 1 or not 0 <= number < count:
            raise Malformed("row", f"{quoted(name)} is no test row; they go from 0 to {count - 1}", line.number)
        if (row := int(number)) in texts:
            raise Malformed("row", f"row {row} has a second prediction here", line.number)
        texts[row], scores[row] = label, [_score(figure, line.number) for figure in figures]
    if len(texts) < count:
        absent = (str(row) for row in range(count) if row not in texts)
        raise Malformed("row", f"these test rows have no prediction: {listed(absent, 5)}")
    try:
        return objective.parse([texts[row] for row in range(count)]), scores
    except BadLabels as error:
        raise Malformed("label", f"it has {error}") from None


def _score(text: str, line: int) -> float:
    try:
        score = float(text)
    except ValueError:
        score = np.nan if (number := parse_number(text)) is None else float(number)
    if not np.isfinite(score):
        raise Malformed("score", f"a score must be a finite number, and {quoted(text)} is not", line)
    return score
