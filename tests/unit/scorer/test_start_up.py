"""A command starts quickly because of what it does not import."""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.support import id_list, selection_folder

SERVER = {"django", "celery", "boto3", "docker", "torch"}
SCORER = {"numpy", "scipy", "sklearn", "pyarrow", "pandas", "numba", "PIL", "yaml", "datajoust.folder"}
_RUN = """
import atexit, sys
atexit.register(lambda: print(*(name for name, module in sys.modules.items() if module)))
from datajoust.cli import main
main()
"""


def imported_by(*arguments, **variables):
    command = [sys.executable, "-c", _RUN, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    return set(done.stdout.splitlines()[-1].split()), done.stderr


class _EmptySite(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(200, {"items": [], "count": 0})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self._answer(409, {"code": "closed", "message": "The round is closed."})

    def _answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def login():
    with HTTPServer(("127.0.0.1", 0), _EmptySite) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield {"DATAJOUST_URL": f"http://127.0.0.1:{server.server_port}", "DATAJOUST_TOKEN": "t", "no_proxy": "*"}
        server.shutdown()


def test_help_loads_neither_the_scorer_nor_the_client():
    loaded, errors = imported_by("--help")
    assert not errors
    assert not loaded & {*SERVER, *SCORER, "pydantic", "httpx", "rich"}


def test_leaderboard_and_submit_load_only_the_participants_client(login, tmp_path):
    (tmp_path / "a.csv").write_bytes(id_list(range(9)))
    unused = {*SERVER, *SCORER, "datajoust.client.organizing", "rich", "pygments"}
    for arguments, said in {
        ("leaderboard", "c", "--json"): "",
        ("submit", "c", tmp_path): "The round is closed.",
    }.items():
        loaded, errors = imported_by(*arguments, **login)
        assert errors.strip() == said
        assert not loaded & unused


def test_evaluate_loads_only_what_its_model_needs(tmp_path):
    (tmp_path / "a.csv").write_bytes(id_list(range(9)))
    loaded, errors = imported_by("evaluate", selection_folder(tmp_path / "c"), tmp_path / "a.csv")
    assert not errors
    assert not loaded & {*SERVER, "sklearn", "scipy.optimize", "scipy.special", "pandas", "numba", "PIL", "httpx"}
