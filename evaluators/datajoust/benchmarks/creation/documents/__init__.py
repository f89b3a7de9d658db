"""Creation for a language model: upload documents of your own, under a cap in bytes."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from datajoust.benchmarks.creation.documents.baselines import random
from datajoust.benchmarks.creation.documents.reading import Upload, read_upload, write_upload
from datajoust.benchmarks.creation.documents.scoring import score_upload
from datajoust.benchmarks.creation.documents.spec import MAX_CAP, DocumentsSpec
from datajoust.benchmarks.selection import PoolBenchmark, describe_pool
from datajoust.benchmarks.selection.documents import VisibleDocuments
from datajoust.data.submission import Submission
from datajoust.prepare.language import DocumentRecipe
from datajoust.results import Split
from datajoust.scoring.benchmark import Baselines, Description, Reading, Scores
from datajoust.scoring.roles import Overlap
from datajoust.scoring.track import Track

FOR_DOCUMENTS = DocumentRecipe(
    "Write, collect or clean the text that teaches a fixed language model the most.",
    {"benchmark": "creation", "mode": "documents"},
    most_bytes=MAX_CAP,
)
_STARTER = """\
def answer(task):
    given = task.visible  # .pool and .dev are documents, and .cap is in bytes
    rows = given.first_that_fit(rng.permutation(len(given.pool))).rows
    return list(given.pool[rows].texts())  # Clean them, or add your own."""


def _fingerprints(upload: Upload) -> Iterator[int]:
    return (int.from_bytes(hashlib.sha256(bytes(document)).digest()[:7]) for document in upload.documents)


class DocumentCreation(PoolBenchmark[DocumentsSpec, Upload]):
    title = "Creation"
    track_spec = DocumentsSpec
    roles = (Overlap("Documents sent", _fingerprints),)

    def describe(self, spec: DocumentsSpec) -> Description:
        instructions = (
            f"Upload documents of at most **{spec.cap_text}** in all, as UTF-8: JSON Lines with the key `text`, or a "
            "text file for each. Several files go in a zip.\n\nHidden text gains nothing: the model that is scored on "
            "a split is trained without any document that shares a passage with it."
        )
        return replace(describe_pool(spec, instructions), limits=spec.limits)

    def read(self, track: Track[DocumentsSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Upload]:
        return read_upload(track.spec, submission)

    def score(
        self, track: Track[DocumentsSpec], answers: dict[str, Upload], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        name = track.spec.tasks[0].name
        return {split: Scores({name: result}) for split, result in score_upload(track, answers[name], splits).items()}

    def baselines(self, spec: DocumentsSpec) -> Baselines:
        return Baselines({"random": random}, VisibleDocuments.of, write_upload, _STARTER)
