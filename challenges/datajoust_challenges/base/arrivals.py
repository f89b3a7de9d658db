"""How long a request has waited for the web server."""

import socket
import struct
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from datetime import datetime, timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

seconds_queued: ContextVar[float] = ContextVar("seconds_queued", default=0)  # for one of the server's threads
_LAST_DATA = struct.Struct("52xI")  # the start of `tcp_info`, up to `tcpi_last_data_recv`


class TimingPool(ThreadPoolExecutor):
    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        queued_at = time.monotonic()

        def begin() -> Any:
            seconds_queued.set(time.monotonic() - queued_at)
            return work(*arguments, **named)

        return super().submit(begin)


def _seconds_since_last_byte(request: HttpRequest) -> float:
    """As Linux knows it, which includes the wait before the server took the connection. Elsewhere it is 0."""
    with suppress(KeyError, AttributeError, OSError, struct.error):
        info = request.META["gunicorn.socket"].getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _LAST_DATA.size)
        return float(_LAST_DATA.unpack(info)[0]) / 1000
    return 0


def seconds_waited(request: HttpRequest) -> float:
    """A large upload's last byte cannot come until the server reads, so its time in the queue counts too."""
    return max(seconds_queued.get(), _seconds_since_last_byte(request))


def arrival_of(request: HttpRequest) -> datetime:
    """Call it with the body read. A busy server's delay does not count against a deadline."""
    return timezone.now() - timedelta(seconds=seconds_waited(request))
