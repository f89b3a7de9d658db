"""One run of an untrusted program.

Files go in and out through volumes, by way of a holder: a container of an empty image that is never started. So no
path of this machine is mounted, the runner may itself be in a container, and the engine never copies through a file
system that the submission made.
"""

import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from threading import Event
from typing import Any

from docker.errors import APIError
from docker.types import DeviceRequest, LogConfig, Mount, Ulimit

from datajoust.results import Usage
from datajoust.sandbox.delays import Meter
from datajoust.sandbox.engine import Engine
from datajoust.sandbox.images.programs import CODE, Program, load_empty_image
from datajoust.sandbox.keeper import keeper
from datajoust.sandbox.locks import METHOD, Turns, cpuset
from datajoust.sandbox.outputs import Log, Output, read_output
from datajoust.sandbox.processes import Inside, Live, Process, in_thread, inside_of
from datajoust.sandbox.spec import GRACE_SECONDS, MB, HostFault, Resources
from datajoust.sandbox.streams import Member, chunks_of, tar_of
from datajoust.sandbox.trials import Trial

# Two users, so that the method can neither signal nor trace the keeper.
METHOD_USER, KEEPER_USER = "65534:65534", "65533:65533"
_TOOLS, _TASK = "/.datajoust", "datajoust.task"
_TICK, _PAGE = 0.25, 2**16
_MOST_SHARES = 2**18  # 256 times what any other program has
_KILLED, _NOTICE_SECONDS = 137, 2


@dataclass
class Run:
    log: Log = field(default_factory=Log)
    output: Output = field(default_factory=Output)
    usage: Usage = field(default_factory=lambda: Usage(wall_seconds=0, cpu_seconds=0, peak_memory_mb=0))
    exit_code: int | None = None  # None where it was stopped, or never started
    start_error: str = ""
    is_out_of_time: bool = False
    is_out_of_memory: bool = False
    is_out_of_processes: bool = False
    has_filled_tmp: bool = False
    is_stopped: bool = False  # by its trial, which had seen enough
    log_start: int = 0  # the size of a log that it shares with earlier runs, which have limits of their own


class Sandbox:
    def __init__(
        self,
        engine: Engine,
        limits: Resources,
        labels: Mapping[str, str],
        runtime: str = "",
        reserve: Callable[[list[int]], None] = lambda _: None,
        gpus: Sequence[str] = (),
    ) -> None:
        """`reserve` is told a timed run's cores, before it starts and often while it lasts. `gpus` are ids."""
        self._engine, self._api, self._labels, self._runtime = engine, engine.api, labels, runtime
        self.limits = limits.model_copy(update={"cpus": min(limits.cpus, engine.info["NCPU"])})
        # One core stays with the runner, the engine and the site, whose work would otherwise be on the method's clock.
        self.timed_limits = limits.model_copy(update={"cpus": min(limits.cpus, max(1, engine.info["NCPU"] - 1))})
        self._on_reserving, self._gpus = reserve, list(gpus[: limits.gpus])
        self._empty_image = load_empty_image(engine, labels)
        self._turns = Turns(engine, self._empty_image)

    def run(
        self,
        program: Program,
        inputs: Iterable[Member],
        watch: Callable[[Log], None],
        trial: Trial | None = None,
        log: Log | None = None,
    ) -> Run:
        """`watch` is called a few times a second, and may raise to stop the run. With a `trial`, the run is timed."""
        run, limits = Run(log, log_start=log.size) if log else Run(), self.timed_limits if trial else self.limits
        unsaid = [b"[Waiting, since a timed run shares the machine with no other]\n"]

        def waiting() -> None:
            run.log.write(unsaid.pop() if unsaid else b"")
            watch(run.log)

        if program.emulated:
            run.log.write(f"[The image is for {program.emulated}, so it is emulated, and slower here]\n".encode())
        with self._volumes(program, inputs) as (holder, mounts, labels):
            cores = self._turns.alone(limits, labels, waiting) if trial else []
            create = partial(self._create, limits, mounts, labels, cores)
            try:
                method = partial(create, program.image, program.emulated)
                container = method() if trial else self._turns.beside_others(method, waiting)
                self._api.start(container)
            except APIError as error:
                self._api.start(create(self._empty_image))  # If this fails too, the fault is not the image's.
                run.start_error = str(error.explanation)
                return run
            bounds = limits.output_mb * MB, limits.output_files
            with inside_of(self._engine, container, *bounds) if trial else nullcontext() as inside:
                self._execute(container, holder, program, run, watch, trial, cores, inside)
            run.output = run.output if trial else self._read_output(holder)
            # The method can end the keeper only by using up the memory.
            if not (state := self._state(container))["Running"] and not state["OOMKilled"]:
                raise HostFault("The container was stopped from outside, before its run was over.")
            if run.exit_code != 0 and not run.is_stopped:
                nearly_all = int(0.95 * limits.tmp_mb * MB)
                run.has_filled_tmp = self._read(holder, "/tmp", nearly_all, 2**31, keep=False).is_too_large
                with suppress(APIError):  # It has ended already.
                    self._api.kill(container)
                self._api.wait(container)  # Older engines say why only then.
                run.is_out_of_memory = self._state(container)["OOMKilled"]
        return run

    @contextmanager
    def _volumes(self, program: Program, inputs: Iterable[Member]) -> Iterator[tuple[str, list[Mount], dict[str, str]]]:
        limits, labels = self.limits, {**self._labels, _TASK: uuid.uuid4().hex}
        # /output has a little more room than is allowed, so that going past the limit can be told from reaching it.
        bounds = {
            "/output": (limits.output_mb * MB + (limits.output_files + 1) * _PAGE, limits.output_files + 2),
            "/tmp": (limits.tmp_mb * MB, max(10_000, 256 * limits.tmp_mb)),
        }
        try:
            volumes = {}
            for path in ("/input", _TOOLS, *([CODE] if program.code else []), *bounds):
                options = _in_memory(*bounds[path]) if path in bounds else {}
                volumes[path] = self._api.create_volume(driver_opts=options, labels=labels)["Name"]
            writable = [Mount(path, name, no_copy=True) for path, name in volumes.items()]
            settings = self._api.create_host_config(mounts=writable, network_mode="none")
            holder = self._api.create_container(self._empty_image, ["never"], labels=labels, host_config=settings)["Id"]
            sleeper = keeper(self._engine.architecture, limits.seconds + GRACE_SECONDS)
            members = [
                Member.of_bytes(f"{_TOOLS[1:]}/keeper", sleeper),
                *(Member.of_bytes(f"{CODE[1:]}/{name}", content) for name, content in program.code.items()),
                *(replace(member, name=f"input/{member.name}") for member in inputs),
            ]
            self._api.put_archive(holder, "/", tar_of(members))
            mounts = [Mount(path, name, no_copy=True, read_only=path not in bounds) for path, name in volumes.items()]
            yield holder, mounts, labels
        finally:
            self._engine.remove(f"{_TASK}={labels[_TASK]}")

    def _create(
        self,
        limits: Resources,
        mounts: list[Mount],
        labels: Mapping[str, str],
        cores: list[int],
        image: str,
        platform: str | None = None,
    ) -> str:
        chosen = {"device_ids": self._gpus} if self._gpus else {"count": limits.gpus}
        settings = self._api.create_host_config(
            mounts=mounts,
            network_mode="none",
            ipc_mode="private",
            shm_size=limits.tmp_mb * MB,
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit=limits.memory_mb * MB,
            memswap_limit=limits.memory_mb * MB,
            nano_cpus=int(limits.cpus * 1e9),
            **self._precedence(cores),
            pids_limit=limits.processes,
            ulimits=[Ulimit(name="core", soft=0, hard=0)],
            device_requests=[DeviceRequest(**chosen, capabilities=[["gpu"]])] if limits.gpus else None,
            log_config=LogConfig(type="none"),
            runtime=self._runtime or None,
            init=True,
        )
        environment = {"HOME": "/tmp", "PYTHONUNBUFFERED": "1", "OMP_NUM_THREADS": str(ceil(limits.cpus))}
        # NVIDIA's runtime would otherwise give an image every GPU that it asks for.
        if self._gpus or not limits.gpus:
            environment["NVIDIA_VISIBLE_DEVICES"] = ",".join(self._gpus) or "void"
        created = self._api.create_container(
            image,
            platform=platform,
            entrypoint=[f"{_TOOLS}/keeper"],
            user=self._keeper_user() if cores else KEEPER_USER,
            environment=environment,
            healthcheck={"test": ["NONE"]},
            labels={**labels, METHOD: str(int(time.time()) + GRACE_SECONDS)},
            host_config=settings,
            use_config_proxy=False,  # A proxy's address can hold a password.
        )
        return str(created["Id"])

    def _reserve(self, cores: list[int]) -> None:
        if cores and self._engine.is_here:
            self._on_reserving(cores)

    def _keeper_user(self) -> str:
        """Only root may look inside the container of another user. The keeper runs nothing of the image's."""
        is_ours = self._engine.is_here and str(os.getuid()) not in ("0", *METHOD_USER.split(":"))
        return f"{os.getuid()}:{os.getgid()}" if is_ours else KEEPER_USER

    def _precedence(self, cores: list[int]) -> dict[str, Any]:
        """A timed run goes first on its cores, unless they are all that the machine has."""
        info = self._engine.info
        if not 0 < len(cores) < info["NCPU"]:
            return {"cpuset_cpus": cpuset(cores) or None}
        # Shares count only among siblings, and under /docker those are other containers. Under systemd they are the
        # machine's services.
        parent = "/" if info.get("CgroupDriver") == "cgroupfs" else None
        return {"cpuset_cpus": cpuset(cores), "cpu_shares": _MOST_SHARES, "cgroup_parent": parent}

    def _execute(
        self,
        container: str,
        holder: str,
        program: Program,
        run: Run,
        watch: Callable[[Log], None],
        trial: Trial | None,
        cores: list[int],
        inside: Inside | None,
    ) -> None:
        limits, peak, folder, asks = self.limits, 0, CODE if program.code else None, bool(trial and trial.asks)
        created = self._api.exec_create(container, program.command, user=METHOD_USER, workdir=folder, stdin=asks)
        self._reserve(cores)
        meter = Meter(self._engine, container, cores)
        process = Process(self._engine, created["Id"], run.log, run.log_start + limits.log_mb * MB, is_asked=asks)
        if inside:  # The engine's work in starting it, which a busy machine draws out, is then off the clock.
            process.started = inside.last_moment_without_method(process.following.done) or process.started
        live = Live(self._engine, holder, process, partial(self._read_output, holder), inside, meter, Event())
        threads = [process.following, *([in_thread(partial(trial.follow, live))] if trial else [])]
        try:
            while process.seconds < limits.seconds:
                if wait(threads, max(0, min(_TICK, limits.seconds - process.seconds)), FIRST_COMPLETED).done:
                    break
                if self._engine.info.get("CgroupVersion") == "2":  # Only the first version tells the engine a peak.
                    peak = max(peak, self._stats(container).get("memory_stats", {}).get("usage", 0))
                watch(run.log)
                self._reserve(cores)
            wall, has_ended = process.seconds, process.following.done()
            run.is_out_of_time = wall >= limits.seconds
            run.is_stopped = not has_ended and not run.is_out_of_time
            run.exit_code = process.exit_code if has_ended and not run.is_out_of_time else None
        finally:
            live.is_over.set()
            process.hang_up()
            wait(threads[1:])  # A trial makes its last copy.
        for thread in threads if has_ended else threads[1:]:
            thread.result()
        if trial and run.is_out_of_time:
            trial.is_disturbed = meter.read().spoil(wall, of_runner=0)
        if run.exit_code == _KILLED:
            self._await_any_stop(container)
        with suppress(APIError):  # It has ended already.
            self._api.pause(container)  # What it left running must not go on, off the clock.
        stats = self._stats(container)
        memory = stats.get("memory_stats", {})
        run.is_out_of_processes = stats.get("pids_stats", {}).get("current", 0) >= 0.8 * limits.processes
        run.usage = Usage(
            wall_seconds=round(wall, 2),
            cpu_seconds=round(stats["cpu_stats"]["cpu_usage"]["total_usage"] / 1e9, 2),
            peak_memory_mb=ceil(max(peak, memory.get("max_usage", 0), memory.get("usage", 0)) / MB),
        )

    def _await_any_stop(self, container: str) -> None:
        """When a container is stopped, the engine tells of the method's death a moment before the keeper's."""
        until = time.monotonic() + _NOTICE_SECONDS
        while (state := self._state(container))["Running"] and not state["OOMKilled"] and time.monotonic() < until:
            time.sleep(0.05)

    def _state(self, container: str) -> dict[str, Any]:
        return dict(self._api.inspect_container(container)["State"])

    def _stats(self, container: str) -> dict[str, Any]:
        return dict(self._api.stats(container, stream=False, one_shot=True))

    def _read_output(self, holder: str) -> Output:
        return self._read(holder, "/output", self.limits.output_mb * MB, self.limits.output_files)

    def _read(self, holder: str, path: str, max_bytes: int, max_files: int, *, keep: bool = True) -> Output:
        with self._engine.stream("GET", f"/containers/{holder}/archive", params={"path": path}, timeout=300) as archive:
            return read_output(chunks_of(archive), max_bytes, max_files, keep=keep)


def _in_memory(size: int, files: int) -> dict[str, str]:
    return {"type": "tmpfs", "device": "tmpfs", "o": f"size={size},nr_inodes={files},mode=1777,nosuid,nodev"}
