"""A training set, and the rules that it must keep. The site applies them within a request, so nothing is decoded."""

import hashlib
import io
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import ValidationError

from datajoust.arrays import Labels, label_codes
from datajoust.benchmarks.creation.spec import MAX_EXTENT, CreationSpec, CreationTask
from datajoust.core.errors import InvalidChallenge, Problem, Rejected, counted, listed, printable
from datajoust.data.media import labelled_files
from datajoust.data.media.kinds import FILE_KINDS, file_kind
from datajoust.data.media.labelled_files import LabelledFile, LabelledFiles
from datajoust.data.media.zips import Unreadable
from datajoust.data.raw import Shape
from datajoust.data.rows import LABEL_COLUMNS
from datajoust.data.submission import Submission, assign_files
from datajoust.data.tables.columns import ColumnTable, read_numbers, read_table, read_vectors
from datajoust.data.tables.delimited import find_heading
from datajoust.data.text import Malformed
from datajoust.prepare.embedders import Embedder
from datajoust.prepare.embedders.columns import Column, Encoding, Features, Values
from datajoust.prepare.embedders.standard import Mfcc, Pixels
from datajoust.scoring.benchmark import Reading, read_answers
from datajoust.scoring.track import Track

HEADER_SECONDS = 20  # of CPU, about ten times what the most files take


@dataclass(frozen=True)
class Upload:
    """The rows are in an order that their content decides, so that renaming or shuffling changes no score."""

    origins: list[str]  # a file, or a line
    labels: Labels
    files: list[bytes] = field(default_factory=list)
    columns: dict[str, Values] = field(default_factory=dict)

    def decoded(self, track: Track[CreationSpec], row: int) -> Any:
        kind = file_kind(track.spec.medium, track.spec.bit_depth, raw_shape(track))
        return kind.read(io.BytesIO(self.files[row]))

    def fingerprints(self) -> Iterator[int]:
        """Of each row's content and label."""
        contents = self.files or (repr(row).encode() for row in zip(*self.columns.values(), strict=True))
        for content, label in zip(contents, label_codes(self.labels), strict=True):
            yield int.from_bytes(hashlib.sha256(b"%d " % label + content).digest()[:7])


def read_upload(track: Track[CreationSpec], submission: Submission) -> Reading[Upload]:
    spec = track.spec
    if spec.medium != "table":
        return _read_files(spec, submission)
    assignment = assign_files(submission.files, {spec.task.name: [spec.task.name]}, [spec.task.name], spec.suffix)
    if any(submission.files[name].startswith(b"PAR1") for name in assignment.files.values()):
        raise Rejected(Problem("file-type", "this is Parquet; save the table as CSV", printable(submission.name)))
    encoding = encoding_of(track, spec.task)
    return read_answers(submission, assignment, lambda _, *file: _read_table(spec, encoding, assignment.notes, *file))


def _read_labels(
    spec: CreationSpec, rows: Sequence[LabelledFile], separator: str = ","
) -> tuple[Labels, list[Problem]]:
    """There are no labels where one of them cannot be read."""
    objective, texts = spec.objective_of(spec.task), [row.label for row in rows]
    faults = objective.faults(texts, separator)
    labels = objective.parse([] if faults else texts, separator)
    return labels, list(_row_problems(spec, rows, faults, objective.why_monotonous(labels)))


def _row_problems(
    spec: CreationSpec, rows: Sequence[LabelledFile], faults: dict[str, str], monotony: str
) -> Iterator[Problem]:
    def at(row: LabelledFile, rule: str, message: str) -> Problem:
        return Problem(rule, message, printable(row.listing or row.name), row.line)

    for row in rows:
        if row.label in faults or not (row.label or row.listing):
            classes = f"; the classes are {listed(spec.task.classes)}" if spec.task.classes else ""
            advice = "" if row.listing else "; put each file in a folder named for its label, or add a metadata.csv"
            fault = faults[row.label] + advice if row.label else f"this has no label{advice}{classes}"
            yield at(row, "unknown-label", fault)
    if len(rows) > spec.cap:
        message = f"there are more rows than the cap of {spec.cap:,}; the excess starts here"
        yield at(rows[spec.cap], "over-cap", message)
    if monotony:
        yield at(rows[0], "single-class", monotony)


def _read_files(spec: CreationSpec, submission: Submission) -> Reading[Upload]:
    files, kind = submission.files, FILE_KINDS[spec.medium]
    if listings := labelled_files.listings_among(files):
        flags = spec.objective_of(spec.task).flag_columns
        found = labelled_files.by_listings(listings, files, files.__getitem__, flags=flags, max_rows=spec.cap + 1)
    else:
        names = sorted(name for name in files if labelled_files.is_of_kind(name, kind))
        found = LabelledFiles(labelled_files.by_folders(names), [], sorted(set(files).difference(names)))
    if not found.files and not found.problems:
        held = f"it holds {listed(files)}" if files else "it is empty"
        message = f"the submission has no labelled {kind.noun}s for task {spec.task.name}; {held}"
        raise Rejected(Problem("missing-task", message, printable(min(listings or files, default=submission.name))))
    labels, problems = _read_labels(spec, found.files)
    problems = [*found.problems, *problems]
    if len(found.files) <= spec.cap:
        problems += _header_problems(spec, submission, found.files)
    if problems:
        raise Rejected(*problems)
    contents, codes = [files[file.name] for file in found.files], label_codes(labels)
    order = sorted(range(len(codes)), key=lambda row: (hashlib.sha256(contents[row]).digest(), codes[row]))
    upload = Upload([found.files[row].name for row in order], labels[order], [contents[n] for n in order])
    reason = f"not in {listed(listings, 3)}" if listings else f"not a known kind of {kind.noun}"
    notes = [f"Not read, because {reason}: {listed(found.unlisted)}."] if found.unlisted else []
    return Reading({spec.task.name: upload}, notes)


def _header_problems(spec: CreationSpec, submission: Submission, rows: Sequence[LabelledFile]) -> Iterator[Problem]:
    room: float = MAX_EXTENT[spec.medium]
    deadline = time.thread_time() + HEADER_SECONDS
    for row in rows:
        if time.thread_time() > deadline:
            message = "the files' metadata takes too long to read; save them without"
            yield Problem("too-slow", message, printable(row.name))
            return
        try:
            room -= FILE_KINDS[spec.medium].extent(io.BytesIO(submission.files[row.name]))
        except Unreadable as error:
            yield unreadable(row.name, error)
        if room < 0:
            yield Problem("too-large", f"the files hold more than {extent_limit(spec)} in all", printable(row.name))
            return


def raw_shape(track: Track[CreationSpec]) -> Shape:
    """That of the pool's raw images or clips. Empty where there are none."""
    raw = track.rows(track.spec.task.pool).raw
    return raw.shape[1:] if isinstance(raw, np.ndarray) else ()


def plain_embedder(shape: Shape) -> Embedder:
    return Pixels().for_shape(shape) if len(shape) == 3 else Mfcc()


def embedder_of(track: Track[CreationSpec]) -> Embedder | None:
    """A network's track needs to name none, but copies of test rows are still found by their vectors."""
    if track.spec.embedder:
        return track.spec.embedder.build()
    return plain_embedder(shape) if (shape := raw_shape(track)) else None


def encoding_of(track: Track[CreationSpec], task: CreationTask) -> Encoding:
    def read() -> Encoding:
        try:
            return Encoding.model_validate_json(track.files.path(task.encoding).read_bytes())
        except ValidationError as error:
            message = f"this is not an encoding as `datajoust prepare` writes one: {error.errors()[0]['msg']}"
            raise InvalidChallenge(Problem("file-type", message, task.encoding)) from None

    return track.remembered(("encoding", task.encoding), read)


def unreadable(name: str, error: Unreadable) -> Problem:
    return Problem("unreadable-file", f"this file is {printable(str(error))}", printable(name))


def extent_limit(spec: CreationSpec) -> str:
    most = MAX_EXTENT[spec.medium]
    return f"{most // 10**6:,} megapixels" if spec.medium == "images" else counted(most // 3600, "hour")


def label_headings(encoding: Encoding) -> list[str]:
    """The usual names for the column of labels, without those that a feature has."""
    features = [column.name for column in encoding.columns]
    return [name for name in (*LABEL_COLUMNS, "label_to_learn") if find_heading(features, [name]) is None]


def read_columns(table: ColumnTable, encoding: Encoding) -> dict[str, Values]:
    """The columns that the track uses. Texts stay texts."""
    cells = {column.name: table.column(column.name) for column in encoding.columns}
    numeric = {column.name: cells[column.name] for column in encoding.columns if column.kind == "number"}
    values: dict[str, Values] = dict(read_numbers(numeric, table.lines, table.separator))
    for column in encoding.columns:
        if column.kind == "vector":
            values[column.name] = read_vectors(column.name, cells[column.name], table.lines, column.width)
        elif column.kind != "number":
            values[column.name] = np.array(cells[column.name], dtype=object)
    return values


def _read_table(spec: CreationSpec, encoding: Encoding, notes: list[str], name: str, text: str) -> Upload:
    headings, flags = label_headings(encoding), spec.objective_of(spec.task).flag_columns
    table = read_table(text, [*headings, *([encoding.columns[0].name] if flags else [])], spec.cap + 1)
    if not table.lines:
        raise Malformed("no-rows", "the file has no rows", table.header_line)
    texts = zip(table.labels(headings, flags), table.lines, strict=True)
    rows = [LabelledFile(name, label, listing=name, line=line) for label, line in texts]
    labels, problems = _read_labels(spec, rows, table.separator)
    try:
        columns = read_columns(table, encoding)
    except Malformed as fault:
        problems.append(fault.in_file(name))
    if problems:
        raise Rejected(*problems)
    used = {find_heading(table.headings, names) for names in (headings, *([one] for one in (*columns, *flags)))}
    if unused := [heading for position, heading in enumerate(table.headings) if heading and position not in used]:
        notes.append(f"Columns that the model does not use: {listed(unused)}.")
    contents = Features([Column(column.name, column.kind, columns[column.name]) for column in encoding.columns])
    order = np.lexsort((label_codes(labels), contents.fingerprints))
    origins = [f"{name}, line {table.lines[row]}" for row in order]
    return Upload(origins, labels[order], columns={key: values[order] for key, values in columns.items()})
