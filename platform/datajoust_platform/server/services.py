"""The processes and the thread that make up a running site."""

import logging
import socket
import sys
import threading
import time

from django.conf import settings
from django.db import close_old_connections

from datajoust_challenges.jobs.policy import sweep_interval
from datajoust_challenges.jobs.sweeper import sweep
from datajoust_platform.server.supervisor import Service

logger = logging.getLogger(__name__)
# -P keeps files in the working directory from standing in for installed modules.
_PYTHON = [sys.executable, "-P", "-m", "datajoust_platform.server.tethered"]


def web_server(listener: socket.socket) -> Service:
    options = {
        "bind": f"fd://{listener.fileno()}",
        "workers": settings.WEB_PROCESSES,
        "threads": 8,
        "graceful-timeout": 5,
        "log-level": "warning",
        "config": "python:datajoust_platform.server.gunicorn",
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    return Service("web server", [*_PYTHON, "gunicorn", *arguments, "datajoust_platform.wsgi"], [listener.fileno()])


def celery_worker(queues: str) -> Service:
    options = [f"--queues={queues}", f"--concurrency={settings.WORKER_PROCESSES}", "--loglevel=WARNING"]
    # Workers never talk to each other: all that they share is in the database.
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    return Service("worker", [*_PYTHON, "celery", "--quiet", "--app=datajoust_worker.app", "worker", *options, *alone])


def start_sweeper() -> None:
    """Beside the worker and not inside it, so that it still runs when the worker is busy or dead."""
    threading.Thread(target=_sweep_forever, name="sweeper", daemon=True).start()


def _sweep_forever() -> None:
    while True:
        try:
            close_old_connections()
            sweep()
        except Exception as error:
            logger.warning("The sweeper failed, and will try again: %s", error)
        time.sleep(sweep_interval().total_seconds())
