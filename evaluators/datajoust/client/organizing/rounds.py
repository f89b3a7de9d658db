"""A challenge's rounds. A time is a `datetime` with its zone, or text as in `challenge.yaml`."""

from datetime import datetime
from typing import Any

from datajoust.client.records import Outcome, RoundInfo
from datajoust.client.records.rounds import RoundRules
from datajoust.client.topic import Topic, segment


class Rounds(Topic):
    def rounds(self) -> list[RoundRules]:
        return self._every(RoundRules, "/rounds")

    def add_round(self, name: str, opens: datetime | str, **rules: Any) -> RoundRules:
        """`rules` are fields of `RoundRules`. Times are its own, and any other rule is by default the last round's."""
        return self._send(RoundRules, "POST", "/rounds", {"name": name, "opens": opens, **rules})

    def edit_round(self, round: str, **rules: Any) -> RoundRules:
        """`rules` are the fields of `RoundRules` to change. "none" takes away a time, a limit or the review."""
        return self._send(RoundRules, "PATCH", f"/rounds/{segment(round)}", rules)

    def close(self, round: str) -> RoundInfo:
        return self._send(RoundInfo, "POST", f"/rounds/{segment(round)}/close")

    def reopen(self, round: str, until: datetime | str) -> RoundInfo:
        """Until its private scores have been shown. `until` may be "none", for no deadline."""
        return self._send(RoundInfo, "POST", f"/rounds/{segment(round)}/reopen", {"until": until})

    def reveal(self, round: str) -> RoundInfo:
        return self._send(RoundInfo, "POST", f"/rounds/{segment(round)}/reveal")

    def remove_round(self, round: str) -> Outcome:
        return self._do("POST", f"/rounds/{segment(round)}/remove")
