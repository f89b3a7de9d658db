"""Mistakes in the data of a creation track. No model is loaded to find them."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import ValidationError

from datajoust.benchmarks.creation.reading import embedder_of, encoding_of, label_headings, read_columns
from datajoust.benchmarks.creation.spec import CreationSpec
from datajoust.benchmarks.creation.visible import pool_table
from datajoust.benchmarks.selection.checks import check_track as check_selection
from datajoust.benchmarks.selection.spec import SelectionSpec
from datajoust.core.errors import InvalidChallenge
from datajoust.data.pretrained import why_forbidden
from datajoust.data.text import Malformed, faults_in
from datajoust.folder.row_checks import findings_of
from datajoust.folder.validation import Finding
from datajoust.prepare.embedders import Embedder
from datajoust.prepare.embedders.columns import Encoding, Text
from datajoust.prepare.embedders.networks import PretrainedEmbedder
from datajoust.results import SPLITS
from datajoust.scoring.track import Track


def _as_selection(spec: CreationSpec) -> SelectionSpec:
    """The splits are those of a selection track, and keep the same rules."""
    tasks = [spec.task.model_dump(include={"name", "classes", "pool", *SPLITS}, exclude_defaults=True)]
    settings = {"name": spec.name, "objective": spec.objective, "metric": spec.metric, "cap": spec.cap, "tasks": tasks}
    return SelectionSpec.model_validate(settings | {"benchmark": "selection", "labels": "given"})


def check_track(track: Track[CreationSpec]) -> Iterator[Finding]:
    spec, task = track.spec, track.spec.task
    for finding in check_selection(Track(_as_selection(spec), track.files)):
        yield Finding(("tasks", 0, "pool"), finding.rule, finding.message) if finding.rule == "pool-labels" else finding
    embedder = None
    with suppress(InvalidChallenge):  # The pool's own faults are reported already.
        embedder = embedder_of(track)
    yield from (Finding(("embedder",), *fault) for fault in _embedder_faults(spec, embedder))
    if spec.medium != "table" and task.pool.media is None:
        yield Finding(("tasks", 0, "pool", "media"), "missing-key", "this is required: participants start from it")
    if (spec.medium == "table") != (task.table is not None):
        yield Finding(("tasks", 0, "table"), "invalid-value", "a track has this exactly where its `medium` is table")
    try:
        encoding = encoding_of(track, task)
    except InvalidChallenge as error:
        yield from findings_of(error, "tasks", 0, "encoding")
        return
    for message in _encoding_faults(track, encoding, embedder):
        yield Finding(("tasks", 0, "encoding"), "invalid-value", f"{task.encoding} {message}")
    if task.table:
        yield from _check_table(track, task.table, encoding)


def _embedder_faults(spec: CreationSpec, embedder: Embedder | None) -> Iterator[tuple[str, str]]:
    wanted = "text" if spec.medium == "table" else spec.medium
    if embedder is None:
        if spec.medium != "table" and spec.model.build().takes("vectors"):
            yield "missing-key", f"this is required for {wanted}"
        return
    if embedder.medium != wanted:
        yield "invalid-value", f"this embedder is for {embedder.medium}, not {wanted}"
    if reason := embedder.why_unusable():
        yield "embedder", reason
    if isinstance(embedder, PretrainedEmbedder) and (reason := why_forbidden(embedder.model, embedder.revision)):
        yield "model-not-allowed", reason


def _encoding_faults(track: Track[CreationSpec], encoding: Encoding, embedder: Embedder | None) -> Iterator[str]:
    spec, kinds = track.spec, [column.kind for column in encoding.columns]
    if spec.medium != "table" and kinds != ["embedded"]:
        yield f"is for a table, not for {spec.medium}"
    elif spec.medium == "table" and (needs := {"text", "embedded"}.intersection(kinds)):
        if embedder is None or needs != {"text" if embedder.learns else "embedded"}:
            yield "was made with another embedder than the track's"
        elif not all(_is_learnt(column, embedder) for column in encoding.columns if isinstance(column, Text)):
            yield "holds a vocabulary that the embedder cannot use"
    widths = {column.width for column in encoding.columns if column.kind == "embedded"}
    if embedder and embedder.width and widths - {embedder.width}:
        yield f"is not for the {embedder.width:,} dimensions that the embedder makes"
    with suppress(InvalidChallenge):  # The pool's own faults are reported already.
        if (width := track.rows(spec.task.pool).open_vectors().shape[1]) != encoding.width:
            yield f"makes vectors of {encoding.width:,} dimensions, but the pool's have {width:,}"


def _is_learnt(column: Text, embedder: Embedder) -> bool:
    try:
        return embedder.model_validate(column.learnt).width in (None, column.width)
    except ValidationError:
        return False


def _check_table(track: Track[CreationSpec], name: str, encoding: Encoding) -> Iterator[Finding]:
    task = track.spec.task
    try:
        with faults_in(name, InvalidChallenge):
            read_columns(table := pool_table(track, name, encoding), encoding)
            labels = table.column(*label_headings(encoding))
            with suppress(InvalidChallenge):
                if labels != [task.classes[label] for label in track.rows(task.pool).labels(task.classes)]:
                    message = f"this must hold the rows of {task.pool.rows}, with their labels, in order"
                    raise Malformed("row-count", message)
    except InvalidChallenge as error:
        yield from findings_of(error, "tasks", 0, "table")
