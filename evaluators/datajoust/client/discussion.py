"""A challenge's discussion, as a participant uses it."""

from datajoust.client.records.discussion import PostInfo, ThreadInfo
from datajoust.client.topic import Topic, as_id


class Discussion(Topic):
    def threads(self) -> list[ThreadInfo]:
        return self._every(ThreadInfo, "/threads")

    def thread(self, thread: int) -> ThreadInfo:
        return self._get(ThreadInfo, f"/threads/{as_id(thread)}")

    def posts(self, thread: int) -> list[PostInfo]:
        return self._every(PostInfo, f"/threads/{as_id(thread)}/posts")

    def start(self, title: str, text: str) -> PostInfo:
        return self._send(PostInfo, "POST", "/threads", {"title": title, "text": text})

    def reply(self, thread: int, text: str) -> PostInfo:
        return self._send(PostInfo, "POST", f"/threads/{as_id(thread)}/posts", {"text": text})

    def edit(self, post: int, text: str, *, title: str | None = None) -> PostInfo:
        return self._send(PostInfo, "PATCH", f"/posts/{as_id(post)}", {"text": text, "title": title})

    def delete(self, post: int) -> PostInfo:
        return self._send(PostInfo, "DELETE", f"/posts/{as_id(post)}")
