"""Documents become a challenge: for a classifier where they have labels, and else for a language model."""

from pathlib import Path
from typing import Any

from datajoust.core.errors import Refused, listed, quoted
from datajoust.data.documents.files import holds_records
from datajoust.data.folder_names import is_part, splits_in
from datajoust.data.tables.parquet import is_parquet
from datajoust.prepare.language import TextReport, prepare_language
from datajoust.prepare.options import Options
from datajoust.prepare.pipeline import Pipeline
from datajoust.prepare.report import Report
from datajoust.prepare.sources.labelled import SourceRows
from datajoust.prepare.sources.layouts import is_division, splits_by_paths
from datajoust.prepare.sources.parquet_files import ParquetFile
from datajoust.prepare.sources.text_files import Found, find_documents
from datajoust.prepare.table import text_features


def prepare_text(source: Path, folder: Path, **options: Any) -> Report | TextReport:
    """The options are the fields of `Options`."""
    if not (chosen := Options(**options)).label:
        return prepare_language(source, folder, chosen)
    if chosen.target:
        raise Refused("--target is for a language model, which takes no --label.")
    pipeline = Pipeline(folder, "texts", chosen)
    pipeline.options = chosen.with_model(chosen.chosen_model("text"))
    rows, texts = _labelled(source, chosen.label, chosen)
    texts = [texts[row] for row in rows.settle(chosen)]
    classes = pipeline.classes_of(rows)
    features = text_features(texts, folder, chosen)
    assert features.embedder
    return pipeline.write(rows, classes, features, "text", f"the text as {features.embedder.describe()}")


def _labelled(source: Path, column: str, options: Options) -> tuple[SourceRows, list[str]]:
    rows = SourceRows()
    found = list(find_documents(source, options, rows.left_out))
    rows.origins, rows.labels = [one.origin for one in found], [_label(one, column) for one in found]
    if found and not any(rows.labels):
        if holds_records(found[0].file):
            columns = listed(["the text", *found[0].document.cells])
            raise Refused(f"No document has a label in the column {quoted(column)}. The first has only {columns}.")
        raise Refused("A text file's label is the name of its folder, and these files are in none.")
    if not any(holds_records(one.file) for one in found):
        rows.subfolders = {}
    elif is_parquet(found[0].file):
        table = ParquetFile(source / found[0].file if source.is_dir() else source)
        rows.name_classes(table.class_names(table.named(column)))
    rows.groups = [one.value(options.group) for one in found] if options.group else None
    rows.subgroups = [one.subgroup(options.slice) for one in found] if options.slice else None
    rows.splits = splits_by_paths([one.file for one in found])
    if not any(rows.splits) and is_division(own := splits_in("split", [one.value("split") for one in found]) or []):
        rows.splits = own
    return rows, [one.document.text for one in found]


def _label(found: Found, column: str) -> str:
    """A text file has no columns, so its label is its folder, as in `train/positive/1.txt`."""
    if holds_records(found.file):
        return found.value(column)
    folders = found.file.split("/")[:-1]
    return next((name for name in folders if not is_part(name)), "".join(folders[-1:]))
