"""A real mail server and a receiver of webhooks, on loopback."""

import email
import email.policy
import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller
from standardwebhooks import Webhook


def held_port():
    """A socket that refuses connections, and keeps its port from other programs."""
    (held := socket.socket()).bind(("127.0.0.1", 0))
    return held


class MailServer:
    """It is down until it is started. Then it gives `refusals`, by command, or else takes the letter."""

    def __init__(self):
        self.held, self.inbox, self.refusals, self.controller = held_port(), [], {}, None
        self.port = self.held.getsockname()[1]

    def start(self):
        self.held.close()
        self.controller = Controller(self, hostname="127.0.0.1", port=self.port, server_hostname="localhost")
        self.controller.start()

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.refusals.get("RCPT", "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if "DATA" not in self.refusals:
            self.inbox.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.refusals.get("DATA", "250 OK")


@pytest.fixture
def mail_server():
    yield (server := MailServer())
    server.held.close()
    if server.controller:
        server.controller.stop()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append((self.path, dict(self.headers), body))
        with suppress(OSError):
            if self.path == "/trickle":
                self.wfile.write(b"HTTP/1.1 200 ")
                while not self.server.released.is_set():
                    self.wfile.write(b" ")
                    time.sleep(0.02)
                self.wfile.write(b"OK\r\n\r\n")
                return
            self.send_response(self.server.status)
            self.send_header("Location", f"{self.server.url}/elsewhere")
            self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """At /trickle, its answer does not end until it is `released`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.calls, self.status = f"http://127.0.0.1:{self.server_port}", [], 204
        self.released = threading.Event()

    def verified(self, secret):
        """Every payload so far, checked as the docs tell a receiver to."""
        return [Webhook(secret).verify(body, headers) for _, headers, body in self.calls]

    def events(self, kind):
        return [one["data"] for one in (json.loads(body) for *_, body in self.calls) if one["type"] == kind]


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()
