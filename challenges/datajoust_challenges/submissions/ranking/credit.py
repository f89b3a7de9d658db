"""A board that can also be ranked by shared credit, where each team's figure depends on every other team's entry."""

from collections.abc import Collection
from dataclasses import replace

from datajoust.arrays import blocks
from datajoust.results import Measure, Split
from datajoust.results.credit import shared_credit
from datajoust_challenges.hosting.models import Board, TrackVersion
from datajoust_challenges.submissions.models import RANKED_DECIMALS, Score
from datajoust_challenges.submissions.ranking.entries import Entries, Standing


class SharingEntries(Entries):
    """Credit is shared among the very submissions that stand for the teams on the main ranking.

    So what is disqualified, withheld or not picked takes none, and sending more submissions gains none.
    """

    def __init__(
        self, board: Board, version: TrackVersion, team_ids: object = None, among: Collection[int] = ()
    ) -> None:
        super().__init__(board, version, among=among)  # Always of all teams.
        credit = version.scorer.description.board.shared_credit
        assert credit
        self._credit = credit

    @property
    def rankings(self) -> dict[str, Measure]:
        return super().rankings | {self._credit.name: self._credit}

    def score_measure(self, by: str) -> Measure:
        return self._credit if by == self._credit.name else super().score_measure(by)

    def best(self, split: Split, by: str = "") -> list[Standing]:
        if by != self._credit.name:
            return super().best(split, by)
        # Anyone can read a baseline's file. If it took a share, a team could tell which of those rows it had right.
        rows = {row.score_id: row for row in super().best(split) if row.score_id and not row.is_baseline}
        ids, found = list(rows), dict[int, dict[str, float]]()
        for part in blocks(len(ids), 900):  # SQLite limits the values in one query.
            found.update(Score.objects.filter(pk__in=ids[part]).values_list("pk", "found"))
        credited = (self._with_credit(rows[one], credit) for one, credit in shared_credit(found).items())
        return sorted(credited, key=Standing.order)

    def _with_credit(self, row: Standing, credit: float) -> Standing:
        credit = round(credit, RANKED_DECIMALS)
        return replace(row, score=credit, signed_score=credit, metrics={self.version.measure.name: row.score})
