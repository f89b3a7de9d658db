"""Intervals and rank ranges for a board's rows, from their stored resamples."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from datajoust.resampling.certainty import Certainty, of_board
from datajoust.results import Measure
from datajoust_challenges.leaderboards.standings import Standing
from datajoust_challenges.submissions.models import Resamples


def with_certainty(rows: list[Standing], measure: Measure) -> list[Standing]:
    """A rank range is about every row, so nothing is said until all of them have resamples."""
    if not rows or not all(row.resamples_id for row in rows):
        return rows
    found = _of(tuple((row.resamples_id, row.score, row.is_baseline, row.received_at) for row in rows), measure)
    return [replace(row, certainty=one) for row, one in zip(rows, found, strict=True)]


@lru_cache(maxsize=32)  # Resamples never change, so the same rows give the same answer.
def _of(rows: tuple[tuple[int | None, float, bool, object], ...], measure: Measure) -> list[Certainty]:
    ids, scores, is_baseline, _ = zip(*rows, strict=True)
    stored = Resamples.objects.in_bulk(ids)
    return of_board(np.array(scores), np.array([stored[one].as_array() for one in ids]), is_baseline, measure)
