"""Holding a request until there is news for it, without holding one of the web server's threads.

The view hands over its connection and returns. One thread in each process watches for all who wait, and ends each wait
with an empty answer, which means "ask again". So whatever is learned is learned through a view, with its checks.
"""

import logging
import os
import resource
import selectors
import socket
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db import connection
from django.http import HttpRequest

logger = logging.getLogger(__name__)
T = TypeVar("T")
_ASK_AGAIN = b"HTTP/1.1 204 No Content\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n"
# Between two looks for news. When a look is slow the pause grows, so that looking takes little of the time.
_SHORTEST_PAUSE, _LONGEST_PAUSE, _PAUSE_PER_LOOK = 0.1, 1.0, 20


def _take_over(client: socket.socket) -> socket.socket:
    """Leaves the server a connection whose client seems to have hung up, so that it drops the view's own answer."""
    taken = client.dup()
    dead_end, other_end = socket.socketpair()
    with dead_end, other_end:
        os.dup2(dead_end.fileno(), client.fileno(), inheritable=False)
    taken.setblocking(False)
    return taken


@dataclass(frozen=True)
class _Held(Generic[T]):
    client: socket.socket
    interest: T
    deadline: float


class WaitingRoom(Generic[T]):
    """`with_news` is given what each waits for, by name and the earliest first. It returns the names to let go."""

    def __init__(self, with_news: Callable[[Mapping[str, T]], Iterable[str]]) -> None:
        self._with_news, self._lock = with_news, threading.Lock()
        self._held: dict[str, _Held[T]] = {}
        self._hang_ups: selectors.BaseSelector | None = None  # while the watcher runs

    def hold(self, request: HttpRequest, name: str, interest: T, seconds: float) -> None:
        """Call it last, with the body read. An earlier wait of that name ends.

        The view's own answer is sent at once where the room is full, or the server is not Gunicorn. So that answer
        should say when to ask again.
        """
        room = resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2
        with self._lock:
            self._let_go(name)
            if (client := request.META.get("gunicorn.socket")) is None or 0 <= room <= len(self._held):
                return
            if self._hang_ups is None:
                self._hang_ups = selectors.DefaultSelector()
                threading.Thread(target=self._watch, args=[self._hang_ups], name="waiting room", daemon=True).start()
            held = self._held[name] = _Held(_take_over(client), interest, time.monotonic() + seconds)
            self._hang_ups.register(held.client, selectors.EVENT_READ, name)

    def _let_go(self, name: str) -> None:
        if self._hang_ups and (held := self._held.pop(name, None)):
            self._hang_ups.unregister(held.client)
            with held.client, suppress(OSError):  # The client has gone.
                held.client.send(_ASK_AGAIN)

    def _watch(self, hang_ups: selectors.BaseSelector) -> None:
        pause = _SHORTEST_PAUSE
        with hang_ups, closing(connection):
            while True:
                time.sleep(pause)
                with self._lock:
                    now = time.monotonic()
                    overdue = [name for name, held in self._held.items() if held.deadline <= now]
                    for name in (*overdue, *(key.data for key, _ in hang_ups.select(0))):
                        self._let_go(name)
                    if not (interests := {name: held.interest for name, held in self._held.items()}):
                        self._hang_ups = None
                        return
                pause = self._pass_on_news(interests)

    def _pass_on_news(self, interests: Mapping[str, T]) -> float:
        """Returns the pause before the next look."""
        started = time.monotonic()
        try:
            names = list(self._with_news(interests))
        except Exception as error:
            logger.warning("Could not look for news, will try again: %s", error)
            connection.close()
            return _LONGEST_PAUSE
        with self._lock:
            for name in names:
                self._let_go(name)
        return min(max(_SHORTEST_PAUSE, _PAUSE_PER_LOOK * (time.monotonic() - started)), _LONGEST_PAUSE)
