"""An upload of documents, and the rules that it must keep."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from datajoust.benchmarks.creation.documents.spec import DocumentsSpec
from datajoust.benchmarks.selection.spec import SelectionTask
from datajoust.core.errors import Problem, Refused, Rejected, listed, printable
from datajoust.data.documents.files import Document, describes_data, place_in, read_documents
from datajoust.data.raw import Documents
from datajoust.data.rows import MOST_ROWS
from datajoust.data.submission import Submission
from datajoust.data.text import Malformed, decode
from datajoust.scoring.benchmark import Reading, in_order
from datajoust.scoring.track import Track

_MOST_PROBLEMS = 1000


@dataclass(frozen=True)
class Upload:
    origins: list[str]  # a file, or a line
    documents: Documents


def read_upload(spec: DocumentsSpec, submission: Submission) -> Reading[Upload]:
    files = {name: content for name, content in submission.files.items() if not describes_data(name)}
    if not files:
        message = f"the submission has no documents for task {spec.tasks[0].name}; send JSON Lines or text files"
        raise Rejected(Problem("missing-task", message, printable(submission.name)))
    origins, documents, problems, room = [], [], [], spec.cap
    for name, found in islice(_found(files), MOST_ROWS + 1):
        if isinstance(found, Malformed):
            problems.append(found.in_file(name))
        else:
            origins.append(place_in(name, found.line))
            documents.append(found.text.encode())
            if (room := room - len(documents[-1])) < 0 or len(documents) > MOST_ROWS:
                limit = f"the cap of {spec.cap_text}" if room < 0 else f"{MOST_ROWS:,} documents"
                message = f"the submission holds more than {limit}; the excess starts here"
                raise Rejected(*problems, Problem("over-cap", message, printable(name), found.line))
        if len(problems) >= _MOST_PROBLEMS:
            break
    if problems:
        raise Rejected(*problems)
    unread = sorted(submission.files.keys() - files.keys())
    notes = [f"Not read, because it describes the data: {listed(unread)}."] if unread else []
    return Reading({spec.tasks[0].name: Upload(origins, Documents.of(documents))}, notes)


def _found(files: dict[str, bytes]) -> Iterator[tuple[str, Document | Malformed]]:
    for name, content in sorted(files.items()):
        try:
            decode(content)  # This refuses Parquet and compressed files, which could expand without limit.
            for found in read_documents(name, io.BytesIO(content)):
                yield name, found
        except Malformed as fault:
            yield name, fault


def write_upload(track: Track[DocumentsSpec], task: SelectionTask, answer: Any) -> tuple[str, bytes]:
    """`answer` is the documents, as strings."""
    texts = in_order(answer, task.name, "a list of strings")
    if not all(isinstance(text, str) for text in texts):
        raise Refused(f"The answer to task {task.name} must be a list of strings.")
    lines = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    return f"{task.name}.jsonl", lines.encode(errors="backslashreplace")
