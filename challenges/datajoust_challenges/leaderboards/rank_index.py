"""The resamples from which a page's rank ranges are worked out.

A rank range is about every team, and 5,000 teams have 20 MB of resamples. So each machine keeps a large board's in a
file, sorted, and reads from the database only those that have come since. Resamples never change, so it is never wrong.
"""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from django.conf import settings

from datajoust.arrays import Floats, blocks
from datajoust.resampling.certainty import RankIndex, settled
from datajoust.resampling.draws import COUNT
from datajoust.results import Measure, Split
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.submissions.models import Resamples

MOST_REVISED = 100  # rows by which a board may differ from its file, before that is written anew
Scored = tuple[int, float]  # the id of a score's resamples, and its value


def folder() -> Path:
    return Path(settings.CACHE_FOLDER, "ranks")


def file_for(board: Board, split: Split) -> Path | None:
    """None for scores that are still private."""
    if split == "private" and not board.round.is_revealed:
        return None
    return folder() / f"{board.pk}-{board.round.challenge.created_at.timestamp()}-{board.version_id}-{split}.npy"


def _layout(teams: int) -> np.dtype[np.void]:
    keys = [("ids", "<i8", (teams,)), ("scores", "<f8", (teams,))]
    return np.dtype([*keys, ("by_team", "<f4", (teams, COUNT)), ("ordered", "<f4", (COUNT, teams))])


class BoardResamples:
    """All are `settled`."""

    def __init__(self, file: Path | None, measure: Measure) -> None:
        self._file, self._measure, self._kept = file, measure, np.zeros((), _layout(0))
        with suppress(OSError, ValueError, EOFError):
            self._kept = np.asarray(np.load(file, mmap_mode="r")) if file else self._kept
        in_file = zip(self._kept["ids"].tolist(), self._kept["scores"].tolist(), strict=True)
        self._place_in_file: dict[Scored, int] = {one: place for place, one in enumerate(in_file)}
        self._read: dict[Scored, Floats] = {}

    def of(self, scores: Sequence[Scored]) -> Floats:
        """A row for each."""
        self._read_missing([one for one in scores if one not in self._place_in_file and one not in self._read])
        kept = self._kept["by_team"]
        rows = [self._read[one] if one in self._read else kept[self._place_in_file[one]] for one in scores]
        return np.array(rows, "<f4").reshape(len(scores), COUNT)

    def _read_missing(self, scores: Sequence[Scored]) -> None:
        for part in blocks(len(scores), 900):  # SQLite limits the values in one query.
            ids, values = zip(*scores[part], strict=True)
            stored = dict(Resamples.objects.filter(pk__in=ids).values_list("pk", "values"))
            if len(stored) < len(ids):
                raise Resamples.DoesNotExist
            rows = np.frombuffer(b"".join(stored[one] for one in ids), "<f4").reshape(len(ids), COUNT)
            self._read.update(zip(scores[part], settled(rows, np.array(values), self._measure), strict=True))

    def index(self, teams: Sequence[Scored]) -> RankIndex:
        joined = [one for one in teams if one not in self._place_in_file]
        left = list(self._place_in_file.keys() - teams)
        if self._place_in_file and len(joined) + len(left) <= MOST_REVISED:
            return RankIndex(self._kept["ordered"], self.of(joined), self.of(left))
        index = RankIndex.of(by_team := self.of(teams))
        if self._file and len(teams) > MOST_REVISED:
            with suppress(OSError):  # With a full disk, pages are only slower.
                _write(self._file, teams, by_team, index.ordered)
        return index


def _write(file: Path, teams: Sequence[Scored], by_team: Floats, ordered: Floats) -> None:
    content = np.empty((), _layout(len(teams)))
    content["ids"], content["scores"] = zip(*teams, strict=True)
    content["by_team"], content["ordered"] = by_team, ordered
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        np.save(unfinished := Path(scratch, file.name), content)
        unfinished.replace(file)
