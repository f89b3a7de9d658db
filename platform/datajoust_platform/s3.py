"""Apart from `storage`, so that an embedded site never imports boto3."""

import threading
from typing import Any

from storages.backends.s3 import S3Storage

_SESSION_LOCK = threading.Lock()


class S3Store(S3Storage):  # type: ignore[misc]
    """One boto3 session for all threads. Each would otherwise load its own copy of the service's description."""

    _session: Any = None

    def _create_session(self) -> Any:
        self._session = self._session or super()._create_session()
        return self._session

    @property
    def connection(self) -> Any:
        with _SESSION_LOCK:  # A session is not thread-safe, though the clients that it makes are.
            return super().connection
