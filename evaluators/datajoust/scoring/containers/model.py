"""A fixed model that is an image. One run in the sandbox is one fit, and predicts all of its task's test rows."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from datajoust.arrays import Floats, Ints, Labels
from datajoust.core.errors import Rejected, listed
from datajoust.data.files import file_sha256
from datajoust.data.text import Malformed
from datajoust.models import Prediction, Rows
from datajoust.models.context import TrainingStep
from datajoust.objectives import Objective
from datajoust.sandbox.endings import problem_with
from datajoust.sandbox.engine import EXPIRES
from datajoust.sandbox.images.entries import Entry
from datajoust.sandbox.images.programs import Program, kept_program
from datajoust.sandbox.runs import Sandbox
from datajoust.sandbox.spec import ModelFault
from datajoust.sandbox.streams import Member
from datajoust.scoring.containers.model_files import PREDICTIONS, read_predictions, write_inputs
from datajoust.scoring.containers.runner import Host, session
from datajoust.scoring.roles import task_file

if TYPE_CHECKING:
    from datajoust.scoring.track import Track

_LOG_END = 4000  # characters


def train_image(
    track: Track[Any], task: Any, rows: Rows, labels: Labels, seeds: Sequence[int]
) -> Callable[[Rows, bool], Prediction]:
    """As `FixedModel.train`, but the result knows only the task's own test rows. Raises `ModelFault`."""
    objective, seeds = track.spec.objective_of(task), seeds if track.spec.model.build().uses_seed else seeds[:1]
    tests = {files: track.rows(files) for files in task.tests.values() if all(map(track.files.has, files.names))}
    starts = dict(zip(tests, accumulate(map(len, tests.values()), initial=0), strict=False))
    scored = np.array([], np.intp)
    if any(metric.needs_scores for metric in objective.reported(track.spec.metric)):
        scored = np.unique(labels) if labels.ndim == 1 else np.arange(labels.shape[1])
    with tempfile.TemporaryDirectory() as folder, _started(track, len(seeds)) as (sandbox, program):
        write_inputs(Path(folder), rows, objective.texts(labels), [Rows.of(test) for test in tests.values()])
        inputs = {path: file_sha256(path) for path in sorted(Path(folder).iterdir())}
        count = sum(map(len, tests.values()))
        fits = _Fits(track, task.name, objective, sandbox, program, inputs, count, scored)
        predicted, scores = map(np.stack, zip(*map(fits.answers, seeds), strict=True))

    def predict(test: Rows, with_scores: bool) -> Prediction:
        assert test.source
        places = starts[test.source.names] + np.asarray(test.numbers)
        return Prediction(predicted[:, places], scores[:, places] if with_scores else None)

    return predict


@contextmanager
def _started(track: Track[Any], fit_count: int) -> Iterator[tuple[Sandbox, Program]]:
    host, name, limits = track.host or Host(), track.spec.model_image, track.spec.model.build().limits
    limits = limits.under(host.ceilings) if host.ceilings else limits
    with session(host, limits.seconds_for(fit_count)) as (engine, labels):
        try:
            with track.files.path(name).open("rb") as file:
                entry = Entry("archive", name, file)
                program = kept_program(entry, track.files.sha256(name), limits, engine, int(labels[EXPIRES]))
        except Rejected as error:
            raise ModelFault(f"The fixed model's image cannot be used: {error}") from None
        yield Sandbox(engine, limits, labels, host.runtime, gpus=host.gpus), program


@dataclass(frozen=True)
class _Fits:
    track: Track[Any]
    task: str
    objective: Objective
    sandbox: Sandbox
    program: Program
    inputs: Mapping[Path, str]  # with the hash of each
    test_count: int
    scored: Ints  # the classes whose scores the metric needs

    def answers(self, seed: int) -> tuple[Labels, Floats]:
        """A fit's predictions are its checkpoint, so a later attempt repeats only the fit that was cut off."""
        context, given = self.track.context, (self.task, seed, *self.inputs.values())
        fit = hashlib.sha256(repr(given).encode()).hexdigest()[:32]
        if context.checkpoints and (kept := context.checkpoints.restore(fit)):
            return self._read(kept, "")
        content, log = self._run(seed, lambda _: context.report(TrainingStep(fit, 0, 1, nan)))
        answers = self._read(content, log)
        if context.checkpoints:
            context.checkpoints.save(fit, content)
        context.report(TrainingStep(fit, 1, 1, nan))
        return answers

    def _run(self, seed: int, watch: Callable[[object], None]) -> tuple[bytes, str]:
        """Its predictions, and the end of its log."""
        limits, objective = self.sandbox.limits, self.objective
        settings = {"objective": objective.name, "classes": objective.classes, "seed": seed, "output": PREDICTIONS}
        wanted = {"test_rows": self.test_count, "needs_scores": bool(len(self.scored))}
        description = task_file(self.track, self.task, limits, settings | wanted)
        watch(None)
        run = self.sandbox.run(self.program, [description, *(Member.of_file(p.name, p) for p in self.inputs)], watch)
        log, files = run.log.text()[-_LOG_END:], run.output.files
        if problem := problem_with(run, limits, may_quote=True):
            # Only a busy machine is worth another attempt.
            raise ModelFault(self._failure(problem.message), log, is_final=not run.is_out_of_time)
        if PREDICTIONS not in files and len(files) > 1:
            raise ModelFault(self._failure(f"it wrote {listed(files)}, but no {PREDICTIONS}"), log)
        return files.get(PREDICTIONS, next(iter(files.values()))), log

    def _read(self, content: bytes, log: str) -> tuple[Labels, Floats]:
        try:
            return read_predictions(content, self.objective, self.test_count, self.scored)
        except Malformed as fault:
            raise ModelFault(self._failure(str(fault.in_file(PREDICTIONS))), log) from None

    def _failure(self, cause: str) -> str:
        return f"The fixed model's image failed on task {self.task}: {cause}"
