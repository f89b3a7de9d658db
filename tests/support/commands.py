"""Running commands against the site in this process."""

import json
from functools import partial

import httpx
import pytest
from django.test import Client

from datajoust_challenges.api.models import Token


def _answer(request):
    headers = {name: value for name, value in request.headers.items() if not name.startswith(("content-", "host"))}
    kind = request.headers.get("Content-Type", "")
    response = Client().generic(request.method, request.url.raw_path.decode(), request.read(), kind, headers=headers)
    return httpx.Response(response.status_code, headers=dict(response.headers), content=response.getvalue())


@pytest.fixture
def command(cli, person, monkeypatch):
    """`command(NAME, ...)` runs `datajoust ...` with that person's token."""
    tokens = {}
    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=httpx.MockTransport(_answer)))
    monkeypatch.setenv("DATAJOUST_URL", "http://127.0.0.1")

    def run(name, *arguments):
        if name not in tokens:
            tokens[name] = Token.issue(person(name), "test")
        monkeypatch.setenv("DATAJOUST_TOKEN", tokens[name])
        return cli(*arguments)

    return run


class Verbs:
    """One person's verbs of one group. A call gives what is printed, `json` parses it, and `refusal` is the message."""

    def __init__(self, command, *start):
        self._run = partial(command, *start)

    def __call__(self, *arguments):
        done = self._run(*arguments)
        assert done.code == 0, done.err
        return done.out.strip()

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def refusal(self, *arguments):
        done = self._run(*arguments)
        assert (done.code, done.out) == (1, "")
        return done.err


@pytest.fixture
def organize(command, challenge, olga):
    return Verbs(command, "olga", "organize", challenge.name)


@pytest.fixture
def participate(command, challenge):
    return lambda name: Verbs(command, name, "participate", challenge.name)
