"""A kit scores only some tasks, with the libraries at hand. This is what it adds about the site's verdict."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from datajoust.core.errors import Refused, Rejected, listed
from datajoust.data.submission import Submission, file_stem

if TYPE_CHECKING:
    from datajoust.scoring.track import Track


def validate_for_site(track: Track[Any], submission: Submission, *, needs_score: bool) -> list[str]:
    """Raises what the site would reject it for. Only a task that is still unanswered is a note."""
    splits = track.splits
    if splits and len(track.spec.tasks_of(splits[0])) == len(track.spec.tasks):
        return []  # Scoring reads every answer.
    if track.files.why_absent(track.files.visible):
        return []
    online = track.online_splits(submission)
    is_scorable = not needs_score or set(splits) & set(online)
    try:
        track.benchmark.read(track, submission, online)
    except Rejected as rejection:
        if not is_scorable or any(problem.rule != "missing-task" for problem in rejection.all_problems):
            raise
        files = [problem.file or "" for problem in rejection.all_problems]
        if submission.is_from_memory:
            return [f"The site will also need an answer to: {listed(map(file_stem, files))}."]
        return [f"The site will also need: {listed(files)}."]
    if not is_scorable:
        advice = "Add the practice tasks for a score here." if splits else "Submit it for a score."
        raise Refused(f"The submission is valid, but the test rows of its tasks are hidden. {advice}")
    return []


def warnings_of(track: Track[Any]) -> Iterator[str]:
    if track.kit is None:
        return
    for name, ours in track.libraries.items():
        if name != "python" and (theirs := track.kit.libraries.get(name, ours)) != ours:
            yield f"Warning: {name} is {ours} here and {theirs} on the site, so scores may differ."
    if track.name not in track.kit.tracks or track.version != track.kit.tracks[track.name].version:
        yield "Warning: this kit's data or settings have been changed, so the site may score differently."
