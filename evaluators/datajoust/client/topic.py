"""What the groups of a challenge's calls share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from datajoust.client.connection import ApiError, Connection, RecordT, T, given
from datajoust.client.records import Outcome
from datajoust.client.transfers import Progress, download_build
from datajoust.core.errors import Refused, quoted

Confirm = Callable[[str], bool]  # is shown the site's warnings, and says whether to go ahead
NO_REASON = "No reason was given."


class Topic:
    """Paths are relative to the challenge's. A value of None is not sent."""

    def __init__(self, site: Connection, path: str, progress: Progress, confirm: Confirm | None = None) -> None:
        self._site, self._path, self._progress, self._confirm = site, path, progress, confirm
        self.url, self.name = site.url, path.rpartition("/")[2]

    def _get(self, shape: type[RecordT], path: str, /, **query: Any) -> RecordT:
        return self._site.get(shape, self._path + path, **query)

    def _every(self, shape: type[T], path: str, /, **query: Any) -> list[T]:
        return self._site.every(shape, self._path + path, **query)

    def _download(self, path: str, target: Path, /, **query: Any) -> None:
        """A file that the site builds."""
        download_build(self._site, self._path + path, query, target.parent, self._progress).replace(target)

    def _do(self, method: str, path: str, body: dict[str, Any] | None = None, /, **query: Any) -> Outcome:
        return self._send(Outcome, method, path, body, **query)

    def _send(
        self, shape: type[RecordT], method: str, path: str, body: dict[str, Any] | None = None, /, **query: Any
    ) -> RecordT:
        """Where the site warns and `confirm` agrees, it is sent again with `confirmed` in its body."""
        sent = to_jsonable_python(given(body))
        while True:
            try:
                return self._site.call(shape, method, self._path + path, query, json=sent)
            except ApiError as refusal:
                is_new = refusal.confirmation not in (None, sent.get("confirmed"))
                if not (is_new and self._confirm and self._confirm(str(refusal))):
                    raise
                sent["confirmed"] = refusal.confirmation


def segment(name: str | int) -> str:
    """For a path: the name of a round, a track or the like."""
    if not re.fullmatch(r"[a-z0-9_-]{1,64}", text := str(name).strip().lower()):
        raise Refused(f"{quoted(str(name))} is not a name. A name has only letters, digits, hyphens and underscores.")
    return text


def as_id(given: object) -> str:
    """For a path. A record does not stand for its id, since a post's would be taken for a thread's."""
    if not (text := str(given)).removeprefix("-").isdecimal():
        what = quoted(text) if isinstance(given, str) else f"a {type(given).__name__}"
        raise Refused(f"Give an id, and not {what}. An id is a whole number, such as a record's `.id`.")
    return text
