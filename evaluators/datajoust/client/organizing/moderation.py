"""Moderating a challenge's discussion."""

from datajoust.client.records import Outcome
from datajoust.client.topic import Topic, as_id


class Moderation(Topic):
    def moderate_thread(self, thread: int, *, pinned: bool | None = None, locked: bool | None = None) -> Outcome:
        """What is None stays as it is."""
        return self._do("PATCH", f"/threads/{as_id(thread)}", {"pinned": pinned, "locked": locked})

    def hide_post(self, post: int, reason: str) -> Outcome:
        return self._do("POST", f"/posts/{as_id(post)}/hide", {"reason": reason})

    def restore_post(self, post: int) -> Outcome:
        return self._do("POST", f"/posts/{as_id(post)}/restore")
