"""What organizers do to a challenge. Each method is a verb of `datajoust organize`."""

import re

from datajoust.client import records
from datajoust.client.connection import Connection
from datajoust.core.errors import Refused, quoted
from datajoust.core.tokens import WORKER_PREFIX, digest_of, new_secret


class Organizing:
    def __init__(self, site: Connection, path: str) -> None:
        self._site, self._path, self.url = site, path, site.url

    def workers(self) -> list[records.WorkerTokenInfo]:
        return self._site.every(records.WorkerTokenInfo, f"{self._path}/workers")

    def add_worker(self, name: str) -> str:
        """Returns its token. That is made here, and the site is sent only its hash."""
        secret = new_secret(WORKER_PREFIX)
        self._site.call(records.WorkerTokenInfo, "PUT", self._worker(name), json={"digest": digest_of(secret)})
        return secret

    def remove_worker(self, name: str) -> records.WorkerRemoval:
        return self._site.call(records.WorkerRemoval, "DELETE", self._worker(name))

    def _worker(self, name: str) -> str:
        return f"{self._path}/workers/{worker_name(name)}"


def worker_name(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name := text.strip().lower()):
        raise Refused(f"{quoted(text)} cannot name a worker. Use up to 64 letters, digits and hyphens, as in lab-gpu.")
    return name
