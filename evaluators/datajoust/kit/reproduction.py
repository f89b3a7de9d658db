"""Ranking a final board again from a report's folder, with the function that the site's workers run."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from math import isclose
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from datajoust.arrays import Floats
from datajoust.core.errors import Refused
from datajoust.data.files import file_sha256
from datajoust.resampling import certainty
from datajoust.results import Measure, Result, Split
from datajoust.scoring import work

RECIPE = "board.json"
_RANKED_DECIMALS = 12  # as on the site, so that equal scores tie
_RATED = "its scores come from people's ratings, which no script can repeat"
_TIMED = "its score is a time, which belongs to the machine that ran it"
_PULLED = "its image is in a registry, and not in this folder"
_CONTAINED = "it is a container; add --run-containers to run it with Docker"


class Entry(BaseModel):
    submission: int
    file_name: str
    sha256: str
    container: work.Container | None = None


class Row(BaseModel):
    rank: int | None  # None for a baseline
    team: str
    baseline: bool
    submission: int | None
    score: float
    interval: tuple[float, float] | None = None
    rank_range: tuple[int, int] | None = None
    entries: list[Entry] = []  # that compete for the row, earliest first


class FinalBoard(BaseModel):
    """As the site had it."""

    title: str
    split: Split
    track: work.StoredTrack
    libraries: dict[str, str]
    rows: list[Row]
    files: dict[str, str]  # paths in the report, by hash

    @property
    def measure(self) -> Measure:
        return self.track.cold(Path).measure


class Finding(BaseModel):
    site: Row
    here: Row  # with the site's score, where it could not be scored
    skipped: str = ""  # why it cannot be reproduced
    failure: str = ""  # why it could not be scored, although it should have been

    @property
    def differences(self) -> list[str]:
        site, here = self.site, self.here
        same = {name: getattr(site, name) == getattr(here, name) for name in ("rank", "submission")}
        same["score"] = isclose(site.score, here.score, rel_tol=1e-9, abs_tol=1e-12)
        if not (self.skipped or self.failure) and site.interval:
            same["interval"] = here.interval is not None and np.allclose(site.interval, here.interval, 1e-6, 1e-9)
        if here.rank_range and site.rank_range:
            same["rank range"] = here.rank_range == site.rank_range
        return [name for name, is_same in same.items() if not is_same]


Progress = Callable[[Sequence[Row], str], Iterable[Row]]


def _why_skipped(measure: Measure, row: Row, *, runs_containers: bool) -> str:
    kinds = {entry.container.kind for entry in row.entries if entry.container}
    if not row.entries:
        return _RATED
    if measure.is_timed:
        return _TIMED
    if "reference" in kinds:
        return _PULLED
    return _CONTAINED if kinds and not runs_containers else ""


def limits(board: FinalBoard, *, runs_containers: bool = False) -> list[str]:
    """What cannot be reproduced, in sentences."""
    measure = board.measure
    reasons = dict.fromkeys(_why_skipped(measure, row, runs_containers=runs_containers) for row in board.rows)
    found = [f"A row is not reproduced, and keeps the site's score, where {reason}." for reason in reasons if reason]
    if any(entry.container for row in board.rows for entry in row.entries):
        found.append("Containers' times and costs are never reproduced.")
    if board.track.cold(Path).description.board.is_self_reported:
        found.append("Teams timed their own runs. Their logs are read again, and nothing is run.")
    return found


def remarks(board: FinalBoard, findings: Sequence[Finding]) -> Iterator[str]:
    """Why rows failed or differ, as far as that is known."""
    yield from (f"Could not be scored: {one.failure}" for one in findings if one.failure)
    for one in (one for one in findings if one.differences):
        yield f"On the site, {one.site.team} has the rank {one.site.rank or '-'} and the score {one.site.score}."
    if any(one.differences for one in findings):
        ours = board.track.cold(Path).libraries
        for name, theirs in board.libraries.items():
            if ours.get(name) != theirs:
                yield f"{name} is {ours.get(name)} here, and was {theirs} there."


def reproduce(
    report: Path, board: FinalBoard, *, runs_containers: bool = False, progress: Progress = lambda rows, _: rows
) -> list[Finding]:
    """One for each row, best first."""

    @cache
    def fetch(sha256: str) -> Path:
        if not (path := report / board.files.get(sha256, sha256)).is_file() or file_sha256(path) != sha256:
            raise Refused(f"{path} is missing, or has been changed.")
        return path

    measure, findings, resamples = board.measure, [], []
    for row in progress(board.rows, "Scoring"):
        finding = Finding(site=row, here=row.model_copy(update={"interval": None, "rank_range": None}))
        finding.skipped = _why_skipped(measure, row, runs_containers=runs_containers)
        resamples.append(None if finding.skipped else _score(finding, board, fetch))
        findings.append(finding)
    sign = 1 if measure.higher_is_better else -1
    teams = sorted(sign * one.here.score for one in findings if not one.here.baseline)
    for here in (one.here for one in findings if not one.here.baseline):
        here.rank = 1 + len(teams) - bisect_right(teams, sign * here.score)
    if teams and all(one is not None for one in resamples):
        _add_rank_ranges([one.here for one in findings], np.array(resamples), measure)
    return sorted(findings, key=lambda one: -sign * one.here.score)


def _score(finding: Finding, board: FinalBoard, fetch: work.Fetch) -> Floats | None:
    """Puts the best of its entries in `here`, and returns that one's resamples."""
    here, measure = finding.here, board.measure
    results: dict[int, Result] = {}
    for entry in here.entries:
        sent: dict[str, Any] = dict(entry) | {"is_baseline": here.baseline}
        try:
            report = work.run(work.WorkOrder(track=board.track, **sent), fetch)
        except Refused as refusal:
            report = work.Report(ending="failed", reason=str(refusal))
        if report.ending != "scored":
            finding.failure = report.reason or str(report.problems[0])
            return None
        results[entry.submission] = report.results[board.split]
    scores = {submission: round(result.score, _RANKED_DECIMALS) for submission, result in results.items()}
    here.submission = best = (max if measure.higher_is_better else min)(scores, key=scores.__getitem__)
    here.score = scores[best]
    if not results[best].resamples:
        return None
    settled = certainty.settled(np.array(results[best].resamples, np.float32), here.score, measure)  # as stored
    here.interval = certainty.interval(settled, here.score, measure)
    return settled


def _add_rank_ranges(rows: list[Row], resamples: Floats, measure: Measure) -> None:
    is_team, scores = np.array([not row.baseline for row in rows]), np.array([row.score for row in rows])
    first = next(place for place, row in enumerate(rows) if row.rank == 1)
    index, leader = certainty.RankIndex.of(resamples[is_team]), (rows[first].score, resamples[first])
    found = certainty.of_rows(
        scores, resamples, [row.rank for row in rows], index, measure, leader=leader, baselines=[]
    )
    for row, one in zip(rows, found, strict=True):
        row.rank_range = one.rank_range
