"""Where an own worker sends its token."""

import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from datajoust import Refused
from datajoust.client import transfers
from datajoust_worker.own.site import connect


@pytest.fixture
def serve():
    """Starts a server on loopback, which notes the token of each request and answers as it is told."""

    def start(status, **headers):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                tokens.append(self.headers["Authorization"])
                self.send_response(status)
                for name, value in (headers | {"Content-Length": 0}).items():
                    self.send_header(name, value)
                self.end_headers()

        tokens, server = [], servers.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}", tokens

    with ExitStack() as servers:
        yield start


@pytest.fixture
def worker(cli, monkeypatch, tmp_path):
    def run(*arguments, token="djw_secret"):
        monkeypatch.setenv("DATAJOUST_HOME", str(tmp_path))
        monkeypatch.setenv("DATAJOUST_WORKER_TOKEN", token)
        return cli("worker", *arguments)

    return run


def test_plain_http_is_for_loopback_alone():
    """`connect` sends nothing."""
    for host in ("joust.example", "127.0.0.1.example", "localhost.example", "localhost@joust.example", "192.0.2.1"):
        with pytest.raises(Refused, match="is not encrypted"):
            connect(f"HTTP://{host}", "token")
    for url in ("http://localhost:1", "http://127.0.0.2", "http://[::1]:1", "https://joust.example"):
        connect(url, "token").http.close()


def test_the_token_follows_no_redirect_and_passes_no_proxy_in_the_clear(serve, worker, monkeypatch, tmp_path):
    elsewhere, leaked = serve(200)
    site, received = serve(302, Location=f"{elsewhere}/api/v1/worker")
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, elsewhere)
    monkeypatch.setenv("no_proxy", "")
    assert f"it points to {elsewhere}" in worker("--url", site).err
    assert (received, leaked) == (["Bearer djw_secret"], [])
    with (connection := connect(site, "djw_secret")).http:
        transfers.download_rest(connection, "/file", {}, tmp_path / "file", "0" * 64, 1, lambda *_: None)
    assert leaked == [None]


def test_a_wrong_start_says_what_to_do(serve, worker):
    site, _ = serve(404)
    assert "Set DATAJOUST_WORKER_TOKEN" in worker("--url", site, token="").err
    assert "with --url" in worker().err
    assert 'not "generation"' in worker("--url", site, "--queues", "generation").err
    assert "does not answer as a Datajoust site" in worker("--url", site).err
    site, _ = serve(200, **{"Content-Type": "application/json"})
    assert "Install the site's version" in worker("--url", site).err
