"""Trainings on real Celery workers."""

import re
from pathlib import Path

import psutil
import pytest

from tests.support import editing, id_list, install_plugin, selection_folder, stepwise
from tests.support.deployments import mainly, wait_for

BASELINES = 4


@pytest.fixture
def gate(deployment):
    """While it exists, a training stays at step 50."""
    source = Path(stepwise.__file__).read_text()
    entry_point = "[datajoust.models]\nstepwise = plugin:Stepwise\n"
    deployment.add_to_path(install_plugin(deployment.folder / "plugins", source, entry_point))
    (path := deployment.folder / "gate").touch()
    deployment.environment |= {"STEPWISE_GATE": str(path), "DATAJOUST_LEASE_SECONDS": "4", "DATAJOUST_GPUS": "none"}
    return path


def steps_taken(gate):
    """The process, the step and the GPUs that it saw."""
    log = gate.with_suffix(".steps")
    return [(int(pid), int(step), gpus) for pid, step, gpus in map(str.split, log.read_text().splitlines())]


def publish(deployment, name, **parameters):
    with editing(folder := selection_folder(deployment.folder / name)) as document:
        if parameters:
            document["tracks"][0]["model"] = {"name": "stepwise", "parameters": parameters}
    deployment.manage("publish", folder)


def is_at_the_gate(visitor, path):
    return "Step 50 of 100" in visitor.get(path).text


@mainly("embedded", "production")
def test_a_training_holds_up_no_short_job_and_resumes_after_its_worker_is_killed(deployment, gate):
    site = deployment.start("serve", "--port", "0", DATAJOUST_WORKER_PROCESSES="1")
    publish(deployment, "long", steps=100)
    publish(deployment, "short")
    gate.unlink()
    ada, bob = (deployment.visitor(site).sign_up(name) for name in ("ada", "bob"))
    undisturbed = bob.score(bob.upload("long", id_list(range(12))))
    wait_for(lambda: sum(step == 100 for _, step, _ in steps_taken(gate)) == 1 + BASELINES)

    gate.touch()
    path = ada.upload("long", id_list(range(12)))
    wait_for(lambda: is_at_the_gate(ada, path))
    assert ada.score(ada.upload("short", id_list(range(12))))
    assert ada.state(path) == "running"

    before = steps_taken(gate)
    process = psutil.Process(before[-1][0])
    assert Path(f"/proc/{process.pid}/oom_score_adj").read_text() == "1000\n"
    process.kill()
    gate.unlink()
    assert ada.score(path) == undisturbed
    assert [step for _, step, _ in steps_taken(gate)[len(before) :]] == list(range(41, 101))
    wait_for(lambda: not [one for one in deployment.folder.glob("home/files/checkpoints/**/*") if one.is_file()])


@pytest.mark.slow
def test_a_job_waits_for_a_worker_with_a_gpu_and_has_that_gpu_to_itself(deployment, gate):
    """The GPUs are only names: the model computes without one."""
    site = deployment.start("serve", "--port", "0")
    publish(deployment, "long", device="gpu")
    ada = deployment.visitor(site).sign_up("ada")
    paths = [ada.upload("long", id_list(range(count))) for count in (12, 13)]
    assert "No worker with 1 GPU is running" in ada.get(paths[0]).text

    two_gpus = {"DATAJOUST_GPUS": "GPU-a,GPU-b", "DATAJOUST_LONG_PROCESSES": "3"}
    deployment.start("worker", "--queues", "scoring.long", **two_gpus)
    wait_for(lambda: gate.with_suffix(".steps").exists() and sum(step == 50 for _, step, _ in steps_taken(gate)) == 2)
    assert sorted(gpus for _, step, gpus in steps_taken(gate) if step == 50) == ["GPU-a", "GPU-b"]
    assert "No worker" not in ada.get(paths[1]).text

    # A cancelled job gives up its process, and its GPU goes to the next.
    [path] = [one for one in paths if ada.state(one) == "running"][:1]
    ada.post(f"{path}cancel/", data={"csrfmiddlewaretoken": ada.cookies["csrftoken"]})
    wait_for(lambda: sum(step == 50 for _, step, _ in steps_taken(gate)) == 3)
    at_gate = [(pid, gpus) for pid, step, gpus in steps_taken(gate) if step == 50]
    assert len({pid for pid, _ in at_gate}) == 3
    assert sorted(gpus for pid, gpus in at_gate if psutil.pid_exists(pid)) == ["GPU-a", "GPU-b"]
    gate.unlink()
    assert re.fullmatch(r"[\d.]+", ada.score(next(one for one in paths if one != path)))
