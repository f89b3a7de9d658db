"""Answers that were made in Python are read as files are. Their author never saw those files, so no message may."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

import numpy as np

from datajoust.core.errors import InvalidChallenge, Problem, Refused, Rejected, quoted
from datajoust.data.submission import Submission, file_stem
from datajoust.folder.spec import TrackSpec

# Each is held to an end of the message, where none of the caller's own text stands.
_REWORDINGS = [
    (re.compile(pattern), words)
    for pattern, words in {
        r" is already listed on line \d+(; if that is the header .*)?$": " is given more than once",
        r"; the excess starts here$": "",
        r"; ids are text, so check that it was not saved as a number$": "",
        r"^the file (lists|names|has) ": "the answer has ",
        r"^the submission has no file for task .*": "there is no answer",
    }.items()
]
_OF_THE_WHOLE = {
    "over-cap",
    "no-rows",
    "single-class",
    "missing-rows",
    "no-weight",
    "short-ranking",
    "too-many-rankings",
}


@contextmanager
def explained(submission: Submission, spec: TrackSpec) -> Iterator[None]:
    """Each problem names its task, where there are several, in place of a file and a line."""
    try:
        yield
    except Rejected as rejection:
        if not submission.is_from_memory:
            raise
        names = [task.name for task in spec.tasks]
        raise Rejected(*(_reworded(one, submission, names) for one in rejection.all_problems)) from None


def _reworded(problem: Problem, submission: Submission, task_names: list[str]) -> Problem:
    message, task = problem.message, file_stem(re.split(r"\.zip|/", problem.file or "")[0])
    for pattern, words in _REWORDINGS:
        message = pattern.sub(words, message)
    places = [f"task {task}"] if len(task_names) > 1 and task in task_names else []
    if (position := _position(problem, submission)) is not None:
        places.append(f"position {position}")
    return Problem(problem.rule, f"{', '.join(places)}: {message}" if places else message)


def _position(problem: Problem, submission: Submission) -> int | None:
    """Of the example at fault, in the caller's list or data frame. An id says by itself which is meant."""
    if numbered := re.search(r"(?:^|/)(\d{5})\.\w+$", problem.file or ""):
        return int(numbered[1])
    if not problem.line or problem.rule in _OF_THE_WHOLE or problem.message.startswith('id "'):
        return None
    if (problem.file or "").endswith("metadata.csv"):
        return problem.line - 2
    if not (problem.file or "").endswith(".csv") or (content := submission.files.get(problem.file or "")) is None:
        return None
    before = bisect_left(_last_lines(content), problem.line)  # The header is among them.
    return before - 1 if before else None


@lru_cache(maxsize=1)
def _last_lines(table: bytes) -> list[int]:
    """Of each row. A cell of text may span lines, and then holds an odd number of quotation marks so far."""
    quotes = accumulate(line.count(b'"') for line in table.splitlines())
    return [number for number, count in enumerate(quotes, 1) if count % 2 == 0]


@contextmanager
def in_batch(position: int, submission: object) -> Iterator[None]:
    """Says which of many submissions is at fault."""
    which = f"submissions[{position}]"
    if np.isscalar(submission) and not (isinstance(submission, str) and os.path.exists(submission)):  # noqa: PTH110
        advice = "To score one answer, give `[answer]` or call `evaluate`."
        raise Refused(f"{which}: {quoted(str(submission))} is neither an answer nor a file that exists. {advice}")
    try:
        yield
    except Rejected as rejection:
        problems = (replace(one, file=f"{which}, {one.file}" if one.file else which) for one in rejection.all_problems)
        raise Rejected(*problems) from None
    except InvalidChallenge:
        raise
    except Refused as refusal:
        raise Refused(f"{which}: {refusal}") from None
