"""A challenge's own workers."""

from datajoust.client import records
from datajoust.client.records.console import TieInfo
from datajoust.client.topic import Topic, as_id
from datajoust.core.tokens import WORKER_PREFIX, digest_of, new_secret, worker_name


class Workers(Topic):
    def workers(self) -> list[records.WorkerTokenInfo]:
        return self._every(records.WorkerTokenInfo, "/workers")

    def add_worker(self, name: str) -> str:
        """Returns its token. That is made here, and the site is sent only its hash."""
        secret = new_secret(WORKER_PREFIX)
        self._send(records.WorkerTokenInfo, "PUT", f"/workers/{worker_name(name)}", {"digest": digest_of(secret)})
        return secret

    def remove_worker(self, name: str) -> records.WorkerRemoval:
        return self._send(records.WorkerRemoval, "DELETE", f"/workers/{worker_name(name)}")

    def ties(self) -> list[TieInfo]:
        return self._every(TieInfo, "/ties")

    def untie(self, tie_id: int) -> records.Outcome:
        return self._do("DELETE", f"/ties/{as_id(tie_id)}")
