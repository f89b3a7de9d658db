"""Creating, renaming, archiving and deleting the challenge."""

from datajoust.client.records import Outcome
from datajoust.client.topic import Topic


class Lifecycle(Topic):
    def create(self, benchmark: str, title: str | None = None) -> Outcome:
        """As a draft, from the benchmark's template. To create it from a folder, use `Client.publish`."""
        return self._do("POST", "/from-template", {"benchmark": benchmark, "title": title})

    def rename(self, name: str) -> Outcome:
        """The old name goes on working, for this object too."""
        return self._do("PUT", "/name", {"name": name})

    def archive(self) -> Outcome:
        return self._do("PUT", "/archived", {"archived": True})

    def unarchive(self) -> Outcome:
        return self._do("PUT", "/archived", {"archived": False})

    def delete(self) -> Outcome:
        """Only while no team has submitted. It cannot be undone."""
        return self._do("POST", "/delete")
