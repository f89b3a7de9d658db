"""The review of a round's finalists."""

from datajoust.client.records import Outcome
from datajoust.client.records.review import EntryInfo, ReviewInfo
from datajoust.client.topic import Topic, as_id


class Review(Topic):
    """What finalists and organizers both do."""

    def review(self, *, round: str | None = None) -> ReviewInfo:
        return self._get(ReviewInfo, "/review", round=round)

    def entry(self, entry_id: int) -> EntryInfo:
        return self._get(EntryInfo, f"/review/entries/{as_id(entry_id)}")

    def sign_off(self, entry_id: int) -> Outcome:
        return self._do("POST", f"/review/entries/{as_id(entry_id)}/sign-off")

    def object_to(self, entry_id: int, rule: str, text: str) -> Outcome:
        return self._do("POST", f"/review/entries/{as_id(entry_id)}/objections", {"rule": rule, "text": text})

    def reply(self, objection_id: int, text: str) -> Outcome:
        return self._do("POST", f"/review/objections/{as_id(objection_id)}/replies", {"text": text})
