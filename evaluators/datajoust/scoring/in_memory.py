"""Answers that were made in Python are read as files are. Their author never saw those files, so no message may."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from datajoust.core.errors import InvalidChallenge, Problem, Refused, Rejected
from datajoust.data.submission import Submission, file_stem
from datajoust.folder.spec import TrackSpec

# Each is held to an end of the message, where none of the caller's own text stands.
_REWORDINGS = [
    (re.compile(pattern), words)
    for pattern, words in {
        r" is already listed on line \d+(; if that is the header .*)?$": " is given more than once",
        r"; the excess starts here$": "",
        r"; ids are text, so check that it was not saved as a number$": "",
        r"^the file (lists|names) ": "the answer has ",
        r"^the submission has no file for task .*": "there is no answer",
    }.items()
]


@contextmanager
def explained(submission: Submission, spec: TrackSpec) -> Iterator[None]:
    """Each problem names its task, where there are several, in place of a file and a line."""
    try:
        yield
    except Rejected as rejection:
        if not submission.is_from_memory:
            raise
        names = [task.name for task in spec.tasks]
        raise Rejected(*(_reworded(problem, names) for problem in rejection.all_problems)) from None


def _reworded(problem: Problem, task_names: list[str]) -> Problem:
    message, task = problem.message, file_stem(re.split(r"\.zip|/", problem.file or "")[0])
    for pattern, words in _REWORDINGS:
        message = pattern.sub(words, message)
    return Problem(problem.rule, f"task {task}: {message}" if len(task_names) > 1 and task in task_names else message)


@contextmanager
def in_batch(position: int) -> Iterator[None]:
    """Says which of many submissions is at fault."""
    which = f"submissions[{position}]"
    try:
        yield
    except Rejected as rejection:
        problems = (replace(one, file=f"{which}, {one.file}" if one.file else which) for one in rejection.all_problems)
        raise Rejected(*problems) from None
    except InvalidChallenge:
        raise
    except Refused as refusal:
        raise Refused(f"{which}: {refusal}") from None
