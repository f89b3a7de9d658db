"""A table of numbers, categories, texts or embeddings becomes a challenge."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from datajoust.errors import Refused, listed, printable, quoted
from datajoust.formats.rows import LABEL_COLUMNS
from datajoust.formats.sheets import find_heading, require_heading
from datajoust.formats.text import Malformed
from datajoust.prepare.column_kinds import Ignored, counts_rows, names_an_id
from datajoust.prepare.embedders import Embedder
from datajoust.prepare.embedding import embed_rows, work_file
from datajoust.prepare.encoding import Column, Features, Kind
from datajoust.prepare.labelled import Labelled
from datajoust.prepare.making import Maker
from datajoust.prepare.options import Options
from datajoust.prepare.report import Report
from datajoust.prepare.table_files import TableFile, open_table

_TITLES = {"number": "Numbers", "category": "Categories", "text": "Text", "vector": "Embeddings"}
_ADVICE = {
    "header": "Name the column of labels with --label.",
    "too-large": "Save it as Parquet, which has no such limit.",
    "not-a-number": "Correct it, or name the column in --categories, --text or --ignore.",
}


def prepare_table(source: Path, folder: Path, **options: Any) -> Report:
    """The options are the fields of `Options`."""
    chosen = Options(**options)
    maker = Maker(folder, "rows", chosen)
    if not source.is_file():
        raise Refused(f"{source} is not a file. Give a CSV or Parquet table.")
    try:
        table = open_table(source, [chosen.label] if chosen.label else LABEL_COLUMNS)
        rows, kinds = _read_rows(source.name, table, chosen)
        classes = maker.classes_of(rows)
        features = _read_features(table, kinds, rows, folder, chosen)
    except Malformed as fault:
        is_about_label = fault.rule != "header" or str(fault).startswith("no line names")
        raise Refused(f"{fault.in_file(source.name)}\n{_ADVICE.get(fault.rule, '') * is_about_label}".strip()) from None
    except pa.ArrowException as error:
        raise Refused(f"{source} cannot be read as a Parquet table: {printable(str(error))}") from None
    texts = f", and each text as {features.embedder.describe()}" if features.embedder else ""
    vectors = f"a row's columns in order: numbers standardised, and a 0 or 1 for each category{texts}"
    return maker.write(rows, classes, features, "a table", vectors)


def _read_rows(file_name: str, table: TableFile, options: Options) -> tuple[Labelled, dict[int, Kind | Ignored]]:
    """The rows that have a label, and what each of the other columns holds."""
    headings = table.headings
    if repeated := [name for name, count in Counter(headings).items() if name and count > 1]:
        raise Malformed("header", f"several columns have the same name ({listed(repeated)}); keep one")
    if not options.label and len(rivals := [one for one in headings if find_heading([one], LABEL_COLUMNS) == 0]) > 1:
        raise Refused(f"Any of {listed(rivals)} might hold the labels. Name one with --label; --ignore drops others.")
    label = require_heading(headings, [options.label] if options.label else LABEL_COLUMNS)
    group = require_heading(headings, [options.group]) if options.group else None
    rows = Labelled([f"{file_name}, {table.unit} {line}" for line in table.lines], table.texts(label))
    rows.groups = None if group is None else [cell.casefold() for cell in table.texts(group)]
    table.keep(rows.leave_out_incomplete())
    stated: dict[int, Kind | Ignored] = {n: Ignored("an id") for n, name in enumerate(headings) if names_an_id(name)}
    stated |= {require_heading(headings, [name]): "category" for name in options.categories}
    stated |= {require_heading(headings, [name]): "text" for name in options.text}
    stated |= {require_heading(headings, [name]): Ignored("as asked") for name in options.ignore}
    return rows, {n: stated.get(n) or table.kind(n) for n in range(len(headings)) if n not in (label, group)}


def _read_features(
    table: TableFile, kinds: dict[int, Kind | Ignored], rows: Labelled, folder: Path, options: Options
) -> Features:
    numbers = table.numbers([position for position, kind in kinds.items() if kind == "number"])
    if options.embedder and "text" not in kinds.values():
        raise Refused("An embedder is for columns of text, and this table has none. Name them with --text.")
    embedder = options.chosen_embedder("text") if "text" in kinds.values() else None
    columns, labels = [], rows.numbers(rows.classes(options.keywords))
    for position, kind in kinds.items():
        name = table.headings[position]
        if kind == "number" and counts_rows(numbers[name], table.lines):
            kinds[position] = Ignored("counts the rows")
        elif kind == "number":
            columns.append(Column(name, "number", numbers[name]))
        elif kind == "vector":
            columns.append(Column(name, "vector", table.vectors(position, work_file(folder, name))))
        elif kind == "category":
            columns.append(Column(name, "category", np.array(table.texts(position), dtype=object)))
        elif kind == "text" and embedder:
            columns.append(_text_column(name, table.texts(position), embedder, folder, options))
    rows.notes += _described(table.headings, kinds)
    rows.notes += [
        f"Warning: column {quoted(column.name)} says the same as the label. Drop it with --ignore."
        for column in columns
        if column.kind in ("number", "category") and _restates(column, labels.tolist())
    ]
    if not columns:
        raise Refused("\n".join(["The table has no column to learn from.", *rows.notes]))
    return Features(columns, embedder)


def _text_column(name: str, texts: list[str], embedder: Embedder, folder: Path, options: Options) -> Column:
    if embedder.learns:
        return Column(name, "text", np.array(texts, dtype=object))
    embedded = embed_rows(embedder, texts, texts.__getitem__, work_file(folder, name), options.progress)
    for row, reason in embedded.unreadable.items():
        raise Refused(f"The text {quoted(texts[row])} cannot be embedded: {reason}.")
    return Column(name, "embedded", embedded.vectors, embedder.needs_scaling, np.array(texts, dtype=object))


def _restates(column: Column, labels: list[int]) -> bool:
    values = column.fingerprints().tolist()
    return len(set(values)) == len(set(labels)) == len(set(zip(values, labels, strict=True)))


def _described(headings: list[str], kinds: dict[int, Kind | Ignored]) -> list[str]:
    names: dict[str, list[str]] = {title: [] for title in _TITLES.values()}
    for position, kind in kinds.items():
        title = f"Not used ({kind.reason})" if isinstance(kind, Ignored) else _TITLES[kind]
        names.setdefault(title, []).append(headings[position] or f"column {position + 1}")
    return [f"{title}: {listed(found)}" for title, found in names.items() if found]
