"""The embedded broker: Celery's filesystem transport, with messages that appear whole."""

import json
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):  # type: ignore[misc]
    # The stock channel creates a message's file before filling it, and a worker that reads it then crashes.

    def _put(self, queue: str, payload: Any, **options: Any) -> None:
        message = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg")
        partial = message.with_suffix(".partial")
        try:
            partial.write_text(dumps(payload))
            partial.rename(message)
        finally:
            partial.unlink(missing_ok=True)  # as on a full disk

    def _get(self, queue: str) -> Any:
        for message in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            if message.name.partition(".")[2] != f"{queue}.msg":  # One queue's name may end in another's.
                continue
            try:
                content = message.read_text()
                message.unlink()  # Of several workers, only one succeeds.
                return loads(content)
            except (FileNotFoundError, json.JSONDecodeError):
                continue  # taken by another worker, or cut short by a power failure; the sweeper sends it again
        raise Empty


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
