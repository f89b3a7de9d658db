"""Scoring a closed-division submission. The command line and the worker both call `evaluate_entry`."""

from __future__ import annotations

import hashlib
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from io import BufferedIOBase
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, cast

from datajoust.core.errors import Problem, Refused, Rejected
from datajoust.data.archives import is_litter
from datajoust.data.submission import DATA_SUFFIXES, Submission, assign_files
from datajoust.folder.spec import TaskSpec
from datajoust.results import Machine, Result, Split, Usage
from datajoust.sandbox.endings import problem_with
from datajoust.sandbox.engine import EXPIRES, OWNER, RUN, Engine
from datajoust.sandbox.images.entries import Entry
from datajoust.sandbox.images.programs import Program, local_image, program_of
from datajoust.sandbox.outputs import Log
from datajoust.sandbox.runs import Run, Sandbox
from datajoust.sandbox.spec import MOST_TRIES, ContainerSpec, HostFault, Resources
from datajoust.scoring.roles import ContainerForm, ContainerTimer, TrialT, input_members, takes_containers

if TYPE_CHECKING:
    from datajoust.scoring.track import Track


@dataclass(frozen=True)
class Step:
    """One task's run, as far as it has come."""

    task: str
    is_practice: bool
    log: Log
    usage: Usage | None = None  # once it has ended
    problems: str = ""  # in full, so of a hidden task they are for organizers alone


@dataclass(frozen=True)
class Host:
    """What the one who runs the container decides."""

    watch: Callable[[Step], None] = lambda _: None  # It may raise, to stop the run.
    for_participant: bool = False  # Run a practice task first, and keep what happens on the others out of messages.
    reserve: Callable[[list[int]], None] = lambda _: None  # to keep other work off the cores of a timed run
    ceilings: Resources | None = None
    runtime: str = ""
    gpus: Sequence[str] = ()  # the ids of those that it may use. Without any, the engine chooses.
    hourly_price: float | None = None
    owner: str = "command-line"
    run: str = field(default_factory=lambda: uuid.uuid4().hex)


def evaluate_entry(track: Track[Any], entry: Entry, splits: Sequence[Split], host: Host) -> dict[Split, Result]:
    """Raises `Rejected` where the container fails or its output breaks a rule."""
    if not takes_containers(track):
        raise Refused(f"A track of {track.spec.kind} takes no containers.")
    spec: ContainerSpec = track.spec.container.under(host.ceilings) if host.ceilings else track.spec.container
    practice = track.spec.practice_tasks or (track.spec.tasks[:1] if host.for_participant else [])
    wanted = {task.name: task for task in track.spec.tasks_of(*splits)}
    first = {task.name: task for task in practice if host.for_participant or task.name in wanted}
    answers, usages = {}, {}
    if not host.for_participant:  # A site has, by the rules of the day when it took the entry.
        entry.validate(spec)
    with session(host, track.spec.container_seconds) as (engine, labels):
        program = program_of(entry, spec, engine, labels, may_emulate=not host.for_participant)
        sha256 = _identity(entry, engine)
        runner = _Runner(track, program, Sandbox(engine, spec, labels, host.runtime, host.reserve, host.gpus), host)
        for name, task in (first | wanted).items():
            answers[name], usages[name] = runner.answer(task, is_practice=name in first)
        machine = engine.machine(host.runtime)
    results = track.priced(host.hourly_price).results_of(answers, splits, sha256)
    return {split: _with_usage(result, usages, machine, host.hourly_price) for split, result in results.items()}


@contextmanager
def session(host: Host, seconds: int) -> Iterator[tuple[Engine, dict[str, str]]]:
    """The engine, and labels for what is made on it. That is removed at the end, or by anyone after `seconds`."""
    expires = int(time.time()) + seconds
    with Engine() as engine:
        engine.remove_abandoned()
        try:
            yield engine, {RUN: host.run, OWNER: host.owner, EXPIRES: str(expires)}
        finally:
            engine.remove(f"{RUN}={host.run}")


def _identity(entry: Entry, engine: Engine) -> str:
    if entry.kind == "local":
        return str(local_image(engine, entry.image_name)["Id"]).removeprefix("sha256:")
    entry.file.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, entry.file), "sha256").hexdigest()


@dataclass(frozen=True)
class _Runner:
    track: Track[Any]
    program: Program
    sandbox: Sandbox
    host: Host

    def answer(self, task: TaskSpec, *, is_practice: bool) -> tuple[Any, Usage]:
        if timer := self.track.benchmark.role(ContainerTimer):
            return self._timing(timer, task, is_practice=is_practice)
        form = self.track.benchmark.role(ContainerForm)
        assert form
        given, limits = form.task_input(self.track, task), self.sandbox.limits
        self.host.watch(step := Step(task.name, is_practice, Log()))
        inputs = input_members(self.track, task.name, given, limits)
        run = self.sandbox.run(self.program, inputs, lambda log: self.host.watch(replace(step, log=log)))
        step = replace(step, log=run.log, usage=run.usage)
        try:
            if problem := problem_with(run, limits, may_quote=True):
                raise Rejected(problem)
            answer = self._read(task, given.output, run)
        except Rejected as rejection:
            self.host.watch(replace(step, problems=str(rejection)))
            if is_practice or not self.host.for_participant:
                raise Rejected(*_located(rejection.all_problems, run, limits, f"task {task.name}")) from None
            discreet = problem_with(run, limits, may_quote=False)
            raise Rejected(*_located([discreet] if discreet else [], run, limits, "a hidden task")) from None
        self.host.watch(step)
        return answer, run.usage

    def _timing(self, timer: ContainerTimer, task: TaskSpec, *, is_practice: bool) -> tuple[Any, Usage]:
        self.host.watch(step := Step(task.name, is_practice, Log()))
        limits, runs = self.sandbox.timed_limits, list[Run]()

        def run_trial(make: Callable[[], TrialT], title: str) -> tuple[TrialT, Problem | None]:
            step.log.write(f"\n[{title}]\n".encode()[not runs :])
            for tries in range(1, MOST_TRIES + 1):
                inputs = (trial := make()).inputs(limits)
                run = self.sandbox.run(self.program, inputs, lambda _: self.host.watch(step), trial, step.log)
                if not trial.is_disturbed:
                    break
                if tries < MOST_TRIES:
                    step.log.write(b"\n[Other work on the machine disturbed this run, so it is repeated]\n")
                    for _ in range(4**tries if self.host.for_participant else 0):  # A rush may pass meanwhile.
                        self.host.watch(step)
                        time.sleep(0.25)
                elif self.host.for_participant:
                    raise HostFault(f"Other work on the machine disturbed a timed run {tries} times in a row.")
                else:  # Nothing is ranked by it.
                    step.log.write(b"\n[This run was disturbed too. Expect a better time on a quiet machine]\n")
            runs.append(run)
            return trial, problem_with(run, limits, may_quote=True, needs_output=False)

        timing = timer.time_task(self.track, task, run_trial)
        usage = Usage.total([run.usage for run in runs], None)
        self.host.watch(replace(step, usage=usage, problems="\n".join(map(str, timing.problems))))
        if timing.problems and (is_practice or not self.host.for_participant):
            raise Rejected(_on(f"task {task.name}", timing.problems[0]), *timing.problems[1:])
        # To reject it for a private task would tell the team how it did there.
        if timing.problems and task in self.track.spec.tasks_of("public"):
            ending = problem_with(runs[-1], limits, may_quote=False, needs_output=False)
            raise Rejected(*(_on("a hidden task", one) for one in (timing.problems[0], ending) if one))
        return timing.answer, usage

    def _read(self, task: TaskSpec, wanted: str, run: Run) -> Any:
        files = {name: content for name, content in run.output.files.items() if not is_litter(name)}
        assignment = assign_files(files, {task.name: [task.name]}, [task.name], PurePosixPath(wanted).suffix)
        name = wanted if wanted in files else assignment.files.get(task.name)
        if name is None:
            raise Rejected(*assignment.problems)
        own = PurePosixPath(name).suffix.casefold()
        submission = Submission(task.name + own if own in DATA_SUFFIXES else wanted, files[name])
        alone = self.track.with_tasks([task])
        return alone.benchmark.read(alone, submission, list(alone.files.by_split)).answers[task.name]


def _on(where: str, problem: Problem) -> Problem:
    return Problem(problem.rule, f"On {where}, {problem.message}")


def _located(problems: Sequence[Problem], run: Run, limits: Resources, where: str) -> list[Problem]:
    """The run's ending, and then any rules that its file breaks."""
    if problem_with(run, limits, may_quote=False):
        return [_on(where, problem) for problem in problems]
    return [Problem("invalid-output", f"On {where}, what the container wrote is not a valid answer"), *problems]


def _with_usage(result: Result, usages: dict[str, Usage], machine: Machine, hourly_price: float | None) -> Result:
    tasks = {
        name: task.model_copy(update={"usage": Usage.total([usages[name]], hourly_price)})
        for name, task in result.tasks.items()
    }
    usage = Usage.total([usages[name] for name in tasks], hourly_price)
    return result.model_copy(update={"tasks": tasks, "usage": usage, "machine": machine})
