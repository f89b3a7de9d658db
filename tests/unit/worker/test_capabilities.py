"""What a worker says that its machine has."""

import pytest

from datajoust import Refused
from datajoust.scoring.matching import Capabilities, JobNeeds, lacks
from datajoust_worker import capabilities
from tests.support import install_plugin


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """With a stand-in for NVIDIA's tool, which lists two cards."""
    (tool := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '0, GPU-a, Card A'\necho '1, GPU-b, Card, B'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return monkeypatch


@pytest.mark.parametrize(
    ("variables", "ids"),
    [
        ({}, ["GPU-a", "GPU-b"]),
        ({"CUDA_VISIBLE_DEVICES": "1"}, ["GPU-b"]),
        ({"CUDA_VISIBLE_DEVICES": ""}, []),
        ({"CUDA_VISIBLE_DEVICES": "-1"}, []),
        ({"CUDA_VISIBLE_DEVICES": "1", "DATAJOUST_GPUS": "0, GPU-a,GPU-c"}, ["GPU-a", "GPU-a", "GPU-c"]),
        ({"DATAJOUST_GPUS": "None"}, []),
    ],
)
def test_gpus_are_named_by_their_uuids(machine, variables, ids):
    for name, value in variables.items():
        machine.setenv(name, value)
    assert [gpu.id for gpu in capabilities._gpus()] == ids


def test_a_gpu_that_is_not_there_is_refused(machine):
    machine.setenv("DATAJOUST_GPUS", "0,2")
    with pytest.raises(Refused, match='"2", which is no GPU here'):
        capabilities._gpus()


def test_packages_plug_ins_and_a_limit_on_memory_are_found(machine, tmp_path):
    machine.syspath_prepend(install_plugin(tmp_path / "plugins", "", "[datajoust.models]\nnew = plugin:New\n"))
    (tmp_path / "cgroup").write_text("0::/batch/job\n")
    for group, limit in {"batch": 300 * 2**20, "batch/job": "max"}.items():
        (tmp_path / group).mkdir()
        (tmp_path / group / "memory.max").write_text(f"{limit}\n")
    machine.setattr(capabilities, "_GROUPS", tmp_path)
    machine.setattr(capabilities, "_OWN_GROUPS", tmp_path / "cgroup")
    has = Capabilities.model_validate_json(capabilities.this_machine().model_dump_json())
    assert (has.plugins, has.memory_mb, has.gpus[1].name) == (("plugin",), 300, "Card, B")
    assert lacks(JobNeeds(memory_mb=300, gpus=2, packages=("plugin", "scikit-learn")), has) == []
    too_much = JobNeeds(gpus=3, engine=True, packages=("absent", "plugin"))
    assert lacks(too_much, has) == ["a Docker engine", "3 GPUs", "the package absent"]
