"""The Docker engine: reaching it, describing its machine, and removing what runs have left on it."""

import platform
import re
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, DockerException, NotFound

from datajoust.core.compute import processor_name
from datajoust.results import Machine
from datajoust.sandbox.keeper import ARCHITECTURES
from datajoust.sandbox.spec import HostFault

# Everything that a run makes carries all three.
RUN, OWNER, EXPIRES = "datajoust.run", "datajoust.owner", "datajoust.expires"
_PATIENCE = 900  # seconds for one call; loading or removing a large image takes minutes
_LISTING_TRIES = 10


class Engine:
    """The one that DOCKER_HOST names, or else this machine's."""

    def __init__(self, timeout: float = _PATIENCE) -> None:
        try:
            self.api = docker.from_env(timeout=timeout).api
            self.info: dict[str, Any] = self.api.info()
            self.architecture: str = self.api.version()["Arch"]
        except (DockerException, OSError) as error:
            reason = re.findall(r"Error\(\d+, '([^']+)'", str(error)) or ["no answer"]
            raise HostFault(f"No Docker engine answers ({reason[0]}). Start Docker, or set DOCKER_HOST.") from None
        if self.info["OSType"] != "linux" or self.architecture not in ARCHITECTURES:
            raise HostFault("The Docker engine must run Linux containers, on amd64 or arm64.")
        if not all(self.info.get(feature) for feature in ("MemoryLimit", "PidsLimit", "CpuCfsQuota")):
            raise HostFault("This Docker engine cannot limit memory, processes and CPUs; `docker info` says why.")

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *_: object) -> None:
        self.api.close()

    def _request(self, method: str, path: str, **options: Any) -> Any:
        response = self.api.request(method, f"{self.api.base_url}/v{self.api.api_version}{path}", **options)
        if not response.ok:
            raise APIError(response.reason, response, response.text)
        return response

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[Any]:
        """An answer's body as a file. The SDK's own streams cannot all be closed early, and can lose their start."""
        with self._request(method, path, headers={"Accept-Encoding": "identity"}, stream=True, **options) as response:
            yield response.raw

    @contextmanager
    def duplex(self, path: str) -> Iterator[tuple[Any, socket.socket]]:
        """A connection that the engine takes over: a file to read from it, and its socket to write to."""
        headers = {"Connection": "Upgrade", "Upgrade": "tcp"}
        with self._request("POST", path, json={}, headers=headers, stream=True) as response:
            # The file that the headers were read from may already hold what came after them.
            yield response.raw._fp.fp, response.raw.connection.sock

    def path_status(self, container: str, path: str) -> str:
        """Its size and the time of its last change, encoded."""
        response = self._request("HEAD", f"/containers/{container}/archive", params={"path": path}, timeout=60)
        return str(response.headers["X-Docker-Container-Path-Stat"])

    @property
    def is_here(self) -> bool:
        """Whether it runs on this kernel. Docker Desktop has a socket here too, and runs in a virtual machine."""
        return bool(self.api.base_url == "http+docker://localhost" and self.info["KernelVersion"] == platform.release())

    def machine(self, runtime: str) -> Machine:
        is_here = self.api.base_url == "http+docker://localhost"
        cards = sorted(Path("/proc/driver/nvidia/gpus").glob("*/information")) if is_here else []
        return Machine(
            processor=processor_name() if is_here else self.info["Architecture"],
            cores=self.info["NCPU"],
            memory_mb=self.info["MemTotal"] // 2**20,
            accelerators=[_field(card, "Model") for card in cards],
            engine=f"Docker {self.info['ServerVersion']}, {runtime or self.info['DefaultRuntime']}",
        )

    def unpacked_size(self, image: str) -> int:
        """With the containerd image store, an image's own `Size` is that of its compressed layers."""
        found = self._request("GET", f"/images/{image}/json", params={"manifests": 1}, timeout=60).json()
        platforms = [one["ImageData"] for one in found.get("Manifests") or [] if one["Kind"] == "image"]
        return int(max([found["Size"], *(one["Size"]["Unpacked"] for one in platforms)]))

    def images(self, label: str) -> list[dict[str, Any]]:
        """With the containerd image store, listing fails if another run removes an image meanwhile."""
        for _ in range(_LISTING_TRIES - 1):
            with suppress(NotFound):
                return list(self.api.images(all=True, filters={"label": label}))
            time.sleep(0.05)
        return list(self.api.images(all=True, filters={"label": label}))

    def remove(self, label: str, is_due: Callable[[Mapping[str, str]], bool] = lambda _: True) -> None:
        """What runs have made with this label, in an order that works. `is_due` is given all the labels of each."""
        api, filters = self.api, {"label": label}
        for found, key, remove in (
            (api.containers(all=True, filters=filters), "Id", partial(api.remove_container, v=True)),
            (api.volumes(filters)["Volumes"] or [], "Name", api.remove_volume),
            (self.images(label), "Id", api.remove_image),
        ):
            for one in (one for one in found if is_due(one["Labels"])):
                with suppress(APIError):  # Someone else is removing it, or the next sweep will.
                    remove(one[key], force=True)

    def remove_abandoned(self, is_abandoned: Callable[[Mapping[str, str]], bool] = lambda _: False) -> None:
        """Also whatever is long past the time that its run was allowed, whoever made it."""
        self.remove(RUN, lambda labels: int(labels[EXPIRES]) < time.time() or is_abandoned(labels))


def engine_answers() -> bool:
    with suppress(HostFault), Engine(timeout=10):
        return True
    return False


def _field(path: Path, name: str) -> str:
    found = path.exists() and re.search(rf"^{name}\s*:\s*(.+)", path.read_text(), re.MULTILINE)
    return found[1].strip() if found else ""
