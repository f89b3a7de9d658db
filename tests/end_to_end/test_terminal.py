"""What the commands show and ask when they are on a terminal."""

from contextlib import contextmanager

import numpy as np
import pexpect
import pytest

from tests.support import editing, id_list
from tests.support.deployments import DATAJOUST, embedded_only

pytestmark = pytest.mark.slow


@pytest.fixture
def terminal(deployment, tmp_path):
    @contextmanager
    def run(*arguments, status=0):
        environment = deployment.environment | {"XDG_CONFIG_HOME": str(tmp_path), "TERM": "xterm"}
        arguments = [*DATAJOUST[1:], *map(str, arguments)]
        with pexpect.spawn(DATAJOUST[0], arguments, env=environment, encoding="utf-8", timeout=90) as session:
            yield session
            session.expect(pexpect.EOF)
            assert session.wait() == status

    return run


@embedded_only
@pytest.mark.parametrize("serve_options", [["--no-worker"]])
def test_prompts_bars_and_the_place_in_the_queue(site, deployment, terminal, folder, tmp_path):
    for split, count in {"pool": 90, "dev": 30, "public": 80, "private": 70}.items():
        np.save(folder / f"data/first/{split}.npy", np.random.default_rng(count).random((count, 500)))
    deployment.manage("publish", folder, "--organizer", "olga")
    with terminal("login", site.url) as session:
        session.expect("Token")
        session.waitnoecho()
        session.sendline(site.tokens["olga"])
        session.expect("Signed in")
        assert site.tokens["olga"] not in session.before

    for count in (8, 9):
        (tmp_path / f"{count}.csv").write_bytes(id_list(range(count)))
    with terminal("submit", "pets", tmp_path / "8.csv") as session:
        session.expect("is queued")
    with terminal("submit", "pets", tmp_path / "9.csv", "--wait") as session:
        session.expect("is number 2 in the queue")
        deployment.start("worker")
        session.expect("Score on the public split")

    with terminal("download", "pets", "--output", tmp_path / "kit") as session:
        session.expect(r"━.*\d/[\d.]+ [kM]B")
    with editing(folder) as document:
        document["title"] = "Animals"
    np.save(folder / "data/first/dev.npy", np.random.default_rng(1).random((30, 500)))
    for answer, status in {"n": 1, "y": 0}.items():
        with terminal("publish", folder, status=status) as session:
            session.expect("title: pets -> Animals.*Go ahead")
            session.sendline(answer)
            session.expect("Aborted" if status else r"dev\.npy.*━.*Published at")
