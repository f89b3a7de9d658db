"""One ranking of a board at one moment."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
from django.core.cache import caches
from django.db.models import Count, Q, QuerySet
from django.utils.functional import cached_property

from datajoust.resampling import certainty
from datajoust.resampling.certainty import Certainty, RankIndex
from datajoust.results import Measure, Split
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.leaderboards import rank_index
from datajoust_challenges.leaderboards.models import Placing
from datajoust_challenges.leaderboards.standings import ranks_of
from datajoust_challenges.submissions.models import Resamples

_CONTENDERS = 50  # The leader's lead is clear if none of this many teams is level with it.
_INDEXING_SECONDS = 10


class Ranking:
    """Best first. `index_file` is where this machine may keep its resamples."""

    def __init__(self, placings: QuerySet[Placing], measure: Measure, index_file: Path | None) -> None:
        self.placings, self._measure, self._index_file = placings, measure, index_file
        ordered = placings.order_by("-signed_score", "-tiebreak", "received_at", "submission_id", "team_id")
        rows = ordered.values_list("pk", "team_id", "is_baseline", "signed_score", "value", "resamples_id")
        columns = list(zip(*rows, strict=True)) or [()] * 6
        self.ids, self.teams, self.is_baseline, signed, self.values, self._resamples_ids = columns
        self.ranks = list(ranks_of(zip(signed, self.is_baseline, strict=True)))
        self._known: dict[int, Certainty] = {}

    @cached_property
    def place_of(self) -> dict[int, int]:
        """By placing."""
        return {placing: place for place, placing in enumerate(self.ids)}

    @cached_property
    def rank_of(self) -> dict[int, int]:
        """By team."""
        return dict(zip(self.teams, self.ranks, strict=True))

    @cached_property
    def _team_places(self) -> list[int]:
        return [place for place, is_baseline in enumerate(self.is_baseline) if not is_baseline]

    @cached_property
    def _resamples(self) -> rank_index.BoardResamples:
        return rank_index.BoardResamples(self._index_file, self._measure)

    @cached_property
    def _index(self) -> RankIndex:
        return self._resamples.index(self._scored(self._team_places))

    def _scored(self, places: Sequence[int]) -> list[rank_index.Scored]:
        return [(self._resamples_ids[place], self.values[place]) for place in places]

    def certainties(self, places: Sequence[int]) -> list[Certainty | None]:
        """A rank range is about every row, so nothing is said until all of them have resamples."""
        try:
            return self._certainties(places)
        except Resamples.DoesNotExist:  # `manage.py resample` has replaced some since this was read.
            latest = dict(self.placings.values_list("pk", "resamples_id"))
            self._resamples_ids, self._known = tuple(map(latest.get, self.ids)), {}
            vars(self).pop("_index", None)
        with suppress(Resamples.DoesNotExist):
            return self._certainties(places)
        return [None] * len(places)

    def _certainties(self, places: Sequence[int]) -> list[Certainty | None]:
        if not (self.ids and all(self._resamples_ids)):
            return [None] * len(places)
        if unknown := [place for place in places if place not in self._known]:
            index, leaders = self._index, self._team_places[:1]
            baselines = [place for place, is_baseline in enumerate(self.is_baseline) if is_baseline]
            wanted = list({*unknown, *leaders, *baselines})
            drawn = dict(zip(wanted, self._resamples.of(self._scored(wanted)), strict=True))
            found = certainty.of_rows(
                np.array([self.values[place] for place in unknown]),
                np.array([drawn[place] for place in unknown]),
                [None if self.is_baseline[place] else self.ranks[place] for place in unknown],
                index,
                self._measure,
                leader=next(((self.values[place], drawn[place]) for place in leaders), None),
                baselines=[(self.values[place], drawn[place]) for place in baselines],
            )
            self._known.update(zip(unknown, found, strict=True))
        return [self._known[place] for place in places]

    def is_lead_contested(self) -> bool:
        return sum(bool(one and one.may_lead) for one in self.certainties(self._team_places[:_CONTENDERS])) > 1


def placings_at(board: Board, moment: datetime) -> QuerySet[Placing]:
    return board.placings.filter(Q(until=None) | Q(until__gt=moment), since__lte=moment)


def ranking_of(board: Board, measure: Measure, split: Split, by: str = "", at: datetime | None = None) -> Ranking:
    """As the board stood at that moment, or as it stands."""
    moment = min(at or board.placed_at, board.placed_at)
    is_present = moment == board.placed_at and measure == board.version.measure
    placings = placings_at(board, moment).filter(split=split, by=by)
    return Ranking(placings, measure, rank_index.file_for(board, split) if is_present else None)


def index_large_boards() -> None:
    """Ahead of their first viewer, on this machine. The files of other boards are removed."""
    if not caches["boards"].add("indexed", True, _INDEXING_SECONDS):
        return
    sizes = Placing.objects.filter(until=None, split="public", by="", is_baseline=False).values("board")
    large = sizes.annotate(teams=Count("pk")).filter(teams__gt=rank_index.MOST_REVISED).values("board")
    unwanted = set(rank_index.folder().glob("*.npy"))
    for board in Board.objects.filter(pk__in=large).select_related("round__challenge", "version"):
        for split in board.version.ranked_splits:
            if (file := rank_index.file_for(board, split)) is None:
                continue
            if file not in unwanted or file.stat().st_mtime < board.placed_at.timestamp():
                ranking_of(board, board.version.measure, split).certainties([0])  # which writes it, if need be
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
            unwanted.discard(file)
    for file in unwanted:
        file.unlink(missing_ok=True)
