"""How long a request has waited for one of the web server's threads."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

seconds_queued: ContextVar[float] = ContextVar("seconds_queued", default=0)


class TimingPool(ThreadPoolExecutor):
    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        queued_at = time.monotonic()

        def begin() -> Any:
            seconds_queued.set(time.monotonic() - queued_at)
            return work(*arguments, **named)

        return super().submit(begin)


def received_now() -> datetime:
    """Call it with the body read. The time in the server's queue does not count against a deadline."""
    return timezone.now() - timedelta(seconds=seconds_queued.get())
