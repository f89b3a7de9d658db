import os
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from tests.support import editing, id_list, install_plugin, selection_folder
from tests.support.deployments import DATAJOUST, embedded_only, is_alive, mainly, offline_score, wait_for


@pytest.mark.slow
@embedded_only
@pytest.mark.parametrize("is_first_start", [True])
def test_ctrl_c_stops_everything_and_a_restart_keeps_everything(deployment):
    site = deployment.start("demo", "--port", "0")
    wait_for(lambda: "All the demo challenges are there" in site.output, seconds=180)
    password = re.search(r"Password: (\S+)", site.output)[1]
    user = deployment.visitor(site)
    user.send_form("/accounts/login/", {"login": "demo", "password": password})
    path = user.upload("digit-detectors", user.sample("/challenges/digit-detectors/rounds/round-1/detectors/"))
    score, board = user.score(path), user.get("/challenges/digit-detectors/leaderboard/").text
    has_prompting = user.get("/challenges/never-name-a-colour/").is_success
    assert has_prompting == bool(find_spec("transformers")) == ("make install-models" not in site.output)
    family = site.family()
    assert len(family) >= 4
    assert site.press_ctrl_c() == 0
    assert not any(map(is_alive, family))
    assert "Traceback" not in site.output

    again = deployment.start("demo", "--port", site.url.rpartition(":")[2])
    assert f"Password: {password}" in again.output
    assert user.score(path) == score
    assert user.get("/challenges/digit-detectors/leaderboard/").text.count("<tr") == board.count("<tr")


HELD_MODEL = """
import os, time
from datajoust.models.standard import LogisticRegression

class Held(LogisticRegression):
    def fit(self, vectors, labels, seeds):
        while len(labels) == 29 and os.path.exists(os.environ["HOLD"]):
            time.sleep(0.05)
        return super().fit(vectors, labels, seeds)
"""


@mainly("embedded", "production")
def test_a_submission_survives_its_worker_being_killed(deployment, tmp_path):
    plugins = install_plugin(tmp_path / "plugins", HELD_MODEL, "[datajoust.models]\nheld = plugin:Held\n")
    (hold := tmp_path / "hold").touch()
    deployment.add_to_path(plugins)
    deployment.environment |= {"HOLD": str(hold), "DATAJOUST_LEASE_SECONDS": "6"}
    site = deployment.start("serve", "--port", "0")
    entry = "".join(f"p{row},{['cat', 'dog'][row % 2]}\n" for row in range(29)).encode()
    expected = offline_score(folder := selection_folder(tmp_path / "held", labels="supplied"), entry)
    with editing(folder) as document:
        document["tracks"][0]["model"] = "held"
    deployment.manage("publish", folder)
    ada = deployment.visitor(site).sign_up("ada")
    path = ada.upload("held", entry)
    wait_for(lambda: ada.state(path) == "running")
    for process in [process for process in site.family() if "celery" in " ".join(process.cmdline())]:
        process.kill()
    hold.unlink()
    assert ada.score(path) == expected
    script = f"e = Evaluation.objects.get(submission={path.split('/')[2]}); print(e.attempts, e.scores.count())"
    assert deployment.manage("shell", "-v0", "-c", script).split() == ["2", "3"]


@pytest.mark.slow
@mainly("production", "embedded")
def test_a_worker_elsewhere_scores_an_upload_whose_message_was_lost(deployment, folder, tmp_path):
    deployment.environment["DATAJOUST_LEASE_SECONDS"] = "3"
    site = deployment.start("serve", "--port", "0", "--no-worker")
    deployment.manage("publish", folder)
    ada = deployment.visitor(site).sign_up("ada")
    path = ada.upload("pets", id_list(range(9)))
    script = "from datajoust_worker.app import app; print(app.connection().default_channel.queue_purge('scoring'))"
    assert int(deployment.manage("shell", "-v0", "-c", script)) >= 1
    in_s3 = "DATAJOUST_S3_BUCKET" in deployment.environment
    deployment.start("worker", **({"DATAJOUST_HOME": str(tmp_path / "elsewhere")} if in_s3 else {}))
    assert ada.score(path) == offline_score(folder, id_list(range(9)))
    assert (tmp_path / "home/files").exists() == (tmp_path / "home/datajoust.sqlite3").exists() != in_s3


@embedded_only
def test_a_port_in_use_is_a_plain_refusal(deployment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*DATAJOUST, "serve", "--port", str(taken.getsockname()[1])]
        run = subprocess.run(command, env=deployment.environment, capture_output=True, text=True, timeout=60)
    assert run.returncode == 1
    assert run.stderr.endswith("Address already in use. Choose another with --port.\n")


@pytest.mark.slow
@embedded_only
@pytest.mark.skipif(not shutil.which("taskset"), reason="taskset is not installed")
def test_the_site_and_its_workers_keep_to_the_cores_they_are_given(deployment, folder):
    core = min(os.sched_getaffinity(0))
    site = deployment.start("serve", "--port", "0", program=["taskset", "-c", str(core), *DATAJOUST])
    deployment.manage("publish", folder)
    ada = deployment.visitor(site).sign_up("ada")
    assert ada.score(ada.upload("pets", id_list(range(9)))) == offline_score(folder, id_list(range(9)))
    assert {tuple(one.cpu_affinity()) for one in site.family()} == {(core,)}


@pytest.mark.thorough
@embedded_only
@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="there is no core to reserve")
def test_the_site_leaves_the_cores_of_a_timed_run_and_comes_back(deployment):
    site, cores = deployment.start("serve", "--port", "0"), os.sched_getaffinity(0)
    start = "from datajoust_challenges.jobs import cores as r; from datajoust_worker.cores import machine_id;"

    def used():
        servers = [one for one in site.family() if "-P" in one.cmdline()]
        return {frozenset(os.sched_getaffinity(thread.id)) for one in servers for thread in one.threads()}

    deployment.manage("shell", "-c", f"{start} r.LASTING_SECONDS = 600; r.reserve(machine_id(), [{max(cores)}])")
    wait_for(lambda: used() == {frozenset(cores - {max(cores)})})
    deployment.manage("shell", "-c", f"{start} r.cache.clear()")
    wait_for(lambda: used() == {frozenset(cores)})


@pytest.mark.thorough
@embedded_only
def test_killing_the_command_leaves_nothing_running(deployment):
    site = deployment.start("serve", "--port", "0", DATAJOUST_NICENESS="1")
    family = wait_for(lambda: len(site.family()) >= 5 and site.family())
    niceness = {("celery" in one.cmdline(), one.nice()) for one in family if "-P" in one.cmdline()}
    assert niceness == {(False, os.nice(0)), (True, min(os.nice(0) + 1, 19))}
    site.process.kill()
    wait_for(lambda: not any(map(is_alive, family)))


@embedded_only
@pytest.mark.parametrize("is_first_start", [True])
def test_a_server_that_may_not_migrate_refuses_a_database_that_is_behind(deployment):
    command = deployment.launch("serve", "--port", "0", "--no-migrate")
    assert (command.process.wait(60), "Run `datajoust migrate` first" in command.output) == (1, True)


@embedded_only
@pytest.mark.parametrize("name", ["DATABASE_URL", "LEASE_SECONDS", "SITE_URL", "LOG_LEVEL", "EMAIL_URL"])
def test_a_wrong_setting_is_refused_by_name(deployment, name):
    environment = deployment.environment | {f"DATAJOUST_{name}": "foo"}
    run = subprocess.run([*DATAJOUST, "worker"], env=environment, capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stderr.split(" must be ")[0]) == (1, f"DATAJOUST_{name}")


@embedded_only
def test_clients_that_do_not_hang_up_hold_up_nobody(deployment):
    site = deployment.start("serve", "--port", "0", "--no-worker", DATAJOUST_WEB_PROCESSES="1")
    address = ("127.0.0.1", int(site.url.rpartition(":")[2]))
    with ExitStack() as stack:
        for _ in range(100):  # If the server waited for each, this would take 200 s.
            client = stack.enter_context(socket.create_connection(address, timeout=20))
            client.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
        with client.makefile("rb") as answer:
            assert answer.read().startswith(b"HTTP/1.1 200")


# It holds a web process at one moment of its start.
HESITATION = """
import os, sys, time
from concurrent.futures import ThreadPoolExecutor

def hesitate(*_):
    if "gunicorn" in sys.orig_argv:
        print("Hesitating", flush=True)
        time.sleep(1)
"""
MOMENTS = {
    "just forked": "os.register_at_fork(after_in_child=hesitate)",
    "handing a request to a thread": "add = ThreadPoolExecutor._adjust_thread_count\n"
    "ThreadPoolExecutor._adjust_thread_count = lambda pool: hesitate() or add(pool)",
}


@pytest.mark.thorough
@embedded_only
@pytest.mark.parametrize("moment", MOMENTS)
def test_a_web_process_heeds_ctrl_c_at_any_moment(deployment, tmp_path, moment):
    (path := tmp_path / "path").mkdir()
    (path / "sitecustomize.py").write_text(HESITATION + MOMENTS[moment])
    deployment.add_to_path(path)
    site = deployment.launch("serve", "--port", "0", "--no-worker")
    wait_for(lambda: "Hesitating" in site.output)
    assert site.press_ctrl_c() == 0
    assert not re.search("ERROR|WARNING|Traceback", site.output)
