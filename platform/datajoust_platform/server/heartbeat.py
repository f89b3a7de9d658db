"""A file that stays fresh while a worker is of use, for a health check that need not start Python."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from django.db import Error, close_old_connections

from datajoust_challenges.jobs import policy
from datajoust_challenges.jobs.models import Worker

SECONDS = 2


def start_heartbeat(path: Path) -> None:
    """It beats while the database holds a recent report that this worker serves some queue."""
    name = os.environ[policy.WORKER_NAME_VARIABLE]

    def beat() -> None:
        while True:
            with suppress(Error, OSError):  # Missing the beat is the report.
                close_old_connections()
                if any(worker.pools for worker in Worker.alive().filter(name=name)):
                    path.touch()
            time.sleep(SECONDS)

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
