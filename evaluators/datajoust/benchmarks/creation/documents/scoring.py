"""For each split, train the fixed model on the uploaded documents that share no text with that split's own."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from datajoust.benchmarks.creation.documents.reading import Upload
from datajoust.benchmarks.creation.documents.spec import DocumentsSpec
from datajoust.core.errors import counted, printable
from datajoust.data.documents.ngrams import PASSAGE, Content, NgramIndex, document_vectors, ngram_count
from datajoust.data.raw import Documents
from datajoust.models import Rows
from datajoust.results import Split, TaskResult
from datajoust.results.details import Column, Table
from datajoust.scoring.track import Track
from datajoust.scoring.training import TrainedModel

PHRASE = PASSAGE // 2
MOSTLY = 0.2  # of a document's phrases. Hidden text that is chopped up, or has words put in, still has more.
MAX_LISTED = 200
_COLUMNS = [Column(name="uploaded", title="Uploaded document"), Column(name="likeness", title="It shares")]


class HiddenText:
    """The passages and phrases of a hidden split, less those in the documents that participants were given."""

    def __init__(self, hidden: Documents, given: Sequence[Documents]) -> None:
        self._indexes = {size: NgramIndex(hidden, size) for size in (PASSAGE, PHRASE)}
        self._is_secret = {size: np.zeros(len(index), dtype=bool) for size, index in self._indexes.items()}
        for size, index in self._indexes.items():
            is_given = index.counts(chain(*given)) > 0
            for document in hidden:
                self._is_secret[size][index.own(document, is_given)] = True

    def _shared(self, document: Content, size: int) -> int:
        return int(self._is_secret[size][self._indexes[size].find(document)].sum())

    def shared_with(self, document: Content) -> str:
        """In words. Empty for a document that may be trained on."""
        if self._shared(document, PASSAGE):
            return "a passage"
        phrases = self._shared(document, PHRASE)
        return "many phrases" if phrases and phrases > MOSTLY * ngram_count(document, PHRASE) else ""


def _copies(track: Track[DocumentsSpec], upload: Upload, split: Split) -> dict[int, str]:
    task = track.spec.tasks[0]
    if split == "dev" or (split == "public" and track.spec.open_test):  # A kit must give the site's score.
        return {}
    given = [track.rows(files).documents for files in (task.pool, task.dev) if files]
    hidden = track.remembered(
        ("hidden text", split), lambda: HiddenText(track.rows(task.tests[split]).documents, given)
    )
    return {row: shared for row, document in enumerate(upload.documents) if (shared := hidden.shared_with(document))}


def score_upload(track: Track[DocumentsSpec], upload: Upload, splits: Sequence[Split]) -> dict[Split, TaskResult]:
    task, results, models = track.spec.tasks[0], {}, dict[tuple[int, ...], TrainedModel]()
    for split in splits:
        copies = _copies(track, upload, split)
        if (left_out := tuple(copies)) not in models:
            # With none left, it still gets a score: a rejection would tell the team of its copies.
            kept = upload.documents[np.delete(np.arange(len(upload.origins)), list(copies))] or Documents.of([b""])
            rows = Rows(document_vectors(kept), decoded=kept)
            # Its loss would tell which documents are copies of hidden ones.
            trainer = track if split == "dev" else track.with_context(track.context.in_secret())
            models[left_out] = TrainedModel(trainer, task, rows, np.empty((len(kept), 0)))
        result = models[left_out].result(track.rows(task.tests[split]))
        found = {"copies": _table(upload, copies)} if copies else {}
        results[split] = result.model_copy(update={"details": result.details | found})
    return results


def _table(upload: Upload, copies: dict[int, str]) -> Table:
    rows: list[dict[str, str | int | float]] = [
        {"uploaded": printable(upload.origins[row]), "likeness": shared}
        for row, shared in list(copies.items())[:MAX_LISTED]
    ]
    caption = f"{len(copies):,} of {counted(len(upload.origins), 'document')}, all left out of the fit for this split."
    caption += f" The first {MAX_LISTED} are listed." if len(copies) > MAX_LISTED else ""
    return Table(title="Copies of hidden text", caption=caption, columns=_COLUMNS, rows=rows, confidential=True)
