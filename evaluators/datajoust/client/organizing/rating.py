"""Raters, and the organizers' word on outputs. To read outputs, first consent through `prompting()`."""

from datajoust.client.prompting import Prompting
from datajoust.client.records import Outcome
from datajoust.client.records.rating import RatedOutput, RatingProgress
from datajoust.client.topic import segment


class Rating(Prompting):
    def raters(self) -> list[str]:
        return self._every(str, "/raters")

    def add_rater(self, username: str) -> Outcome:
        return self._do("PUT", "/raters", {"username": username, "rates": True})

    def remove_rater(self, username: str) -> Outcome:
        return self._do("PUT", "/raters", {"username": username, "rates": False})

    def rating(self, *, round: str | None = None, track: str | None = None) -> RatingProgress:
        return self._get(RatingProgress, "/rating", round=round, track=track)

    def outputs(
        self, state: str = "unresolved", *, round: str | None = None, track: str | None = None
    ) -> list[RatedOutput]:
        """`state` is `unresolved`, `reported`, `waiting`, `confirmed` or `dismissed`."""
        return self._every(RatedOutput, "/rating/outputs", state=state, round=round, track=track)

    def rule(self, output_id: str, ruling: str, reason: str) -> Outcome:
        """`ruling` is `confirmed`, `dismissed`, or `undo` to take one back."""
        return self._do("PUT", f"/outputs/{segment(output_id)}/ruling", {"ruling": ruling, "reason": reason})

    def release_output(self, output_id: str) -> Outcome:
        return self._do("POST", f"/outputs/{segment(output_id)}/release")

    def erase_output(self, output_id: str) -> Outcome:
        return self._do("POST", f"/outputs/{segment(output_id)}/erase")
