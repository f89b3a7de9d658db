"""Gunicorn's fixed settings. Naming this module also stops it from reading one in the working directory."""

import os
import resource
import signal
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from gunicorn.workers.gthread import ThreadWorker  # type: ignore[import-untyped]

from datajoust_challenges.base.arrivals import TimingPool

OPEN_FILES = 16_384
_STOPPING = {signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}


def pre_fork(server: object, worker: object) -> None:
    """Until a new process has handlers of its own, a signal would go to its copy of the parent's, and be lost."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOPPING)


def post_worker_init(worker: object = None) -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPPING)


class Worker(ThreadWorker):  # type: ignore[misc]
    # Gunicorn's quick stop takes the pool's lock in a signal handler, and hangs if the signal finds it held.
    handle_quit = ThreadWorker.handle_exit

    def get_thread_pool(self) -> TimingPool:
        self._closing = ThreadPoolExecutor(self.cfg.worker_connections)  # It starts threads only as they are needed.
        return TimingPool(self.cfg.threads)

    def finish_request(self, conn: Any, fs: Future[object]) -> None:
        """Gunicorn waits up to 2 s for a client to hang up. In its own loop, that would stop every other request."""
        if fs.cancelled() or fs.exception() or fs.result():
            super().finish_request(conn, fs)
        else:
            self.nr_conns -= 1
            self._closing.submit(conn.close, graceful=True)


os.register_at_fork(after_in_parent=post_worker_init)
worker_class = f"{__name__}.Worker"
worker_connections = 4000  # A page that is not yet accepted cannot be turned away.
preload_app = True
control_socket_disable = True
# A thread waits this long for the interpreter after each query, even while it holds a lock that every upload needs.
sys.setswitchinterval(0.001)
# Each request that waits for news keeps a connection open, and the usual limit is about 1,000.
_open_files, _most_open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
_allowed = OPEN_FILES if _most_open_files == resource.RLIM_INFINITY else min(OPEN_FILES, _most_open_files)
with suppress(ValueError):  # The system allows fewer.
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(_open_files, _allowed), _most_open_files))
