"""A site behind PgBouncer, which hands each transaction to any of its connections."""

import os
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.support import PATIENCE, id_list, require_program, selection_folder
from tests.support.deployments import offline_score, wait_for

pytestmark = [pytest.mark.thorough, pytest.mark.parametrize("deployment", ["production"], indirect=True)]
SETTINGS = """\
[databases]
* = host=127.0.0.1 port={server} user=datajoust
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
"""


def answers(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True
    return False


@pytest.fixture
def pooled(deployment):
    direct = urlsplit(deployment.variables["DATAJOUST_DATABASE_URL"])
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    url = direct.geturl().replace(f":{direct.port}/", f":{port}/")
    deployment.environment |= {"DATAJOUST_DATABASE_URL": url}
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        Path(file.name).write_text(SETTINGS.format(server=direct.port, port=port))
        Path(file.name).chmod(0o644)
        user = ["--user", "nobody"] if os.getuid() == 0 else []  # It refuses to run as root.
        with subprocess.Popen([require_program("pgbouncer"), "--quiet", *user, file.name]) as pooler:
            try:
                wait_for(lambda: answers(url))
                yield url
            finally:
                pooler.kill()


def test_no_lock_or_setting_stays_behind_for_the_next_client(deployment, pooled, tmp_path):
    at_once = [deployment.launch("migrate", DATAJOUST_HOME=str(tmp_path / name)) for name in ("one", "two")]
    assert [command.process.wait(PATIENCE) for command in at_once] == [0, 0]
    site = deployment.start("serve", "--port", "0", DATAJOUST_WORKER_PROCESSES="1", DATAJOUST_WEB_PROCESSES="1")
    deployment.manage("publish", folder := selection_folder(tmp_path / "pets"))
    ada = deployment.visitor(site).sign_up("ada")
    assert ada.score(ada.upload("pets", id_list(range(9)))) == offline_score(folder, id_list(range(9)))
    assert site.press_ctrl_c() == 0
    with psycopg.connect(pooled, autocommit=True, prepare_threshold=None) as client:
        ours = "locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        assert client.execute(f"SELECT count(*) FROM pg_locks WHERE {ours}").fetchone() == (0,)
        assert {client.execute("SHOW idle_in_transaction_session_timeout").fetchone() for _ in range(8)} == {("0",)}
