"""A server on loopback that stands before the real registry, and asks for a token or a password."""

import base64
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx


@contextmanager
def gated(registry, scheme, login=None, token_answer=(200, b'{"token": "pass"}')):
    """Gives its host. Without a login, anyone gets a token."""
    password = login and "Basic " + base64.b64encode(f"{login.username}:{login.password}".encode()).decode()

    class Gate(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, shown = 401, b"", self.headers["Authorization"]
            if self.path == "/token?service=gate&scope=repository%3Agated%3Apull":
                status, body = token_answer if shown == password else (401, b"")
            elif shown == ("Bearer pass" if scheme == "Bearer" else password):
                answer = httpx.get(f"http://{registry}{self.path}", headers={"Accept": self.headers["Accept"]})
                status, body = answer.status_code, answer.content
            self.send_response(status)
            terms = f'realm="http://{gate}/token",service="gate",scope="repository:gated:pull"'
            self.send_header("WWW-Authenticate", f"{scheme} {terms}")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Gate) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield (gate := f"127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()
