import socket
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from datajoust_challenges.base.waiting import WaitingRoom
from tests.support import PATIENCE
from tests.support.deployments import wait_for


@pytest.fixture
def arrive():
    """Holds a request as a view does, and gives the client's end of its connection."""

    def hold(room, name, seconds=PATIENCE, opening=b""):
        client, server = map(sockets.enter_context, socket.socketpair())
        room.hold(SimpleNamespace(META={"gunicorn.socket": server}), name, name, seconds, opening)
        with pytest.raises(BrokenPipeError):
            server.sendall(b"The view's own answer")
        client.settimeout(PATIENCE)
        return client

    with ExitStack() as sockets:
        yield hold


def is_told_to_ask_again(client):
    return client.recv(1000).startswith(b"HTTP/1.1 204 ") and client.recv(1) == b""


def watchers():
    return sum(thread.name == "waiting room" for thread in threading.enumerate())


def test_one_thread_watches_for_all_until_their_news_or_time_comes_or_they_leave(arrive):
    news, seen = set(), []
    room = WaitingRoom(lambda interests: seen.append(set(interests)) or news & interests.keys())
    clients = {name: arrive(room, name) for name in map(str, range(200))}
    assert (watchers(), is_told_to_ask_again(arrive(room, "hasty", 0))) == (1, True)
    news.add("7")
    assert is_told_to_ask_again(clients.pop("7"))
    earlier, clients["8"] = clients["8"], arrive(room, "8")
    assert is_told_to_ask_again(earlier)
    wait_for(lambda: seen[-1] == clients.keys())
    for client in clients.values():
        client.close()
    wait_for(lambda: watchers() == 0)


def test_the_watcher_outlasts_a_look_that_fails(arrive):
    looks = iter([lambda: 1 / 0, lambda: ["ada"]])
    assert is_told_to_ask_again(arrive(WaitingRoom(lambda _: next(looks)()), "ada"))
    wait_for(lambda: watchers() == 0)


def test_a_stream_gets_each_event_until_it_falls_behind(arrive):
    room = WaitingRoom(lambda _: [])
    client = arrive(room, "ada", opening=b"first")
    room.send(["ada", "nobody"], b" second")
    room.send(["ada"], bytes(2**24))
    head, _, body = b"".join(iter(lambda: client.recv(2**20), b"")).partition(b"\r\n\r\n")
    assert (b"private, no-store" in head, body.rstrip(b"\0")) == (True, b"first second")
    wait_for(lambda: watchers() == 0)
