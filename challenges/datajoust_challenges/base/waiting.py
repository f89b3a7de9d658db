"""Holding a request until there is news for it, without holding one of the web server's threads.

The view hands over its connection and returns. One thread in each process watches for all who wait, and ends each wait
with an empty answer, which means "ask again". So whatever is learned is learned through a view, with its checks.

A stream is an answer that has begun, and to which events can be added until its wait ends.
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
EVENTS = "text/event-stream"
_STREAM = (
    f"HTTP/1.1 200 OK\r\nContent-Type: {EVENTS}\r\nCache-Control: private, no-store\r\n"
    "X-Content-Type-Options: nosniff\r\nX-Accel-Buffering: no\r\nConnection: close\r\n\r\n"
).encode()
# Between two looks for news. When a look is slow the pause grows, so that looking takes little of the time.
_LONGEST_PAUSE, _PAUSE_PER_LOOK = 1.0, 10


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
    ending: bytes


class WaitingRoom(Generic[T]):
    """`with_news` is given what each waits for, by name and the earliest first. It returns the names to let go."""

    def __init__(self, with_news: Callable[[Mapping[str, T]], Iterable[str]], shortest_pause: float = 0.1) -> None:
        self._with_news, self._shortest_pause, self._lock = with_news, shortest_pause, threading.Lock()
        self._held: dict[str, _Held[T]] = {}
        self._hang_ups: selectors.BaseSelector | None = None  # while the watcher runs

    def hold(self, request: HttpRequest, name: str, interest: T, seconds: float, opening: bytes = b"") -> None:
        """Call it last, with the body read. An earlier wait of that name ends. With an `opening`, it is a stream.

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
            held = _Held(_take_over(client), interest, time.monotonic() + seconds, b"" if opening else _ASK_AGAIN)
            self._held[name] = held
            self._hang_ups.register(held.client, selectors.EVENT_READ, name)
            if opening:
                self._send(name, _STREAM + opening)

    def send(self, names: Iterable[str], event: bytes) -> None:
        """To these streams. One whose client has gone, or does not keep up, ends."""
        with self._lock:
            for name in names:
                self._send(name, event)

    def _send(self, name: str, data: bytes) -> None:
        with suppress(OSError):
            if (held := self._held.get(name)) and held.client.send(data) == len(data):
                return
        self._let_go(name)

    def _let_go(self, name: str) -> None:
        if self._hang_ups and (held := self._held.pop(name, None)):
            self._hang_ups.unregister(held.client)
            with held.client, suppress(OSError):  # The client has gone.
                held.client.send(held.ending)

    def _watch(self, hang_ups: selectors.BaseSelector) -> None:
        pause = self._shortest_pause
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
        took = time.monotonic() - started
        return max(self._shortest_pause, took, min(_PAUSE_PER_LOOK * took, _LONGEST_PAUSE))
