"""What only organizers do in a review."""

from datajoust.client.records import Outcome
from datajoust.client.review import Review
from datajoust.client.topic import as_id


class Judging(Review):
    def add_finalist(self, team: str, *, round: str | None = None, track: str | None = None) -> Outcome:
        return self._do("POST", "/review/finalists", {"team": team}, round=round, track=track)

    def audit_entry(self, entry_id: int) -> Outcome:
        return self._do("POST", f"/review/entries/{as_id(entry_id)}/audits")

    def decide(self, objection_id: int, decision: str, reason: str) -> Outcome:
        """`decision` is `dismiss` or, to uphold the objection, `to-fix`, `moved` or `withdrawn`."""
        return self._do(
            "PUT", f"/review/objections/{as_id(objection_id)}/decision", {"decision": decision, "reason": reason}
        )
