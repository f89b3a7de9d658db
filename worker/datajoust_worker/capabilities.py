"""What this machine has to offer a job. This imports neither Django nor Celery."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import psutil

from datajoust import Refused
from datajoust.core.compute import core_count, processor_name
from datajoust.core.errors import quoted
from datajoust.sandbox.engine import Engine
from datajoust.sandbox.spec import MB, HostFault
from datajoust.scoring.matching import Capabilities, Gpu, package_names

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def this_machine(*, with_engine: bool = True) -> Capabilities:
    """The engine is asked each time, since it may come and go."""
    lasting = _lasting(tuple(sys.path))
    if with_engine:
        with suppress(HostFault), Engine(timeout=10) as engine:
            found = {
                "engine": f"Docker {engine.info['ServerVersion']}",
                "architecture": engine.architecture,
                "engine_memory_mb": engine.info["MemTotal"] // MB,
            }
            return lasting.model_copy(update=found)
    return lasting


@cache
def _lasting(search_path: tuple[str, ...]) -> Capabilities:
    installed = {
        name: one for one in distributions(path=list(search_path)) for name in one.metadata.get_all("Name", [])
    }
    extending = (
        name for name, one in installed.items() if any(g.startswith("datajoust.") for g in one.entry_points.groups)
    )
    return Capabilities(
        processor=processor_name(),
        cores=core_count(),
        memory_mb=min([psutil.virtual_memory().total, *_memory_limits()]) // MB,
        gpus=_gpus(),
        packages=package_names(installed),
        plugins=package_names(name for name in extending if name != "datajoust"),
    )


def _memory_limits() -> Iterator[int]:
    """Those that a container or a batch scheduler sets, on this process's control group or on one above it."""
    with suppress(OSError):
        for controllers, group in re.findall(r"(?m)^\d+:(|memory):/(.*)$", _OWN_GROUPS.read_text()):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):  # It is out of sight, or says "max".
                    yield int((_GROUPS / controllers / folder / name).read_text())


def _gpus() -> tuple[Gpu, ...]:
    """Those in DATAJOUST_GPUS, or else in CUDA_VISIBLE_DEVICES, or else all."""
    cards, stated = _cards(), os.environ.get("DATAJOUST_GPUS", "").strip()
    if not stated and "CUDA_VISIBLE_DEVICES" not in os.environ:
        return tuple(cards.values())
    gpus = []
    for word in re.findall(r"[^\s,]+", stated or os.environ["CUDA_VISIBLE_DEVICES"]):
        if named := [gpu for index, gpu in cards.items() if word in (index, gpu.id)]:
            gpus += named
        elif word.startswith(("GPU-", "MIG-")):  # Only the engine need see it.
            gpus.append(Gpu(id=word))
        elif stated and word.lower() != "none":
            raise Refused(f"DATAJOUST_GPUS has {quoted(word)}, which is no GPU here. Give UUIDs, from `nvidia-smi -L`.")
    return tuple(gpus)


def _cards() -> dict[str, Gpu]:
    """By their index."""
    command = ["nvidia-smi", "--query-gpu=index,uuid,name", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return {}
    return {index: Gpu(id=uuid, name=name) for index, uuid, name in re.findall(r"(?m)^(\d+), (\S+), (.*)$", listing)}
