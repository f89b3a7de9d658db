"""The consensus of a round's best teams."""

from os import PathLike
from pathlib import Path

from datajoust.client.connection import finished
from datajoust.client.records import Outcome
from datajoust.client.records.harvest import ConsensusInfo
from datajoust.client.topic import Topic, segment


class Harvest(Topic):
    def harvest(self, teams: int | None = None, *, round: str | None = None, track: str | None = None) -> Outcome:
        """Have the best teams' answers merged. It replaces an earlier consensus."""
        return self._do("PUT", "/consensus", {"teams": teams}, round=round, track=track)

    def consensus(self, *, round: str | None = None, track: str | None = None, wait: bool = False) -> ConsensusInfo:
        """With `wait`, once it has been made and scored."""

        def fetch() -> ConsensusInfo:
            return self._get(ConsensusInfo, "/consensus", round=round, track=track)

        return finished(fetch) if wait else fetch()

    def enter_consensus(self, round: str) -> Outcome:
        """Make it a baseline of the next round, which opens now if there is none."""
        return self._do("POST", f"/harvests/{segment(round)}")

    def take_back_consensus(self, *, round: str | None = None, track: str | None = None) -> Outcome:
        return self._do("DELETE", "/consensus", round=round, track=track)

    def export_consensus(
        self,
        path: str | PathLike[str],
        *,
        licence: str | None = None,
        credit: str | None = None,
        round: str | None = None,
        track: str | None = None,
    ) -> None:
        """A zip of Parquet with Croissant metadata. The site remembers `licence` and `credit`."""
        if licence or credit:
            self._do("PATCH", "/consensus/dataset", {"licence": licence, "credit": credit}, round=round, track=track)
        self._download("/consensus/dataset", Path(path), round=round, track=track)
