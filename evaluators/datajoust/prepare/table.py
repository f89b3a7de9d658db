"""A table of numbers, categories, texts or embeddings becomes a challenge."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from datajoust.arrays import Labels, label_codes
from datajoust.core.errors import Refused, listed, printable, quoted
from datajoust.data.folder_names import splits_among
from datajoust.data.labels import class_name
from datajoust.data.raw import Documents
from datajoust.data.rows import LABEL_COLUMNS
from datajoust.data.tables.delimited import find_heading
from datajoust.prepare.embedders import Embedder
from datajoust.prepare.embedders.columns import Column, Features, Kind
from datajoust.prepare.embedders.disk_vectors import embed_rows, work_file
from datajoust.prepare.options import Options
from datajoust.prepare.pipeline import Pipeline
from datajoust.prepare.report import Report
from datajoust.prepare.sources.joined_tables import JoinedTable
from datajoust.prepare.sources.labelled import SourceRows
from datajoust.prepare.sources.questions import alike_spellings
from datajoust.prepare.sources.table_files import Ignored, names_an_id

_TITLES = {"number": "Numbers", "category": "Categories", "text": "Text", "vector": "Embeddings"}


def prepare_table(source: Path, folder: Path, **options: Any) -> Report:
    """The options are the fields of `Options`."""
    chosen = Options(**options)
    pipeline, table = Pipeline(folder, "rows", chosen), JoinedTable(source, chosen.label)
    pipeline.options = chosen.with_model(chosen.chosen_model("text"))
    rows, stated = _read_rows(table, chosen)
    classes = pipeline.classes_of(rows)
    kinds = {name: kind or table.kind(name) for name, kind in stated.items()}
    features = _read_features(table, kinds, rows, folder, chosen)
    texts = f", and each text as {features.embedder.describe()}" if features.embedder else ""
    vectors = f"a row's columns in order: numbers standardised, and a 0 or 1 for each category{texts}"
    return pipeline.write(rows, classes, features, "a table", vectors)


def _label_columns(table: JoinedTable, asked: str | None) -> list[str]:
    if asked and (several := table.several_headings(asked)):
        return several
    usual = [one for one in table.headings if find_heading([one], LABEL_COLUMNS) == 0]
    if not asked and len(rivals := usual or list(filter(table.class_names, table.headings))) > 1:
        raise Refused(f"Any of {listed(rivals)} might hold the labels. Name one with --label; --ignore drops others.")
    if not asked and not rivals:
        raise Refused(f"Name the column of labels with --label. The columns are {listed(table.headings)}.")
    return [table.heading(asked or rivals[0])]


def _read_rows(table: JoinedTable, options: Options) -> tuple[SourceRows, dict[str, Kind | Ignored | None]]:
    """The rows that have a label, and the other columns, each with what it is known to hold."""
    headings = table.headings
    if repeated := [name for name, count in Counter(headings).items() if name and count > 1]:
        raise Refused(f"{printable(table.name)}: several columns have the same name ({listed(repeated)}); keep one.")
    labels, group = _label_columns(table, options.label), options.group and table.heading(options.group)
    rows = table.rows(*labels)
    rows.groups = table.texts(group) if group else None
    rows.subgroups = table.texts(table.heading(options.slice)) if options.slice else None
    stated: dict[str, Kind | Ignored] = dict.fromkeys(filter(names_an_id, headings), Ignored("an id"))
    stated |= dict.fromkeys(map(table.heading, options.categories), "category")
    stated |= dict.fromkeys(map(table.heading, options.text), "text")
    stated |= dict.fromkeys(map(table.heading, options.ignore), Ignored("as asked"))
    others = [name for name in headings if name not in (*labels, group or None)]
    dividing = [name for name in others if name not in stated and table.names_splits(name)]
    stated |= dict.fromkeys(dividing, Ignored("the split"))
    if not any(rows.splits or ()):
        rows.splits = splits_among((name, table.texts(name)) for name in dividing)
    table.keep(rows.settle(options))
    return rows, {name: stated.get(name) for name in others}


def _read_features(
    table: JoinedTable, kinds: dict[str, Kind | Ignored], rows: SourceRows, folder: Path, options: Options
) -> Features:
    numbers = table.numbers([name for name, kind in kinds.items() if kind == "number"])
    if options.embedder and "text" not in kinds.values():
        raise Refused("An embedder is for columns of text, and this table has none. Name them with --text.")
    embedder = options.chosen_embedder("text") if "text" in kinds.values() else None
    columns, labels = [], rows.numbers(rows.classes(options.keywords))
    for name, kind in kinds.items():
        if kind == "number" and table.counts_rows(numbers[name]):
            kinds[name] = Ignored("counts the rows")
        elif kind == "number":
            columns.append(Column(name, "number", numbers[name]))
        elif kind == "vector":
            columns.append(Column(name, "vector", table.vectors(name, work_file(folder, name))))
        elif kind == "category":
            columns.append(Column(name, "category", np.array(table.texts(name), dtype=object)))
        elif kind == "text" and embedder:
            columns.append(_text_column(name, table.texts(name), embedder, folder, options))
    rows.notes += _described(table.headings, kinds)
    rows.notes += [
        f"Warning: column {quoted(column.name)} says the same as the label. Drop it with --ignore."
        for column in columns
        if column.kind in ("number", "category") and _restates(column, labels)
    ]
    rows.notes += [
        f"Warning: column {quoted(column.name)} has {' and '.join(map(quoted, alike))} as different categories."
        for column in columns
        if column.kind == "category"
        for alike in alike_spellings(Counter(map(class_name, column.values)))[:1]
    ]
    if not columns:
        raise Refused("\n".join(["The table has no column to learn from.", *rows.notes]))
    return _features(columns, embedder, options)


def text_features(texts: list[str], folder: Path, options: Options) -> Features:
    """As if of a table with the one column `text`."""
    columns = [_text_column("text", texts, embedder := options.chosen_embedder("text"), folder, options)]
    return _features(columns, embedder, options)


def _features(columns: list[Column], embedder: Embedder | None, options: Options) -> Features:
    texts = columns[0].values if columns[0].kind == "text" else columns[0].texts
    if len(columns) == 1 and texts is not None:
        documents = Documents.of([text.encode() for text in texts])
        return Features(
            columns, embedder, raw=documents.__getitem__ if options.needs_raw else None, documents=documents
        )
    if options.needs_raw:
        advice = f"This table has {listed(column.name for column in columns)}; use --text and --ignore."
        raise Refused(f"The model {options.model} learns from one column of text alone. {advice}")
    return Features(columns, embedder)


def _text_column(name: str, texts: list[str], embedder: Embedder, folder: Path, options: Options) -> Column:
    if embedder.learns:
        return Column(name, "text", np.array(texts, dtype=object))
    vectors, unreadable, _ = embed_rows(embedder, texts, texts.__getitem__, work_file(folder, name), options.progress)
    for row, reason in unreadable.items():
        raise Refused(f"The text {quoted(texts[row])} cannot be embedded: {reason}.")
    return Column(name, "embedded", vectors, embedder.needs_scaling, np.array(texts, dtype=object))


def _restates(column: Column, labels: Labels) -> bool:
    values, codes = column.fingerprints().tolist(), label_codes(labels).tolist()
    if not len(set(values)) == len(set(codes)) == len(set(zip(values, codes, strict=True))):
        return False
    if labels.dtype.kind != "f" or column.kind != "number":
        return True
    # Any two columns of numbers that all differ pair up, so these must also be in the same order.
    steps = np.diff(np.asarray(column.values)[np.argsort(labels)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _described(headings: list[str], kinds: dict[str, Kind | Ignored]) -> list[str]:
    names: dict[str, list[str]] = {title: [] for title in _TITLES.values()}
    for number, heading in enumerate(headings, 1):
        if kind := kinds.get(heading):
            title = f"Not used ({kind.reason})" if isinstance(kind, Ignored) else _TITLES[kind]
            names.setdefault(title, []).append(heading or f"column {number}")
    return [f"{title}: {listed(found)}" for title, found in names.items() if found]
