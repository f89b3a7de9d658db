"""Embed a training set, and for each split, train the fixed model on all but the copies of its rows."""

from collections.abc import Iterator, Sequence
from time import monotonic
from typing import Any

import numpy as np

from datajoust.arrays import blocks
from datajoust.benchmarks.creation.copies import CopyFinder
from datajoust.benchmarks.creation.reading import Upload, embedder_of, encoding_of, raw_shape, unreadable
from datajoust.benchmarks.creation.spec import CreationSpec
from datajoust.core.errors import InvalidChallenge, Problem, Refused, Rejected, counted, printable
from datajoust.data.media.zips import Unreadable
from datajoust.data.raw import Documents
from datajoust.models import Rows
from datajoust.prepare.embedders import BATCH
from datajoust.results import Split, TaskResult
from datajoust.scoring.track import Track
from datajoust.scoring.training import TrainedModel


def score_upload(track: Track[CreationSpec], upload: Upload, splits: Sequence[Split]) -> dict[Split, TaskResult]:
    task, results = track.spec.task, {}
    sent = upload_rows(track, upload)
    finder, models = CopyFinder(track, upload, sent), dict[bytes, TrainedModel]()
    for split in splits:
        copies, table = finder.find(split)
        kept = np.delete(np.arange(len(sent)), copies)
        if (rows := kept.tobytes()) not in models:
            # With one label or none left, it still gets a score: a rejection would tell the team of its copies.
            labels = upload.labels[kept] if len(kept) else track.spec.objective_of(task).typical(upload.labels)
            training = sent if len(kept) == len(sent) else sent[kept]
            # Its loss would tell which rows are copies of hidden ones.
            trainer = track if split == "dev" else track.with_context(track.context.in_secret())
            models[rows] = TrainedModel(trainer, task, training, labels)
        # For the same reason, its details count the rows that were sent, and not those that were kept.
        result = models[rows].result(track.rows(task.tests[split]), upload.labels, [models[rows].labels], "Rows sent")
        found = {"copies": table} if table else {}
        results[split] = result.model_copy(update={"details": result.details | found})
    return results


def upload_rows(track: Track[CreationSpec], upload: Upload) -> Rows:
    """As the fixed model takes them: their vectors and, where the pool has raw rows, the same of these."""
    spec, task, shape, raw = track.spec, track.spec.task, raw_shape(track), []
    encoding = encoding_of(track, task)
    if embedder := embedder_of(track):
        if reason := embedder.why_unusable():
            raise Refused(reason)
        embedder.load()  # before the clock starts, since a download is not the team's doing
    values, deadline = dict(upload.columns), monotonic() + spec.embedding_seconds
    for column in encoding.columns:
        if column.kind == "embedded" and embedder:
            embedded = []
            for inputs in _batches(track, upload, column.name, deadline):
                embedded.append(embedder.embed_batch(inputs))
                raw += [spec.file_kind.raw(one, shape) for one in inputs] if shape else []
            values[column.name] = np.concatenate(embedded)
            if (width := values[column.name].shape[1]) != column.width:
                message = f"this is for vectors of {column.width:,} dimensions, and the embedder makes {width:,}"
                raise InvalidChallenge(Problem("dimensions", message, task.encoding))
    vectors = encoding.apply(values, embedder)
    if len(broken := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        message = "the embedder makes no finite vector of this"
        raise Rejected(*(Problem("unreadable-file", message, printable(upload.origins[row])) for row in broken))
    if isinstance(track.rows(task.pool).raw, Documents):
        return Rows(vectors, decoded=Documents.of([text.encode() for text in upload.columns[encoding.columns[0].name]]))
    return Rows(vectors, decoded=np.stack(raw) if raw else None)


def _batches(track: Track[CreationSpec], upload: Upload, column: str, deadline: float) -> Iterator[list[Any]]:
    """Decodes a batch at a time, for as long as the track allows."""
    spec, problems = track.spec, []
    for block in blocks(len(upload.labels), BATCH):
        inputs = []
        for row in range(block.start, block.stop):
            if monotonic() > deadline:
                done, limit = counted(len(upload.labels), "row"), counted(spec.embedding_seconds, "second")
                message = f"only {row:,} of {done} were embedded in {limit}; send fewer or smaller ones"
                raise Rejected(Problem("too-slow", message))
            try:
                inputs.append(upload.decoded(track, row) if upload.files else upload.columns[column][row])
            except Unreadable as error:
                problems.append(unreadable(upload.origins[row], error))
        if not problems:  # After one, the rest are only decoded, to report them all.
            yield inputs
    if problems:
        raise Rejected(*sorted(problems, key=str))
