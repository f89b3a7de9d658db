"""Embed a training set, and for each split, train the fixed model on all but the copies of its rows."""

from collections.abc import Iterator, Sequence
from time import monotonic
from typing import Any

import numpy as np

from datajoust.arrays import Floats, blocks
from datajoust.benchmarks.creation.copies import CopyFinder
from datajoust.benchmarks.creation.reading import Upload, encoding_of, unreadable
from datajoust.benchmarks.creation.spec import CreationSpec, CreationTask
from datajoust.core.errors import InvalidChallenge, Problem, Refused, Rejected, counted, printable
from datajoust.data.media.zips import Unreadable
from datajoust.models import Rows
from datajoust.prepare.embedders import BATCH
from datajoust.results import Split, TaskResult
from datajoust.scoring.track import Track
from datajoust.scoring.training import TrainedModel


def score_upload(track: Track[CreationSpec], upload: Upload, splits: Sequence[Split]) -> dict[Split, TaskResult]:
    task, results = track.spec.task, {}
    vectors = embed_upload(track, task, upload)
    finder, models = CopyFinder(track, upload, vectors), dict[bytes, TrainedModel]()
    for split in splits:
        copies, table = finder.find(split)
        kept = np.delete(np.arange(len(vectors)), copies)
        if (rows := kept.tobytes()) not in models:
            # With one class or none left, it still gets a score: a rejection would tell the team of its copies.
            labels = upload.labels[kept] if len(kept) else np.array([np.bincount(upload.labels).argmax()])
            training = Rows(vectors if len(kept) == len(vectors) else vectors[kept])
            models[rows] = TrainedModel(track, task, training, labels)
        # For the same reason, its details count the rows that were sent, and not those that were kept.
        result = models[rows].result(track.rows(task.tests[split]), upload.labels, [models[rows].labels], "Rows sent")
        found = {"copies": table} if table else {}
        results[split] = result.model_copy(update={"details": result.details | found})
    return results


def embed_upload(track: Track[CreationSpec], task: CreationTask, upload: Upload) -> Floats:
    spec, encoding = track.spec, encoding_of(track, task)
    if embedder := spec.embedder.build() if spec.embedder else None:
        if reason := embedder.why_unusable():
            raise Refused(reason)
        embedder.load()  # before the clock starts, since a download is not the team's doing
    values, deadline = dict(upload.columns), monotonic() + spec.embedding_seconds
    for column in encoding.columns:
        if column.kind == "embedded" and embedder:
            batches = _batches(spec, upload, column.name, deadline)
            values[column.name] = np.concatenate(list(map(embedder.embed_batch, batches)))
            if (width := values[column.name].shape[1]) != column.width:
                message = f"this is for vectors of {column.width:,} dimensions, and the embedder makes {width:,}"
                raise InvalidChallenge(Problem("dimensions", message, task.encoding))
    vectors = encoding.apply(values, embedder)
    if len(broken := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        message = "the embedder makes no finite vector of this"
        raise Rejected(*(Problem("unreadable-file", message, printable(upload.origins[row])) for row in broken))
    return vectors


def _batches(spec: CreationSpec, upload: Upload, column: str, deadline: float) -> Iterator[list[Any]]:
    """Decodes a batch at a time, for as long as the track allows."""
    problems = []
    for block in blocks(len(upload.labels), BATCH):
        inputs = []
        for row in range(block.start, block.stop):
            if monotonic() > deadline:
                done, limit = counted(len(upload.labels), "row"), counted(spec.embedding_seconds, "second")
                message = f"only {row:,} of {done} were embedded in {limit}; send fewer or smaller ones"
                raise Rejected(Problem("too-slow", message))
            try:
                inputs.append(upload.decoded(spec, row) if upload.files else upload.columns[column][row])
            except Unreadable as error:
                problems.append(unreadable(upload.origins[row], error))
        if not problems:  # After one, the rest are only decoded, to report them all.
            yield inputs
    if problems:
        raise Rejected(*sorted(problems, key=str))
