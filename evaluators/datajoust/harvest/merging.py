"""From several teams' submissions to one, with a table of how they voted."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from datajoust.core.errors import Refused
from datajoust.data.submission import Submission
from datajoust.results import Split
from datajoust.scoring.roles import Merger
from datajoust.scoring.track import Track


@dataclass(frozen=True)
class Consensus:
    submission: Submission
    records: pa.Table  # `task`, and then the benchmark's own columns


def why_no_consensus(track: Track[Any]) -> str:
    """Empty where the track's submissions can be merged."""
    if track.spec.is_closed:
        return "In the closed division the site keeps containers and not their answers, so there is nothing to merge."
    if not track.benchmark.role(Merger):
        return f"The answers of a {track.benchmark.title.lower()} track cannot be merged."
    return ""


def merger_of(track: Track[Any]) -> Merger:
    if reason := why_no_consensus(track):
        raise Refused(reason)
    merger = track.benchmark.role(Merger)
    assert merger
    return merger


def merge(track: Track[Any], submissions: Iterable[Submission]) -> Consensus:
    """The best team's submission comes first. Only files that participants get are read, so nothing hidden gets in."""
    merger, visible = merger_of(track), track.with_files(track.files.visible)
    # Practice tasks count for nothing, and not every team answers them.
    splits: list[Split] = [split for split in track.files.by_split if split != "dev"] or ["dev"]
    readings = [track.benchmark.read(visible, one, splits).answers for one in submissions]
    if not readings:
        raise Refused("A consensus needs at least one submission.")
    answers, tables = {}, []
    for task in track.spec.tasks_of(*splits):
        merged = merger.merge(visible, task, [reading[task.name] for reading in readings])
        answers[task.name] = merged.answer
        table = pa.table({name: merged.columns[name] for name in merger.columns if name in merged.columns})
        tables.append(table.add_column(0, "task", pa.repeat(task.name, len(table))))
    visible.validate(submission := visible.submission(answers))
    return Consensus(submission, pa.concat_tables(tables))


def why_unfit(submission: Submission, made_on: Track[Any], track: Track[Any]) -> str:
    """Empty where a consensus still means the same on another version of its track."""
    if made_on.version == track.version:
        return ""
    if track.spec.benchmark != made_on.spec.benchmark or why_no_consensus(track):
        return "the track now has another benchmark or division"
    before, now = (sorted(map(one.files.sha256, merger_of(one).positional_files(one.spec))) for one in (made_on, track))
    if before != now:
        return "the data that it refers to has changed"
    try:
        track.validate(submission)
    except Refused as refusal:
        return f"it would now be rejected ({str(refusal).splitlines()[0]})"
    return ""
